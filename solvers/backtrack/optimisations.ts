/** The optional optimizations of the backtracking search. With all disabled it is the paper's naive search. */
export const OPTIMISATIONS = ['forks', 'chains', 'precompute', 'ordering', 'lemmas', 'dynamic'] as const;

/** Each is on unless set to `false`. None changes the result. See docs/internals.md. */
export type Optimisations = Record<(typeof OPTIMISATIONS)[number], boolean>;
