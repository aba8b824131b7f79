// npm's `prepare` script: builds a clone. `prepack` removes it from the tarball's package.json, where npm would count it
// as an install script, and `postpack` restores it.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const { env } = process;
const isGlobalInstall = env.npm_config_global === 'true' || env.npm_config_location === 'global';
// npm sets this variable in the nested `npm install` that it runs in its temporary clone of a git dependency.
const isTemporaryClone = env._PACOTE_NO_PREPARE_ !== undefined;

// The nested install inherits --global, so it symlinks the clone into the prefix. npm then deletes the clone and exits 0.
if (isGlobalInstall && isTemporaryClone && env.npm_config_install_links !== 'true') {
  console.error('A global install from a git URL requires --install-links: npm install -g --install-links URL');
  process.exit(1);
}
// A global install omits the devDependencies, which the build imports.
if (isGlobalInstall && !existsSync('node_modules/esbuild'))
  execSync('npm ci --global=false --location=project --include=dev --ignore-scripts', { stdio: 'inherit' });
await import('./build.ts');
