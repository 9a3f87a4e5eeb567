import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from './cronce.ts';

/** The release that stored format 1. */
export const FORMAT_1_COMMIT = 'c36b871';

/** Builds cronce as it was at a commit, from this clone's history, and returns its program. */
export function buildCommit(scope, commit) {
  const folder = scope.folder();
  const archive = execFileSync('git', ['archive', commit], { cwd: ROOT, maxBuffer: 2 ** 30 });
  execFileSync('tar', ['-x', '-C', folder], { input: archive });
  // With the libraries that it had then.
  execFileSync(
    'npm',
    ['ci', '--include=dev', '--ignore-scripts', '--prefer-offline', '--no-audit', '--silent'],
    { cwd: folder },
  );
  execFileSync('npm', ['run', '--silent', 'build'], { cwd: folder });
  return join(folder, 'dist/cli/main.js');
}
