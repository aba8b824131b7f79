import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const MSL_PATH = fileURLToPath(new URL('../../dist/msl.js', import.meta.url));

/** Runs the built command. */
export function runMsl(args, options = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [MSL_PATH, ...args], {
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
    ...options,
  });
  return { status, stdout, stderr };
}

/** Creates a temporary directory with `files` (objects are written as JSON), and removes it when the test finishes. */
export function createTempDirectory(files = {}) {
  const directory = mkdtempSync(join(tmpdir(), 'msl-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    const isRaw = typeof content === 'string' || content instanceof Uint8Array;
    writeFileSync(join(directory, name), isRaw ? content : JSON.stringify(content));
  }
  return directory;
}

/**
 * Runs the command, which sends itself `signal`: inside logic-solver's call, or else as soon as it registers a
 * listener.
 */
export function runMslWithSignal(signal, args, options = {}) {
  const killExpression = `process.kill(process.pid, '${signal}')`;
  const script = args.includes('logic-solver')
    ? `const vm = process.getBuiltinModule('vm'), run = vm.runInContext;
       vm.runInContext = (code, box, limits) => run('send(); ' + code, Object.assign(box, { send: () => ${killExpression} }), limits);`
    : `process.on('newListener', (name) => name === '${signal}' && setImmediate(() => ${killExpression}));`;
  const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(script)}`;
  return runMsl(args, { ...options, env: { ...process.env, NODE_OPTIONS } });
}
