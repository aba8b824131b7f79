import { InputError, quote } from '../../core/errors.ts';
import { addScaled, dot } from '../../series/numeric/matrix.ts';
import { Inventory } from '../series/inventory.ts';
import { openSheet } from '../series/open.ts';
import type { ReadAllOptions, Recording } from '../series/options.ts';
import { normalizeName } from '../series/roles/name-patterns.ts';
import { type Column, isEmpty, selectByName } from '../series/sheet.ts';
import { runWithFileContext } from '../source.ts';
import { computeVolumeIndices } from './volumes.ts';

export interface Confounds {
  names: string[];
  /** One for each name, with a value for each volume. */
  columns: Float64Array[];
  /** For each volume, whether it is an outlier. */
  censored: boolean[];
}

export type ConfoundOptions = Pick<ReadAllOptions, 'regressors'>;

/** These match fMRIPrep's names without their underscores, and so also those of its version 1.0, such as `RotX`. */
const DEFAULT_REGRESSOR_PATTERN = /^(?:(?:(?:trans|rot)?[xyz])(?:derivative1)?(?:power2)?|csf|whitematter|cosine\d+)$/;
const OUTLIER_PATTERN = /^(?:motion|nonsteadystate)outlier\d+$/;
const FMRIPREP_PATTERN = /^(?:framewisedisplacement|stddvars|acompcor\d+|transx)$/;
/** A regressor whose relative residual norm is below this is linearly dependent on the previous ones. */
const DEPENDENCE_TOLERANCE = 1e-8;
const MIN_DEGREES_OF_FREEDOM = 10;

function validateConfound(
  { name, kind, invalidCell, values }: Column,
  locateRow: (row: number) => string,
): Float64Array {
  // A derivative has no first value, so it is backfilled from the second, as in nilearn.
  const backfilled = Number.isNaN(values[0]) ? values.with(0, values[1]) : values;
  const invalidRow = backfilled.findIndex((value) => !Number.isFinite(value));
  if (kind === 'number' && !invalidCell && invalidRow < 0) return backfilled;
  throw new InputError(
    `${invalidCell?.location ?? locateRow(Math.max(0, invalidRow))}, column ${quote(name)}: A confound must be a number. Choose others with --regressors.`,
  );
}

/** Reads fMRIPrep's table of confounds. Of any other table, such as SPM's motion parameters, every column is a regressor. */
export function readConfounds(
  input: Uint8Array | string,
  name?: string,
  { regressors }: ConfoundOptions = {},
): Promise<Confounds> {
  return runWithFileContext(name, async () => {
    const { columns, length, locateRow } = await openSheet(input, { layout: 'plain' }, new Inventory());
    const filterColumns = (pattern: RegExp): Column[] =>
      columns.filter((column) => pattern.test(normalizeName(column)));
    const outliers = filterColumns(OUTLIER_PATTERN);
    const defaultColumns =
      filterColumns(FMRIPREP_PATTERN).length > 0
        ? filterColumns(DEFAULT_REGRESSOR_PATTERN)
        : columns.filter((column) => column.name && !outliers.includes(column));
    const selectedColumns = regressors
      ? selectByName(columns, regressors, '--regressors')
      : defaultColumns.filter((column) => !isEmpty(column));
    return {
      names: selectedColumns.map((column) => column.name),
      columns: selectedColumns.map((column) => validateConfound(column, locateRow)),
      censored: Array.from({ length }, (_, row) => outliers.some(({ values }) => values[row] > 0)),
    };
  });
}

function projectOut(basis: Float64Array[], vector: Float64Array): Float64Array {
  for (const basisVector of basis) addScaled(vector, -dot(basisVector, vector), basisVector);
  return vector;
}

/** A Gram–Schmidt orthonormal basis of the intercept and `regressors`, restricted to `volumes`. */
function computeBasis(volumes: number[], regressors: Float64Array[]): Float64Array[] {
  const basis = [new Float64Array(volumes.length).fill(volumes.length ** -0.5)];
  for (const regressor of regressors) {
    const residual = Float64Array.from(volumes, (volume) => regressor[volume]);
    const initialNorm = Math.sqrt(dot(residual, residual));
    // The second pass removes the rounding error of the first.
    const residualNorm = Math.sqrt(dot(projectOut(basis, projectOut(basis, residual)), residual));
    if (residualNorm > DEPENDENCE_TOLERANCE * initialNorm) basis.push(residual.map((value) => value / residualNorm));
  }
  return basis;
}

/**
 * Drops the censored volumes, preserving the times, and regresses the confounds out of every column on the remaining
 * volumes. Inputs are residualized too, which is equivalent to fitting them jointly with the confounds.
 */
export function withoutConfounds(recording: Recording, { columns: regressors, censored }: Confounds): Recording {
  const { volumes, volumeCount } = computeVolumeIndices(recording);
  if (volumeCount !== censored.length) {
    throw new InputError(
      `The series has ${volumeCount} volumes, but its confounds have ${censored.length}. Drop the same volumes from both.`,
    );
  }
  const rows = [...volumes.keys()].filter((row) => !censored[volumes[row]]);
  const retainedVolumes = rows.map((row) => volumes[row]);
  const fullBasis = computeBasis(retainedVolumes, regressors);
  if (retainedVolumes.length < fullBasis.length + MIN_DEGREES_OF_FREEDOM) {
    throw new InputError(
      `Only ${retainedVolumes.length} of the ${volumeCount} volumes are not outliers: too few for ${regressors.length} regressors. Exclude this scan, or choose fewer with --regressors.`,
    );
  }
  const columns = recording.columns.map((column) => {
    const values = Float64Array.from(rows, (row) => column[row] ?? Number.NaN);
    const observedRows = [...values.keys()].filter((index) => !Number.isNaN(values[index]));
    const [, ...basis] =
      observedRows.length === retainedVolumes.length
        ? fullBasis
        : computeBasis(
            observedRows.map((index) => retainedVolumes[index]),
            regressors,
          );
    const residuals = projectOut(
      basis,
      Float64Array.from(observedRows, (index) => values[index]),
    );
    // A constant column is left unchanged, since its rounding errors would look like a signal.
    if (observedRows.some((index) => values[index] !== values[observedRows[0]]))
      for (const [residualIndex, index] of observedRows.entries()) values[index] = residuals[residualIndex];
    return values;
  });
  const lastVolume = retainedVolumes[retainedVolumes.length - 1];
  const times =
    lastVolume - retainedVolumes[0] < retainedVolumes.length
      ? undefined
      : retainedVolumes.map((volume) => volume - retainedVolumes[0]);
  return { ...recording, columns, times, trimmed: [retainedVolumes[0], volumeCount - 1 - lastVolume] };
}
