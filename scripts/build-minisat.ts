// Compiles MiniSat to wasm/minisat.wasm. Usage: npm run build:minisat [-- SOURCE_DIRECTORY]
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempDisposableSync,
  readdirSync,
  readFileSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const SOURCE_PACKAGE = 'minisat2=1:2.2.1-5';
const CHECKSUMS = {
  'minisat2_2.2.1.orig.tar.gz': 'e54afa3c192c1753bc8075c0c7e126d5c495d9066e3f90a2588091149ac9ca40',
  'minisat2_2.2.1-5.debian.tar.xz': '569d2e327a231e16cec180db6016345ca626d803746936dcf4bb82fc738ad9a4',
};
const TOOLCHAIN_PACKAGES = 'clang-14 lld-14 wasi-libc libc++-14-dev-wasm32 libclang-rt-14-dev-wasm32 patch xz-utils';

function runCommand(command: string, args: string[], cwd?: string): void {
  execFileSync(command, args, { cwd, stdio: ['ignore', 'ignore', 'inherit'] });
}

/** Copies the system's apt sources to `directory` as deb-src lists, leaving the system configuration unchanged. */
function writeSourceLists(directory: string): void {
  const sourceListPaths = readdirSync('/etc/apt/sources.list.d').map((name) => join('/etc/apt/sources.list.d', name));
  for (const [index, path] of ['/etc/apt/sources.list', ...sourceListPaths].entries()) {
    const extension = /\.(list|sources)$/.exec(path)?.[0];
    if (!extension || !existsSync(path)) continue;
    const text = readFileSync(path, 'utf8');
    if (!/\bdebian\b/.test(text)) continue;
    writeFileSync(
      join(directory, index + extension),
      text.replace(/^deb /gm, 'deb-src ').replace(/^Types:.*$/gm, 'Types: deb-src'),
    );
  }
}

function fetchDebianSource(tempDirectory: string): string {
  for (const directory of ['parts', 'lists/partial', 'source'])
    mkdirSync(join(tempDirectory, directory), { recursive: true });
  writeSourceLists(join(tempDirectory, 'parts'));
  const aptOptions = [
    'Dir::Etc::SourceList=/dev/null',
    `Dir::Etc::SourceParts=${tempDirectory}/parts`,
    `Dir::State::Lists=${tempDirectory}/lists`,
    `Dir::Cache=${tempDirectory}`,
  ].flatMap((setting) => ['-o', setting]);
  runCommand('apt-get', [...aptOptions, '-qq', 'update']);
  runCommand('apt-get', [...aptOptions, '-qq', 'source', '--download-only', SOURCE_PACKAGE], tempDirectory);
  for (const [name, expected] of Object.entries(CHECKSUMS)) {
    const actual = createHash('sha256')
      .update(readFileSync(join(tempDirectory, name)))
      .digest('hex');
    if (actual !== expected) throw new Error(`${name} has the SHA-256 ${actual}, not ${expected}.`);
    runCommand(
      'tar',
      ['-xf', name, '-C', 'source', `--strip-components=${name.includes('orig') ? 1 : 0}`],
      tempDirectory,
    );
  }
  const sourceDirectory = join(tempDirectory, 'source');
  runCommand('patch', ['-p1', '-i', 'debian/patches/clang_build'], sourceDirectory);
  return sourceDirectory;
}

function compileMinisat(sourceDirectory: string): void {
  mkdirSync('wasm', { recursive: true });
  runCommand(process.env.WASM_CXX ?? 'clang++-14', [
    ...'--target=wasm32-wasi -mexec-model=reactor -O3 -flto -s -w -std=gnu++11 -DNDEBUG'.split(' '),
    ...'-Wno-reserved-user-defined-literal -D_WASI_EMULATED_PROCESS_CLOCKS -Isolvers/minisat'.split(' '),
    // With the stack first, an overflow traps instead of corrupting data.
    '-Wl,--stack-first,-z,stack-size=262144',
    `-I${sourceDirectory}`,
    'solvers/minisat/shim.cc',
    join(sourceDirectory, 'minisat/core/Solver.cc'),
    join(sourceDirectory, 'minisat/utils/Options.cc'),
    '-owasm/minisat.wasm',
  ]);
  copyFileSync(join(sourceDirectory, 'LICENSE'), 'wasm/minisat.LICENSE');
}

try {
  using tempDirectory = mkdtempDisposableSync(join(tmpdir(), 'minisat-'));
  const sourceArgument = process.argv[2];
  compileMinisat(
    sourceArgument ? resolve(process.env.INIT_CWD ?? '.', sourceArgument) : fetchDebianSource(tempDirectory.path),
  );
  console.log('Built wasm/minisat.wasm.');
} catch (error) {
  console.error(
    `${(error as Error).message}\nThe build needs these Debian packages: ${TOOLCHAIN_PACKAGES}. See docs/internals.md.`,
  );
  process.exitCode = 1;
}
