// Runs examples/slurm-array.sh on a private single-node Slurm.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createTempDirectory, MSL_PATH, runMsl } from './support/command.ts';
import { createMeasuredRing } from './support/examples.ts';

const SCRIPT_PATH = fileURLToPath(new URL('../examples/slurm-array.sh', import.meta.url));
/** slurmd must run as root to start jobs. */
const HAS_SLURM =
  process.getuid?.() === 0 &&
  ['munged', 'slurmctld', 'slurmd', 'sbatch'].every((program) => !spawnSync(program, ['-V']).error);

async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts the daemons until the test finishes. Returns a function that runs a Slurm command in `directory`. */
async function startSlurm(directory) {
  const configuration = `ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=${await findFreePort()}
SlurmdPort=${await findFreePort()}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=${userInfo().username}
AuthInfo=socket=${directory}/munge.socket
StateSaveLocation=${directory}/state
SlurmdSpoolDir=${directory}/spool
SlurmctldPidFile=${directory}/slurmctld.pid
SlurmdPidFile=${directory}/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=test Nodes=ALL Default=YES
`;
  writeFileSync(join(directory, 'slurm.conf'), configuration);
  writeFileSync(join(directory, 'munge.key'), randomBytes(32), { mode: 0o600 });
  const env = { ...process.env, SLURM_CONF: join(directory, 'slurm.conf'), PATH: `${directory}:${process.env.PATH}` };
  const startDaemon = (program, ...args) => {
    const daemon = spawn(program, args, { env, cwd: directory, stdio: 'ignore' });
    const exit = once(daemon, 'exit');
    onTestFinished(async () => {
      daemon.kill();
      await exit;
    });
  };
  const mungePaths = { socket: 'socket', 'key-file': 'key', 'pid-file': 'pid', 'seed-file': 'seed' };
  startDaemon(
    'munged',
    '--foreground',
    '--force',
    ...Object.entries(mungePaths).map(([flag, extension]) => `--${flag}=${directory}/munge.${extension}`),
  );
  await vi.waitUntil(() => existsSync(join(directory, 'munge.socket')), 30_000);
  startDaemon('slurmctld', '-D');
  startDaemon('slurmd', '-D', '-N', 'localhost');
  return (program, ...args) => execFileSync(program, args, { env, cwd: directory, encoding: 'utf8' }).trim();
}

/**
 * Suspends shard 2 once it handles SIGTERM, so that it reaches its time limit without using the processor. Slurm sends
 * SIGCONT before SIGTERM.
 */
const SUSPEND_SCRIPT = `process.on('newListener', (name) => {
  if (name === 'SIGTERM' && process.env.SLURM_ARRAY_TASK_ID === '2')
    setImmediate(() => {
      require('node:fs').writeFileSync('suspended', '');
      process.kill(process.pid, 'SIGSTOP');
    });
});`;

test.skipIf(!HAS_SLURM)(
  'merge names the shard that reached its Slurm time limit, and a rerun completes it',
  async () => {
    const cwd = createTempDirectory({
      'measured.json': createMeasuredRing(20, 0.25, 8),
      'suspend.cjs': SUSPEND_SCRIPT,
    });
    symlinkSync(MSL_PATH, join(cwd, 'msl'));
    const runSlurm = await startSlurm(cwd);
    const waitUntil = (condition) => vi.waitUntil(condition, { timeout: 100_000, interval: 500 });
    const submitArray = (...flags) => runSlurm('sbatch', '--parsable', ...flags, SCRIPT_PATH, 'solve', 'measured.json');
    const runJson = (...args) => JSON.parse(runMsl([...args, '--json'], { cwd }).stdout);

    const jobId = submitArray('--array=1-2', `--export=ALL,NODE_OPTIONS=--require=${cwd}/suspend.cjs`);
    await waitUntil(() => ['suspended', 'results/shard-1.json'].every((path) => existsSync(join(cwd, path))));
    // The shortest time limit is a minute, so the end time is set instead. Slurm checks it every 30 s.
    runSlurm('scontrol', 'update', `JobId=${jobId}_2`, 'EndTime=now+1');
    await waitUntil(() => runSlurm('squeue', '--noheader') === '');
    expect(runSlurm('scontrol', 'show', 'job', `${jobId}_2`)).toContain('JobState=TIMEOUT');
    expect(runJson('merge', 'results')).toMatchObject({
      status: 'interrupted',
      problems: ['shard 2/2 was stopped before it finished'],
    });

    submitArray('--array=2');
    await waitUntil(() => runSlurm('squeue', '--noheader') === '');
    expect(runJson('merge', 'results')).toMatchObject({
      status: 'complete',
      graphs: runJson('solve', 'measured.json').graphs,
    });
  },
  240_000,
);
