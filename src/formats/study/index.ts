// The readers are imported on demand, like the series readers.
import type * as confounds from './confounds.ts';
import type * as events from './events.ts';
import type * as interventions from './interventions.ts';
import type * as participants from './participants.ts';
import type * as regions from './regions.ts';
import type * as structure from './structure.ts';

export type { ConfoundOptions, Confounds } from './confounds.ts';
export type { EventOptions, TaskEvent } from './events.ts';
export type { InterventionRecording } from './interventions.ts';
export type { Participant } from './participants.ts';
export type { Region } from './regions.ts';

type Lazy<Implementation extends (...args: never[]) => unknown> = (
  ...args: Parameters<Implementation>
) => Promise<Awaited<ReturnType<Implementation>>>;

export const readEvents: Lazy<typeof events.readEvents> = async (...args) =>
  (await import('./events.ts')).readEvents(...args);
export const withEvents: Lazy<typeof events.withEvents> = async (...args) =>
  (await import('./events.ts')).withEvents(...args);
export const readConfounds: Lazy<typeof confounds.readConfounds> = async (...args) =>
  (await import('./confounds.ts')).readConfounds(...args);
export const withoutConfounds: Lazy<typeof confounds.withoutConfounds> = async (...args) =>
  (await import('./confounds.ts')).withoutConfounds(...args);
export const readInterventions: Lazy<typeof interventions.readInterventions> = async (...args) =>
  (await import('./interventions.ts')).readInterventions(...args);
export const readParticipants: Lazy<typeof participants.readParticipants> = async (...args) =>
  (await import('./participants.ts')).readParticipants(...args);
export const readRegions: Lazy<typeof regions.readRegions> = async (...args) =>
  (await import('./regions.ts')).readRegions(...args);
export const readStructure: Lazy<typeof structure.readStructure> = async (...args) =>
  (await import('./structure.ts')).readStructure(...args);
