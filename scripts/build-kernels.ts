import { globSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const COMPILER_FLAGS = ['-O3', '--noAssert', '--enable', 'simd', '--runtime', 'stub', '--use', 'abort='];

const getModifiedTime = (path: string): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

async function compileKernel(sourcePath: string): Promise<Uint8Array> {
  const { main } = await import('assemblyscript/asc');
  let binary: Uint8Array = new Uint8Array();
  const { error } = await main([sourcePath, '--outFile', 'kernel.wasm', ...COMPILER_FLAGS], {
    stderr: process.stderr,
    writeFile(_name, contents) {
      binary = contents as Uint8Array;
    },
  });
  if (error) throw error;
  return binary;
}

/**
 * Compiles each AssemblyScript file NAME.as.ts to NAME.wasm.ts, which inlines the bytes, so bundlers resolve no asset.
 * The modules that it imports are in the subdirectory `assembly`.
 */
export async function buildKernels(): Promise<void> {
  for (const sourcePath of globSync('{src,solvers}/**/*.as.ts', { exclude: ['**/assembly'] })) {
    const outputPath = sourcePath.replace(/\.as\.ts$/, '.wasm.ts');
    const inputPaths = [sourcePath, ...globSync(`${dirname(sourcePath)}/assembly/*.as.ts`)];
    if (getModifiedTime(outputPath) > Math.max(...inputPaths.map(getModifiedTime))) continue;
    writeFileSync(outputPath, `export default new Uint8Array([${(await compileKernel(sourcePath)).join()}]);\n`);
  }
}
