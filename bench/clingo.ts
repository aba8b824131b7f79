import { spawnSync } from 'node:child_process';
import { measureMedianRun, timeProcess, writeTempFile } from './process.ts';
import type { Task } from './tasks.ts';

export interface ClingoRun {
  /** Wall time of the process. */
  seconds: number;
  /** The time that clingo reports, which covers grounding and solving. */
  solverSeconds: number;
  megabytes: number;
  hasTimedOut: boolean;
  /** The size of the equivalence class, or the optimal cost for the job `nearest`. */
  answer?: string;
}

function formatFacts({ measured, rate, job, maxParents }: Task, selectedRate = rate[0]): string {
  const { nodes, directed, bidirected = [], weights } = measured;
  const nodeIndices = new Map(nodes.map((name, index) => [name, index]));
  const getEdgeIndices = (edge: string[]): number[] => edge.map((name) => nodeIndices.get(name) as number);
  const facts = [
    `rate(${selectedRate}). node(0..${nodes.length - 1}).`,
    ...directed.map((edge) => `directed(${getEdgeIndices(edge)}).`),
    ...bidirected.map((edge) => `bidirected(${getEdgeIndices(edge).sort((a, b) => a - b)}).`),
  ];
  if (maxParents) facts.push(`:- node(B), #count { A : arc(A,B) } > ${maxParents}.`);
  for (let i = 0; i < nodes.length && job === 'nearest'; i++) {
    for (let j = 0; j < nodes.length; j++) {
      facts.push(`cost(d,${i},${j},${weights?.directed?.[i][j] ?? 1}).`);
      if (i < j) facts.push(`cost(b,${i},${j},${weights?.bidirected?.[i][j] ?? 1}).`);
    }
  }
  return facts.join('\n');
}

function getProgramPath({ job }: Task): string {
  return new URL(`peer/${job === 'nearest' ? 'nearest' : 'exact'}.lp`, import.meta.url).pathname;
}

/** The size of the equivalence class, up to `limit`. */
export function countByClingo(clingoPath: string, task: Task, limit: number): number {
  const args = [getProgramPath(task), '-', '-q', '-n', String(limit), '--configuration=tweety'];
  const { stdout, error } = spawnSync(clingoPath, args, { input: formatFacts(task), encoding: 'utf8' });
  if (error) throw error;
  return Number(/^Models\s*: (\d+)/m.exec(stdout)?.[1]);
}

function runClingo(
  clingoPath: string,
  task: Task,
  rate: number,
  flags: string,
  timeoutSeconds: number,
): Promise<ClingoRun> {
  const command = [
    clingoPath,
    getProgramPath(task),
    writeTempFile('facts.lp', formatFacts(task, rate)),
    ...flags.split(' '),
  ];
  return measureMedianRun(() => {
    const { seconds, megabytes, hasTimedOut, readOutput } = timeProcess(command, timeoutSeconds);
    if (hasTimedOut) return { seconds, solverSeconds: seconds, megabytes, hasTimedOut };
    const outputTail = readOutput().slice(-2000);
    const timeMatch = /^Time\s*: ([\d.]+)s/m.exec(outputTail);
    if (!timeMatch) throw new Error(`clingo reported no time; command: ${command.join(' ')}`);
    const answer = (task.job === 'nearest' ? /^Optimization : (\d+)/m : /^Models\s*: (\d+)/m).exec(outputTail)?.[1];
    // clingo reports time at a resolution of 1 ms.
    return { seconds, solverSeconds: Math.max(Number(timeMatch[1]), 0.0005), megabytes, hasTimedOut, answer };
  });
}

/** Times `task` on single-threaded clingo, which prints graphs only for the job `list`. */
export async function timeClingo(clingoPath: string, task: Task, timeoutSeconds: number): Promise<ClingoRun> {
  const runs: ClingoRun[] = [];
  if (task.job === 'nearest') {
    for (const strategy of ['usc', 'bb'])
      runs.push(
        await runClingo(
          clingoPath,
          task,
          task.rate[0],
          `-q --opt-mode=optN --opt-strategy=${strategy}`,
          runs[0]?.seconds ?? timeoutSeconds,
        ),
      );
    return runs[1].hasTimedOut ? runs[0] : runs[1];
  }
  const modes = {
    solve: ['-q -n 1000'],
    list: ['-n 0'],
    count: ['-q -n 0'],
    edges: ['-q --enum-mode=brave', '-q --enum-mode=cautious'],
  }[task.job];
  for (const rate of task.rate) {
    for (const mode of modes)
      if (!runs.some(({ hasTimedOut }) => hasTimedOut))
        runs.push(await runClingo(clingoPath, task, rate, `${mode} --configuration=tweety`, timeoutSeconds));
  }
  return runs.reduce((total, run) => ({
    seconds: total.seconds + run.seconds,
    solverSeconds: total.solverSeconds + run.solverSeconds,
    megabytes: Math.max(total.megabytes, run.megabytes),
    hasTimedOut: total.hasTimedOut || run.hasTimedOut,
  }));
}
