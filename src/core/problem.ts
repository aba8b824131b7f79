import type { BitMatrix } from './bit-matrix.ts';
import type { Constraint, Preference } from './knowledge/rule.ts';

export const RELATION_KINDS = ['directed', 'bidirected'] as const;
export type RelationKind = (typeof RELATION_KINDS)[number];

/** The measurement of one kind of edge. Bidirected matrices are symmetric, with a zero diagonal. */
export interface Relation {
  /** Pairs measured as present. */
  required: BitMatrix;
  /** The required pairs and the unknown pairs. */
  allowed: BitMatrix;
  /** The cost of a mismatch on the pair `from * n + to`, in cost units. If absent, each pair has weight 1. */
  costs?: Float64Array;
}

export interface Measurement {
  directed: Relation;
  bidirected: Relation;
  /** The measured bidirected edges that may be due to latent confounders. They are allowed, and not required. */
  confoundable?: BitMatrix;
  /**
   * Under an intervention: the edges into the intervened nodes, which are removed before undersampling. The key is
   * required, so that a copy of a measurement cannot omit it.
   */
  removedEdges: BitMatrix | undefined;
  /** Ascending. A graph must match at one of them. */
  rates: number[];
}

/** Validated input, with nodes as indices. Both engines start from this. */
export interface Problem {
  nodes: string[];
  /** Distinct measurements, all of which a graph must match. With `nearest`, each has the summed costs of its inputs. */
  measurements: Measurement[];
  /** For each measured graph in input order, its index in `measurements`. */
  inputs: number[];
  constraints: Constraint[];
  preferences: Preference[];
}

/** Every graph of the class has all the `certain` edges, and only `possible` ones. */
export interface EdgeBounds {
  certain: BitMatrix;
  possible: BitMatrix;
}
