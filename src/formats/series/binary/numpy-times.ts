import { DAY_MS, parseMonth } from '../dates.ts';
import { UNIT_MS } from '../time-grid.ts';

/** The units of NumPy and pandas, with the aliases of pandas 1. */
const UNIT_MS_BY_CODE = new Map(
  Object.entries({
    ...{ W: UNIT_MS.week, D: DAY_MS, h: UNIT_MS.hour, H: UNIT_MS.hour, m: UNIT_MS.minute, min: UNIT_MS.minute },
    ...{ T: UNIT_MS.minute, s: 1000, S: 1000, ms: 1, L: 1, us: 1e-3, U: 1e-3, ns: 1e-6, N: 1e-6 },
  }),
);
const MONTHS_BY_CODE = new Map(Object.entries({ Y: 12, A: 12, Q: 3, M: 1 }));
/** Starts with the weekday of 1970-01-01. */
const WEEKDAYS = ['THU', 'FRI', 'SAT', 'SUN', 'MON', 'TUE', 'WED'];
/** NaT, the missing time, is the smallest 64-bit integer. */
const NOT_A_TIME = -(2 ** 63);

export interface TimeType {
  kind: 'date' | 'clock';
  toMs(count: number): number;
}

/**
 * Describes NumPy's `datetime64` or `timedelta64`, or pandas' `period`, with a `unit` such as `ns`, `15m` or `Q-DEC`.
 * All count from 1970, and a period converts to its start. Returns undefined for any other type or unit.
 */
export function parseTimeType(type: string, unit: string): TimeType | undefined {
  const [, multiple, code = '', anchor = ''] = /^(\d*)([a-z]+)(?:-(\w+))?$/i.exec(unit) ?? [];
  const [monthCount, unitMs] = [MONTHS_BY_CODE.get(code), UNIT_MS_BY_CODE.get(code)];
  if (!/^(?:datetime64|timedelta64|period)$/.test(type) || !(monthCount ?? unitMs)) return;
  const kind = type === 'timedelta64' ? 'clock' : 'date';
  // A period's ordinal is in the base unit, and its anchor is the last month of the year or the last day of the week.
  const factor = type === 'period' ? 1 : Number(multiple || 1);
  const monthOffset = (parseMonth(anchor) || 12) - 12;
  const lastWeekday = WEEKDAYS.indexOf(anchor);
  const dayOffset = lastWeekday < 0 ? 0 : ((lastWeekday + 4) % 7) - 10;
  const toMs = (count: number): number => {
    if (count === NOT_A_TIME) return Number.NaN;
    if (unitMs) return factor * count * unitMs + dayOffset * DAY_MS;
    const months = factor * count * (monthCount as number);
    return kind === 'date' ? Date.UTC(1970, months + monthOffset) : months * UNIT_MS.month;
  };
  return { kind, toMs };
}
