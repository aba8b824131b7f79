#!/usr/bin/env node
// Runs program.ts, which the build bundles into one script. Compiling that script takes longer than a small job, so its
// V8 bytecode is cached next to it. With `module.enableCompileCache` instead, a small solve uses 35% more CPU time.
// Built-in modules come from `process.getBuiltinModule`, because importing them also evaluates their lazy exports.

/** Resolves `specifier` with the `import` conditions, since some packages export nothing under `require`. */
function loadModule(specifier: string): unknown {
  const builtin = process.getBuiltinModule(specifier);
  if (builtin) return builtin;
  const path = process.getBuiltinModule('node:url').fileURLToPath(import.meta.resolve(specifier));
  return process.getBuiltinModule('node:module').createRequire(import.meta.url)(path);
}

function runScript(filename: string): void {
  const fs = process.getBuiltinModule('node:fs');
  const { Script } = process.getBuiltinModule('node:vm');
  const cachePath = `${filename}.${process.version}-${process.platform}-${process.arch}.cache`;
  const cachedData = fs.existsSync(cachePath) ? fs.readFileSync(cachePath) : undefined;
  const script = new Script(fs.readFileSync(filename, 'latin1'), { filename, cachedData });
  const saveCache = (): void => {
    const tempPath = `${cachePath}.${process.pid}`;
    try {
      fs.writeFileSync(tempPath, script.createCachedData());
      fs.renameSync(tempPath, cachePath);
    } catch {
      // The directory may be read-only or the disk full. The cache is optional.
      if (fs.existsSync(tempPath)) fs.rmSync(tempPath);
    }
  };
  // Saved on exit, so that the cache includes lazily compiled functions.
  if (!cachedData) process.on('exit', (exitCode) => exitCode === 0 && saveCache());
  script.runInThisContext()(loadModule, import.meta.url);
}

// `solve` is often run in loops, so it has a separate, smaller bundle.
runScript(`${import.meta.dirname}/${process.argv[2] === 'solve' ? 'solve' : 'program'}.cjs`);
