import { parseEdges } from '../support/examples.ts';

const directed = parseEdges('AA AB BC CD');
const driftDiagnostic = {
  finding: '<A> drifts.',
  cure: { text: 'Use the changes', options: { difference: true, rate: null } },
};

/** A synthetic result of `learn`, with one finding of each kind. */
export const LEARN_RESULT = {
  status: 'complete',
  nodes: [...'ABCD'],
  rate: 2,
  rates: [{ rate: 2, probability: 1 }],
  best: {
    directed,
    coefficients: directed.map((edge) => ({ edge, standardized: 0.5, error: 0.02, value: 5000, valueError: 200 })),
  },
  probabilities: [
    [1, 1, 0, 0],
    [0, 0, 0.55, 0],
    [0, 0.45, 0, 0.7],
    [0.3, 0, 0, 0],
  ],
  sure: parseEdges('AA AB'),
  undirected: parseEdges('BC'),
  possible: parseEdges('CD DA'),
  hidden: [{ affects: ['A', 'D'], kind: 'lasting' }],
  rivals: [],
  measured: { nodes: [...'ABCD'], directed, bidirected: [] },
  graphs: [{ directed }],
  fit: { description: 'A linear system.', samples: 999, recordings: 1, checks: [], evidence: [] },
  responses: {
    rows: [0, 1, 2],
    curves: [{ from: 'A', to: 'B', values: [0, 0.5, 0.2], low: [0, 0.4, 0.1], high: [0, 0.6, 0.3] }],
  },
  diagnostics: [
    { code: 'drift', ...driftDiagnostic, harm: 0.5 },
    { code: 'season', text: 'A season was removed.', harm: 0 },
  ],
  nextSteps: [{ text: 'Record more rows.' }],
  settings: { log: [], inputs: [], knowledge: [] },
};
