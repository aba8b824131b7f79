import { InputError, quote } from '../../core/errors.ts';
import type { Recording } from '../series/options.ts';
import { checkTableSize, formatTruncatedList } from '../series/sheet.ts';
import { detectDecimalMark, isMissing, parseNumber } from '../series/text/cells.ts';
import { failAtLine, type NoteHandler, runWithFileContext } from '../source.ts';
import { RecordTable } from './record-table.ts';
import { computeVolumeIndices } from './volumes.ts';

/** Times are in seconds from the start of the first volume. */
export interface TaskEvent {
  onset: number;
  /** 0 is an impulse, with the weight of one second. */
  duration: number;
  type: string;
  amplitude: number;
}

export interface EventOptions {
  /** The repetition time in seconds. Default: the step of the recording's own times, if their unit is seconds. */
  tr?: number;
  /** The input columns to create, so that runs with different events match. Default: the types in `events`. */
  types?: string[];
}

/** In seconds. A larger repetition time is assumed to be in milliseconds by mistake. */
const MAX_TR = 60;
const MAX_TYPES = 100;
/** The canonical HRF is a gamma density of shape 6 minus 1/6 of one of shape 16, truncated at RESPONSE_SECONDS. */
const [PEAK_SHAPE, UNDERSHOOT_SHAPE, UNDERSHOOT_RATIO, RESPONSE_SECONDS] = [6, 16, 1 / 6, 60];

/**
 * Reads a BIDS events file. Rows without an onset, or without a `trial_type` where that is a column, are skipped and
 * reported to `onNote`.
 */
export function readEvents(input: Uint8Array | string, name?: string, onNote?: NoteHandler): Promise<TaskEvent[]> {
  return runWithFileContext(name, async () => {
    const table = await RecordTable.parse(input, /^onsets?$/, '"onset" and "duration", as a BIDS events file has');
    const [onset, duration, type, amplitude] = [
      /^onsets?$/,
      /^durations?$/,
      /^(?:trialtype|condition)$/,
      /^modulation$/,
    ].map((pattern) => table.findColumn(pattern));
    if (duration < 0) throw new InputError('There is no column "duration". Write 0 for instantaneous events.');
    const timings = table.rows.map(({ line, cells }) => ({ line, cells: [cells[onset] ?? '', cells[duration] ?? ''] }));
    const decimalMark = detectDecimalMark(timings, table.delimiter);
    const skippedLines: string[] = [];
    const events = table.rows.flatMap(({ line, cells }): TaskEvent[] => {
      const hasValue = (index: number): boolean => !isMissing(cells[index] ?? '');
      const parseCell = (index: number, defaultValue: number): number => {
        const value = hasValue(index) ? parseNumber(cells[index], decimalMark) : defaultValue;
        if (Number.isNaN(value) || (index === duration && value < 0))
          failAtLine(line, `${quote(cells[index])} is not a valid ${table.names[index]}.`);
        return value;
      };
      if (!hasValue(onset) || (type >= 0 && !hasValue(type))) {
        skippedLines.push(String(line));
        return [];
      }
      return [
        {
          onset: parseCell(onset, 0),
          duration: parseCell(duration, 0),
          type: cells[type]?.normalize() ?? 'task',
          amplitude: parseCell(amplitude, 1),
        },
      ];
    });
    if (events.length === 0) throw new InputError('There are no events.');
    if (skippedLines.length > 0)
      onNote?.(`Excluded as events whose onset or type is missing or n/a: line ${formatTruncatedList(skippedLines)}.`);
    return events;
  });
}

export const listEventTypes = (events: TaskEvent[]): string[] => [...new Set(events.map(({ type }) => type))].sort();

/** The density and CDF of a gamma distribution with integer `shape` and unit scale. */
function evaluateGamma(shape: number, time: number): { density: number; integral: number } {
  if (time <= 0) return { density: 0, integral: 0 };
  let density = Math.exp(-time);
  let tail = density;
  for (let power = 1; power < shape; power++) {
    density *= time / power;
    tail += density;
  }
  return { density, integral: 1 - tail };
}

/** The response to an event `elapsedSeconds` after its onset. The response to a long block converges to 1. */
function computeResponse({ duration }: TaskEvent, elapsedSeconds: number): number {
  const computeComponent = (shape: number): number =>
    duration > 0
      ? evaluateGamma(shape, elapsedSeconds).integral - evaluateGamma(shape, elapsedSeconds - duration).integral
      : evaluateGamma(shape, elapsedSeconds).density;
  return (
    (computeComponent(PEAK_SHAPE) - UNDERSHOOT_RATIO * computeComponent(UNDERSHOOT_SHAPE)) / (1 - UNDERSHOOT_RATIO)
  );
}

/** Adds one input for each type of event: its time course, convolved with the canonical haemodynamic response. */
export function withEvents(
  recording: Recording,
  events: TaskEvent[],
  { tr, types = listEventTypes(events) }: EventOptions = {},
): Recording {
  const { nodes, columns, clock, inputs = [] } = recording;
  const repetitionTime = tr ?? (clock?.unit === 'second' ? clock.step : undefined);
  if (repetitionTime === undefined)
    throw new InputError('Events need the repetition time. Give it in seconds with --tr.');
  if (!(repetitionTime > 0 && repetitionTime <= MAX_TR))
    throw new InputError(`--tr is in seconds, above 0 and up to ${MAX_TR}, not ${quote(repetitionTime)}.`);
  if (types.length > MAX_TYPES)
    throw new InputError(
      `There are ${types.length} types of event; the limit is ${MAX_TYPES}. Group them in the column "trial_type".`,
    );
  const conflictingType = types.find((type) => nodes.includes(type));
  if (conflictingType !== undefined)
    throw new InputError(
      `${quote(conflictingType)} is both a type of event and a column. Exclude the column with --exclude ${quote(conflictingType)}.`,
    );
  const { volumes, volumeCount } = computeVolumeIndices(recording);
  checkTableSize(volumeCount, types.length);
  const lateEventCount = events.filter(({ onset }) => onset > volumeCount * repetitionTime).length;
  if (4 * lateEventCount > events.length) {
    throw new InputError(
      `${lateEventCount} of the ${events.length} events begin after the scan ends, at ${quote(+(volumeCount * repetitionTime).toFixed(3))} s. Check --tr, and that onsets are in seconds.`,
    );
  }
  const timeCourses = new Map(types.map((type) => [type, new Float64Array(volumeCount)]));
  for (const event of events) {
    const timeCourse = timeCourses.get(event.type);
    const end = Math.min(volumeCount, (event.onset + event.duration + RESPONSE_SECONDS) / repetitionTime);
    for (let volume = Math.max(0, Math.ceil(event.onset / repetitionTime)); timeCourse && volume < end; volume++) {
      timeCourse[volume] += event.amplitude * computeResponse(event, volume * repetitionTime - event.onset);
    }
  }
  return {
    ...recording,
    nodes: [...nodes, ...types],
    columns: [
      ...columns,
      ...[...timeCourses.values()].map((timeCourse) => Float64Array.from(volumes, (volume) => timeCourse[volume])),
    ],
    inputs: [...inputs, ...types],
    clock: { step: repetitionTime, unit: 'second' },
  };
}
