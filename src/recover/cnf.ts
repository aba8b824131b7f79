import { Formula } from '../../encodings/formula.ts';
import { Cnf } from '../../solvers/cnf.ts';
import { createTrivialBounds } from '../../solvers/propagation/bounds.ts';
import { FALSE } from '../core/circuit.ts';
import type { Coroutine } from '../core/coroutine.ts';
import { type Edge, formatEdge, type Graph, toEdgeList } from '../core/graph.ts';
import { encodeClass } from './sat-search.ts';
import type { SolverSession } from './session.ts';
import { SolveContext } from './solve-context.ts';
import type { CnfOptions, CnfResult } from './types.ts';

function* toDimacs(context: SolveContext, session: SolverSession): Coroutine<CnfResult> {
  const { problem } = context;
  const { nodes } = problem;
  let formula = (yield* encodeClass(context, session))?.formula;
  if (!formula) {
    const { certain } = createTrivialBounds(nodes.length);
    formula = new Formula(problem, { certain, possible: certain });
    formula.circuit.require([FALSE]);
  }
  const { circuit, inputs, sources, targets, bounds } = formula;
  const cnf = new Cnf(circuit);
  const edges = inputs.map((input, index) => ({
    edge: [nodes[sources[index]], nodes[targets[index]]] as Edge,
    variable: cnf.translateLiteral(input),
  }));
  // Certain edges get a variable too, so that a model specifies its complete graph.
  for (const edge of toEdgeList(bounds.certain, nodes)) {
    const input = circuit.addInput();
    circuit.require([input]);
    edges.push({ edge, variable: cnf.translateLiteral(input) });
  }
  let body = '';
  for (let clauses = cnf.takeClauses(); clauses.length > 0; clauses = cnf.takeClauses()) {
    body += `${clauses.join(' ').replace(/\b0 /g, '0\n')}\n`;
    yield;
  }
  const header = [
    'c The models, taken on the edge variables, are the graphs of the class.',
    'c An edge with no variable is in no graph of the class.',
    ...edges.map(({ edge, variable }) => `c ${variable} ${formatEdge(edge)}`),
    `p cnf ${cnf.variableCount} ${cnf.clauseCount}`,
  ];
  return {
    status: 'complete',
    variables: cnf.variableCount,
    clauses: cnf.clauseCount,
    edges,
    dimacs: `${header.join('\n')}\n${body}`,
  };
}

/** The formula of the equivalence class, for any SAT solver. A stopped run returns only its status. */
export async function cnf(measured: Graph | Graph[], options: CnfOptions = {}): Promise<CnfResult> {
  const context = SolveContext.create(measured, options);
  const result = await context.run.runToCompletion(toDimacs(context, await context.startSession()));
  return result ?? { status: context.run.stopReason ?? 'interrupted' };
}
