import { expect } from 'vitest';
import { InputError } from '../../src/core/errors.ts';

/** Asserts that `call` throws or rejects with an `InputError`, and returns its message. */
export async function getInputErrorMessage(call) {
  const error = await (async () => call())().catch((reason) => reason);
  expect(error).toBeInstanceOf(InputError);
  return error.message;
}
