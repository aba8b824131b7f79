// Steps per millisecond, approximately, before and after JIT compilation. A step is one word operation.
const COLD_STEPS_PER_PAUSE = 25_000;
const WARM_STEPS_PER_PAUSE = 400_000;
const WARMUP_PAUSES = 32;

/** Counts steps, so that pauses occur at the same points on every machine. */
export class StepCounter {
  stepCount = 0;
  private pauseCount = 0;
  private stepsPerPause = COLD_STEPS_PER_PAUSE;

  /** Adds `stepCount`, and returns true if a pause is due. */
  shouldPause(stepCount: number): boolean {
    this.stepCount += stepCount;
    if (this.stepCount < this.stepsPerPause) return false;
    if (++this.pauseCount === WARMUP_PAUSES) this.stepsPerPause = WARM_STEPS_PER_PAUSE;
    this.stepCount = 0;
    return true;
  }
}
