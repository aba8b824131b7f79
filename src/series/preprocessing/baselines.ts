import type { Panel } from './panel.ts';

/** Runs `transform`, which subtracts from the rows of `panel` and rescales them, and adds what it took to `baselines`. */
export function trackBaselines<Result>(panel: Panel, transform: () => Result): Result {
  const { rows, baselines, scales } = panel;
  const { length: n } = scales;
  const [levels, previousScales] = [new Float32Array(rows), [...scales]];
  const result = transform();
  for (let cell = 0; cell < rows.length; cell++) {
    const level = ((levels[cell] + (baselines?.[cell] ?? 0)) * previousScales[cell % n]) / scales[cell % n];
    levels[cell] = level - rows[cell] || 0;
  }
  panel.baselines = levels;
  return result;
}
