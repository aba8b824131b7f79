import { execSync } from 'node:child_process';

/** Tests of the command run the built files, which must match the source. */
export default function build() {
  execSync('npm run --silent build', { stdio: 'inherit' });
}
