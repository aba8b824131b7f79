/** Invalid user input. The message gives the location and the remedy; the command exits with 2. */
export class InputError extends Error {
  override name = 'InputError';
}

/** The problem is valid, but does not fit in the memory of the solver or of the encoder. */
export class CapacityError extends InputError {
  override name = 'CapacityError';
}

/** An internal error: a graph failed verification, or the two engines disagree. The command exits with 1. */
export class CheckError extends Error {
  override name = 'CheckError';
}

/** Formats a user-supplied value for a message: at most 80 characters, with control characters escaped. */
export function quote(value: unknown): string {
  const text = typeof value === 'number' ? String(value) : (JSON.stringify(value) ?? String(value));
  return text.length > 80 ? `${text.slice(0, 77)}...` : text;
}
