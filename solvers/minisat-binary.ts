/** Undefined where `npm run build:minisat` has not been run. The build for bundlers replaces this module. */
export async function readMinisat(): Promise<BufferSource | undefined> {
  const url = new URL('../wasm/minisat.wasm', import.meta.url);
  if (url.protocol === 'file:') {
    const fs = process.getBuiltinModule('node:fs');
    return fs.existsSync(url) ? fs.readFileSync(url) : undefined;
  }
  const response = await fetch(url);
  // Some hosts answer with their front page for a file that they lack.
  const isFound = response.ok && !response.headers.get('content-type')?.includes('html');
  return isFound ? response.arrayBuffer() : undefined;
}
