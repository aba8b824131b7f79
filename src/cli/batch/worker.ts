// Entry point of the pool's worker threads, which look up each task's function by export name.
export { searchCubes } from '../../recover/cube-tasks.ts';
export { learnReplicates, learnResample } from './series-tasks.ts';
export { runSubject } from './subject.ts';
