/** An entry of the report's primer: a term and its definition. */
export type PrimerEntry = [term: string, meaning: string];

export const ARROW_ENTRY: PrimerEntry = [
  'What an arrow claims',
  'An edge A -> B in the system graph says that A acts on B directly, within one step of the system itself, and not through another of these variables. A loop says that a variable depends on its own last value.',
];

/** These replace ARROW_ENTRY and MEASURED_GRAPH_ENTRY where the distributed-lag model is reported. */
export const LAG_ARROW_ENTRY: PrimerEntry = [
  'What an arrow claims',
  'An edge A -> B says that A helps to predict B, in the same row or a later one, beyond the past of B and its other parents. If the system is faster than the sampling, the effect may pass through another of these variables. A loop says that a variable depends on its own past.',
];

export const LAG_MEASURED_GRAPH_ENTRY: PrimerEntry = [
  'The measured graph',
  'It is shown for comparison, and tests each pair at lag 1 alone. A bidirected edge, A <-> B, joins two variables that move together within a row.',
];

export const MEASURED_GRAPH_ENTRY: PrimerEntry = [
  'Why the measured graph differs',
  'The rate is the number of steps that the system takes between two samples. At rate 2, a chain A -> B -> C is measured as A -> C, and two variables with a common cause are joined by a bidirected edge, A <-> B. A cycle can even seem to run backwards. So the measured graph is not the causal one.',
];

export const EQUIVALENCE_CLASS_ENTRY: PrimerEntry = [
  'Equivalence class, certain and open edges',
  'Several system graphs can give the same measured graph. Together they are its equivalence class. A certain edge is in all of them, and an open edge in some. Both hold only if the measured graph, the rate and any expert knowledge are right.',
];

export const COST_ENTRY: PrimerEntry = [
  'Cost',
  'A measured graph with errors may fit no system graph exactly. The cost of a system graph is the summed weight of the measured pairs that it contradicts, or overrules, and of the preferences that it breaks. A pair weighs 1 unless the file gives weights.',
];

export const ENGINES_ENTRY: PrimerEntry = [
  'What was compared',
  'Each engine lists every system graph that could give the measured graph. Those named backtrack search edge by edge; the others hand a formula to a SAT solver. The two kinds share no search code, so their agreement is a check of both.',
];

export const ARROW_LABELS_NOTE =
  'On an arrow, a percentage is its posterior probability, and a number its standardized coefficient, summed over any lags, and between bars if its sign is open.';

export const POSTERIOR_ENTRY: PrimerEntry = [
  'Posterior probability',
  'The probability, given the data, that an edge is in the system, averaged over the graphs, rates, models and preprocessing that were weighed. At 90% or more it is called sure. A line without a head is a probable link whose direction the data leave open. Only an experiment can rule out a cause that no model here allows for.',
];

export const MATRIX_ROOT_ENTRY: PrimerEntry = [
  'Matrix root',
  'At rate k, the matrix of coefficients from one row to the next is the k-th power of the matrix for one step of the system. The system’s matrix is thus a k-th root of the measured one. There can be several roots, and a sparse one is preferred.',
];

export const VERDICT_ENTRY: PrimerEntry = [
  'The verdict',
  'Your graph was fitted under the model and rate that suit it best, and scored against the best graph that a free search found. Within 6 it is supported, and beyond 20 rejected. The verdict is on the whole graph, with the edges that it leaves out. Other graphs may be supported too.',
];

export const GROUPS_ENTRY: PrimerEntry = [
  'How the groups were compared',
  'One graph was learned from all subjects, blind to their groups. Each edge was then fitted in each subject alone, and the groups were compared by Welch’s test. An edge differs if its q, by Benjamini and Hochberg, is within the false discovery rate. Groups that differ in the amplitude of a region’s signal will differ in its edges.',
];

/** Terms that only some reports use, each with the pattern that detects its use. */
const GLOSSARY: [pattern: RegExp, entry: PrimerEntry][] = [
  [
    /latent confounder/i,
    [
      'Latent confounder',
      'Something that was not measured, but that moves several variables together. The data do not say what it is. In a learned system it is drawn as a dashed node.',
    ],
  ],
  [
    /\boutlier/i,
    ['Outlier', 'An outlier is an extreme value that leaves no trace in later rows, such as a recording error.'],
  ],
  [
    /\bvariant/i,
    [
      'Variant of the preprocessing',
      'The analysis is repeated on up to three versions of the data, and the results are averaged. “As given” has only the steps named at the top. “Ranks” replaces each value by the normal score of its rank, so that extreme values count for less. “Flexible baseline” also removes slow changes of level, lasting jumps and seasons of varying amplitude. An edge that holds in only some variants may come from what the others remove.',
    ],
  ],
  [
    /distributed.lag/i,
    [
      'Mechanistic and distributed-lag models',
      'A mechanistic model describes a system and how it was sampled, such as at every second step. The distributed-lag model is a flexible regression on the last few rows, and assumes no such system. It is reported unless a mechanistic model predicts clearly better.',
    ],
  ],
  [
    /\bcalibrat/i,
    [
      'Calibration',
      'No model is exactly true of real data, so a model’s own probabilities are too extreme. Those of the distributed-lag model are mapped to how often such edges were true in real systems with known graphs. Your system may differ from those. Self-loops are not mapped.',
    ],
  ],
  [/\bresiduals\b/i, ['Residuals', 'The data less the model’s predictions. If the model fits, they are only noise.']],
  [/\blags?\b/i, ['Lag', 'The number of rows between a cause and its effect. At lag 0 both are in one row.']],
  [/contemporaneous/i, ['Contemporaneous', 'At lag 0: cause and effect show in the same row.']],
  [
    /interaction term/i,
    ['Interaction term', 'The product of two variables, acting as a cause: the effect of one depends on the other.'],
  ],
  [
    /impulse response/i,
    ['Impulse response', 'How one variable moves over time after a single brief change in another.'],
  ],
  [
    /\bpenalty\b/i,
    [
      'Penalty',
      'What each edge or other parameter adds to the score, of which less is better. An edge is kept only if it improves the fit by more than its penalty.',
    ],
  ],
];

/** The glossary entries whose term occurs in `text`. */
export function findGlossaryEntries(text: string): PrimerEntry[] {
  return GLOSSARY.filter(([pattern]) => pattern.test(text)).map(([, entry]) => entry);
}
