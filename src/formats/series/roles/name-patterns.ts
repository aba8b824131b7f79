import type { Column } from '../sheet.ts';
import { UNIT_MS, type Unit } from '../time-grid.ts';

type NamedColumn = Pick<Column, 'name'> & Partial<Column>;

/** Lower case, without a unit in brackets or any punctuation. */
export const normalizeName = ({ name }: NamedColumn): string =>
  name
    .toLowerCase()
    .replace(/[([][^([]*[)\]]/g, '')
    .replace(/[^\p{L}\p{N}]/gu, '');

const NUMBER_SUFFIX = '(?:id|no|nr|num|number|index|idx)?';
const UNITS = 'ms|msec|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|months?|yrs?|years?';

const createNameMatcher = (pattern: string): ((column: NamedColumn) => boolean) => {
  const anchoredPattern = new RegExp(`^(?:${pattern})$`);
  return (column) => anchoredPattern.test(normalizeName(column));
};

export const isTimeName = createNameMatcher(
  `(?:time|timestamp|datetime|date|timepoint|timestep|timeperiod|elapsed|elapsedtime|onset)(?:${UNITS}|utc|index|start|end)?`,
);
/** These names denote times only if the values are monotonic: `period` may be that of a wave. */
export const isPossibleTimeName = (column: NamedColumn): boolean => column.name === 't' || isLooseTimeName(column);
const isLooseTimeName = createNameMatcher(
  `.*(?:time|date|stamp)|(?:time|date).*|t(?:${UNITS})|ms|secs?|(?:year|quarter|month|week|day|hour|minute|second)s|` +
    `(?:period|sample|frame|step|scan|obs|observation|trial|epoch|tick|wave|visit|tr)${NUMBER_SUFFIX}|` +
    '(?:created|updated|sent|recorded|measured|started|completed)at|utc|gmt|zeit|datum|fecha|tiempo|temps|tijd|(?:yy)?yymm(?:dd)?|hhmm(?:ss)?|yearmonth|yearweek|yearquarter|ym|ymd',
);
export const hasTimeLikeName = (column: NamedColumn): boolean =>
  isTimeName(column) || isPossibleTimeName(column) || getDateComponent(column) !== undefined;
const isKnownIndex = createNameMatcher('|index|idx|row|rownames?|rownumber|unnamed0|level0|indexlevel0');
/** True for a row index without a more specific meaning. */
export const isIndexName = (column: NamedColumn): boolean =>
  isKnownIndex(column) ||
  (column.isIndex === true && !hasTimeLikeName(column) && !hasRecordingName(column) && !isBeepName(column));
/** Names that denote a counter if most of the column's steps are equal. */
export const isCounterName = createNameMatcher('t|s|n|i|x|no|nr|id|volume');
/** The prompts of one day in a diary study. */
export const isBeepName = createNameMatcher(
  `(?:beep|prompt|ping|occasion|notification|moment|assessment|survey)(?:${NUMBER_SUFFIX}|var|count|(?:of|in|within)day)|(?:signal|measurement)(?:no|nr|num|number)|timeofday|daypart`,
);

const COMPONENT_MATCHERS: [Unit, (column: NamedColumn) => boolean][] = [
  ['year', createNameMatcher('(?:iso|epi|mmwr)?year|yr|yy|yyyy|jahr|année|annee|año')],
  ['quarter', createNameMatcher('quarter|qtr|quartal')],
  ['month', createNameMatcher(`(?:month|mon|mo|monat|mois|mes)${NUMBER_SUFFIX}`)],
  ['week', createNameMatcher(`(?:(?:iso|epi|mmwr)?week|wk|woche)${NUMBER_SUFFIX}|weekofyear`)],
  [
    'day',
    createNameMatcher(
      `(?:study|diary)?day${NUMBER_SUFFIX}|day(?:var|count|(?:of|in)study)|dy|doy|[jy]day|julianday|dayofyear|dayofmonth|jour`,
    ),
  ],
  ['hour', createNameMatcher('hour|hourofday|stunde')],
  ['minute', createNameMatcher('minute')],
  ['second', createNameMatcher('second')],
];
/** Elsewhere `HR` is a heart rate, and `min` a minimum. */
const COMPONENT_ABBREVIATIONS: Record<string, Unit> = {
  mm: 'month',
  dd: 'day',
  hh: 'hour',
  hr: 'hour',
  min: 'minute',
  mn: 'minute',
};

/** Returns the date component that a column name denotes. */
export const getDateComponent = (column: NamedColumn): Unit | undefined =>
  column.dateComponent ?? COMPONENT_MATCHERS.find(([, isMatch]) => isMatch(column))?.[0];
/** `mm` is the month, or the minute if `isKnown('month')`. */
export function getAbbreviatedComponent(
  column: NamedColumn,
  isKnown: (component: Unit) => boolean = () => false,
): Unit | undefined {
  const name = normalizeName(column);
  if (name === 'mm' && isKnown('month')) return 'minute';
  return Object.hasOwn(COMPONENT_ABBREVIATIONS, name) ? COMPONENT_ABBREVIATIONS[name] : undefined;
}

const UNIT_IN_NAME = new RegExp(`(?:^|time|elapsed|[^a-z])(${UNITS})[)\\]]?$`);
const UNIT_MS_BY_PREFIX: [string, number][] = [
  ['ms', 1],
  ['mi', UNIT_MS.minute],
  ['mo', UNIT_MS.month],
  ['s', UNIT_MS.second],
  ['h', UNIT_MS.hour],
  ['d', UNIT_MS.day],
  ['w', UNIT_MS.week],
  ['y', UNIT_MS.year],
];

/** Returns the unit, in milliseconds, in a name such as `Time (s)` or `time_ms`. */
export function parseUnitMs({ name, unitMs }: NamedColumn): number | undefined {
  if (unitMs) return unitMs;
  const unit = /^(?:times|s|d|h)$|(?:of|per|within)[\W_]\w+$|in[\W_]day$/i.test(name)
    ? undefined
    : UNIT_IN_NAME.exec(name.toLowerCase())?.[1];
  return UNIT_MS_BY_PREFIX.find(([prefix]) => unit?.startsWith(prefix))?.[1];
}

const IDENTIFIER_SUFFIX = '(?:id|no|nr|num|number|code|name|key|label)?';
/** These names identify recordings regardless of the row order. */
export const isSubjectName = createNameMatcher(
  `(?:subject|subj|sub|participant|patient|person|animal|individual|respondent|recording)${IDENTIFIER_SUFFIX}|id|pid|pp|ppn|ppid|idvar|userid`,
);
/** These names identify recordings if their rows are contiguous or their times repeat. */
const isRunName = createNameMatcher(
  `(?:session|ses|run|trial|replicate|rep|experiment|epoch|episode|user|mouse|rat)${IDENTIFIER_SUFFIX}`,
);
/** A numeric `state` is more often a system state than a location. */
export const isLocationName = (column: NamedColumn): boolean =>
  isKnownLocation(column) || (column.kind === 'label' && normalizeName(column) === 'state');
export const hasRecordingName = (column: NamedColumn): boolean =>
  isSubjectName(column) || isRunName(column) || isLocationName(column);
const isKnownLocation = createNameMatcher(
  `(?:site|station|stn|country|nation|city|county|province|region|location|plot|lake|river|well|gauge|firm|company|store|school|hospital|household|entity|device)${IDENTIFIER_SUFFIX}|geo|refarea|iso[23]?c?|isocode|fips|statename`,
);

/** Names of per-recording attributes, if the values are constant. */
export const isAttributeName = (column: NamedColumn): boolean =>
  /(?:[^a-z](?:id|no|nr|code)|[a-z](?:Id|ID|No))$/.test(
    column.name.replace(/[\W_][A-Z]+$/i, (suffix) => suffix.toLowerCase()),
  ) || isKnownAttribute(column);
const isKnownAttribute = createNameMatcher(
  'lat|latitude|lon|long|longitude|elev|elevation|alt|altitude|age|sex|gender|group|condition|cohort|code|version',
);
/** Remarks, quality flags and the day of the week. */
export const isRemarkName = (column: NamedColumn): boolean =>
  /[\W_](?:cd|flags?|qc|qual|qualifiers?|attributes)$/i.test(column.name) || isKnownRemark(column);
const isKnownRemark = createNameMatcher(
  '(?:note|remark|comment|footnote)s?|flagcodes|obsstatus|qc|weekday|dayofweek|dow|wday',
);

/** Names of the variable-name column of a long table. */
export const isVariableName = createNameMatcher(
  `(?:variable|var|series|indicator|measure|metric|parameter|param|item|naitem|channel|roi|sensor|signal|feature|element|species|gene|node|characteristic)${IDENTIFIER_SUFFIX}|name|key`,
);
export const isValueName = createNameMatcher(
  'values?|val|obsvalue|datavalue|reading|measurement|result|wert|valeur|valor',
);
