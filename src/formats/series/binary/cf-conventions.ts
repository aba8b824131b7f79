// The CF conventions for NetCDF: sections 2.5.1 (missing data), 4.4 (time), 8.1 (packed data) and 9.3 (ragged arrays).

import { InputError, quote } from '../../../core/errors.ts';
import { DAY_MS } from '../dates.ts';
import { checkTableSize } from '../sheet.ts';
import { UNIT_MS } from '../time-grid.ts';
import { getLeafName, type StoredArray } from './stored-arrays.ts';

/** Returns the values of an attribute, or an empty list if it is absent. Numbers are in their stored array type. */
export type AttributeReader = (name: string) => unknown[] | Float32Array | Float64Array;

/** The UDUNITS names and symbols of time units. */
const TIME_UNITS: [RegExp, number][] = [
  [/^(?:nanoseconds?|ns)$/, 1e-6],
  [/^(?:microseconds?|us)$/, 1e-3],
  [/^(?:milliseconds?|msecs?|ms)$/, 1],
  [/^(?:seconds?|secs?|s)$/, UNIT_MS.second],
  [/^(?:minutes?|mins?)$/, UNIT_MS.minute],
  [/^(?:hours?|hrs?|h)$/, UNIT_MS.hour],
  [/^(?:days?|d)$/, UNIT_MS.day],
  [/^weeks?$/, UNIT_MS.week],
  [/^months?$/, UNIT_MS.month],
  [/^(?:years?|yrs?)$/, UNIT_MS.year],
];
const REFERENCE_TIME_PATTERN =
  /^(\d{1,4})-(\d\d?)-(\d\d?)(?:[t ]+(\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)? *(?:z|utc|gmt|([-+]?)(\d\d?):?(\d\d)?)?$/;
const GREGORIAN_START_MS = Date.UTC(1582, 9, 15);
/** What the NetCDF library stores in unwritten elements, by array type. Bytes have no default. */
const DEFAULT_FILL_VALUES: Record<string, number> = {
  Int16Array: -32_767,
  Uint16Array: 65_535,
  Int32Array: -2_147_483_647,
  Uint32Array: 4_294_967_295,
  BigInt64Array: -(2 ** 63),
  BigUint64Array: 2 ** 64,
  Float32Array: 9.969209968386869e36,
  Float64Array: 9.969209968386869e36,
};

/** Returns epoch milliseconds, or NaN if `text` is invalid or `calendar` is not that of real dates. */
function parseReferenceTime(text: string, calendar: string): number {
  const match = REFERENCE_TIME_PATTERN.exec(text);
  if (!match || !/^(?:standard|(?:proleptic_)?gregorian)$/.test(calendar)) return Number.NaN;
  const [year, month, day, hour, minute, second, , zoneHours, zoneMinutes] = match
    .slice(1)
    .map((part) => Number(part ?? 0));
  const zoneOffsetMinutes = (match[7] === '-' ? -1 : 1) * (60 * zoneHours + zoneMinutes);
  const time =
    new Date(0).setUTCFullYear(year, month - 1, day) + 1000 * (60 * (60 * hour + minute - zoneOffsetMinutes) + second);
  if (time >= GREGORIAN_START_MS || calendar === 'proleptic_gregorian') return time;
  // The standard calendar is Julian before October 1582.
  const century = Math.floor((month > 2 ? year : year - 1) / 100);
  return time + (century - Math.floor(century / 4) - 2) * DAY_MS;
}

/** Returns the column properties of a time variable, and the linear map from its values to that column's. */
function parseTimeUnits(
  array: StoredArray,
  readAttribute: AttributeReader,
): Pick<StoredArray, 'properties'> & { scale?: number; offset?: number } {
  const [units, calendar] = ['units', 'calendar'].map((name) => readAttribute(name).join().trim().toLowerCase());
  const [unit, referenceTime] = units.split(/\s+since\s+/);
  const unitMs = TIME_UNITS.find(([pattern]) => pattern.test(unit))?.[1];
  if (!unitMs || !(referenceTime || array.isCoordinate)) return {};
  // A UDUNITS month or year is a fixed duration, not a calendar period.
  const offset = unitMs <= UNIT_MS.week ? parseReferenceTime(referenceTime ?? '', calendar || 'standard') : Number.NaN;
  return Number.isNaN(offset)
    ? { properties: { role: 'time', unitMs } }
    : { properties: { kind: 'date', isUtc: true }, scale: unitMs, offset };
}

/** Returns `array` with its missing values masked, its packed values unpacked, and its times decoded. */
function decodeVariable(array: StoredArray, readAttribute: AttributeReader): StoredArray {
  const { properties, scale: timeScale = 1, offset: timeOffset = 0 } = parseTimeUnits(array, readAttribute);
  const readValues = (): ArrayLike<unknown> => {
    const values = array.readValues() as Int32Array;
    const type = values.constructor.name;
    const isUnsigned = type.startsWith('Int') && /^true$/i.test(readAttribute('_Unsigned').join());
    // Missing values are compared before unpacking, in the stored type.
    const toStoredType = (value: number): number =>
      type === 'Float32Array'
        ? Math.fround(value)
        : isUnsigned && value < 0
          ? value + 256 ** values.BYTES_PER_ELEMENT
          : value;
    const readNumbers = (name: string): number[] =>
      Array.from<unknown, number>(readAttribute(name), (value) => {
        if (typeof value !== 'string' || !Number.isNaN(Number(value)) || /^nan?$/i.test(value)) return Number(value);
        throw new InputError(`The attribute ${name} of ${quote(array.name)} must be a number; found ${quote(value)}.`);
      });
    const [fillValue = array.dimensions ? DEFAULT_FILL_VALUES[type] : Number.NaN] = readNumbers('_FillValue');
    const missingValues = [fillValue, ...readNumbers('missing_value')].map(toStoredType);
    const [[scale = 1], [offset = 0]] = ['scale_factor', 'add_offset'].map(readNumbers);
    const range = readNumbers('valid_range');
    const limits = [range[0] ?? readNumbers('valid_min')[0], range[1] ?? readNumbers('valid_max')[0]];
    const [low = -Infinity, high = Infinity] = limits.map((limit) => limit && toStoredType(limit));
    // Contrary to CF, some reanalyses give the limits of packed integers in unpacked units, as floats.
    const areLimitsUnpacked =
      !type.startsWith('Float') &&
      ['valid_range', 'valid_min', 'valid_max'].some((name) =>
        readAttribute(name).constructor.name.startsWith('Float'),
      );
    const isIdentity = scale === 1 && offset === 0 && !properties;
    const hasMask = low > -Infinity || high < Infinity || missingValues.some(Number.isFinite);
    if (isIdentity && !hasMask && !isUnsigned) return values;
    const decoded = type.startsWith('Big')
      ? new Float64Array(values.length).map((_, index) => Number(values[index]))
      : new Float64Array(values);
    for (let index = 0; index < decoded.length; index++) {
      const value = isUnsigned ? toStoredType(decoded[index]) : decoded[index];
      const unpackedValue = value * scale + offset;
      const testedValue = areLimitsUnpacked ? unpackedValue : value;
      let isMissing = testedValue < low || testedValue > high;
      for (let codeIndex = 0; codeIndex < missingValues.length; codeIndex++)
        isMissing ||= value === missingValues[codeIndex];
      decoded[index] = isMissing ? Number.NaN : unpackedValue * timeScale + timeOffset;
    }
    // Unchanged 64-bit integers stay exact, since they may be identifiers.
    const isExact = isIdentity && type.startsWith('Big');
    return isExact
      ? Array.from(values, (value, index) => (Number.isNaN(decoded[index]) ? Number.NaN : value))
      : decoded;
  };
  return { ...array, properties, readValues };
}

/** Replaces the count variable of a contiguous ragged array by the recording index of each sample. */
function expandCounts(array: StoredArray, sampleDimension: string): StoredArray {
  const counts = Array.from(array.readValues(), Number);
  const length = counts.reduce((sum, count) => sum + count, 0);
  checkTableSize(length, 1);
  const readValues = (): number[] => counts.flatMap((count, index) => new Array(count).fill(index + 1));
  return { ...array, shape: [length], dimensions: [sampleDimension], readValues };
}

/** Decodes `variables`, and marks those that describe others: coordinates, cell bounds, quality flags and ragged-array indices. */
export function applyCfConventions(variables: Map<StoredArray, AttributeReader>): StoredArray[] {
  const referencedNames = new Set(
    [...variables.values()].flatMap((readAttribute) =>
      ['coordinates', 'bounds', 'climatology', 'ancillary_variables'].flatMap((name) =>
        readAttribute(name).join(' ').split(/\s+/),
      ),
    ),
  );
  return [...variables].map(([array, readAttribute]) => {
    const [sampleDimension] = readAttribute('sample_dimension');
    if (sampleDimension ?? readAttribute('instance_dimension')[0]) {
      const indices = sampleDimension ? expandCounts(array, String(sampleDimension)) : array;
      return { ...indices, isCoordinate: true, properties: { role: 'recording' } };
    }
    const isCoordinate =
      array.isCoordinate || referencedNames.has(getLeafName(array)) || /_(?:bnds|bounds)$/.test(array.name);
    return array.isText ? array : decodeVariable({ ...array, isCoordinate }, readAttribute);
  });
}
