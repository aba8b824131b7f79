import type { Edge } from '../core/graph.ts';
import { getAssumedEdges } from '../present/assumptions.ts';
import {
  describeLags,
  formatEdgeProbability,
  formatEstimate,
  formatProbability,
  type LearnedEdge,
} from '../present/learned-edges.ts';
import type { Coefficient, LearnResult } from '../series/types.ts';
import type { Link, LinkKind } from './edge-styles.ts';
import { createLinks, createSystemPanel, type DisplayOptions, type Scene } from './scene.ts';
import type { FigureOptions } from './types.ts';

/** An edge, labelled with its coefficient if it has one. */
export function createCoefficientLink(edge: Edge, kind: LinkKind, coefficient?: Coefficient): Link {
  if (!coefficient) return { edge, kind };
  const { standardized, error, signGroup } = coefficient;
  // Absolute-value bars mark a coefficient whose sign is not identified.
  const label = signGroup ? `|${Math.abs(standardized).toFixed(2)}|` : standardized.toFixed(2).replace('-', '−');
  const notes = [`standardized ${formatEstimate(standardized, error)}`, describeLags(coefficient) ?? []];
  return { edge, kind, label, note: notes.flat().join(', ') };
}

function createLearnedLink(learnedEdge: LearnedEdge, hasPosterior: boolean): Link {
  const { edge, category, probability, coefficient } = learnedEdge;
  const link = createCoefficientLink(edge, hasPosterior ? category : 'member', coefficient);
  if (!hasPosterior) return link;
  const isUncertain = category === 'likely' || category === 'possible';
  return {
    ...link,
    label: isUncertain ? formatProbability(probability) : category === 'undirected' ? undefined : link.label,
    note: [`posterior probability ${formatEdgeProbability(learnedEdge)}`, link.note ?? []].flat().join(', '),
  };
}

/** Node names for the latent confounders, distinct from all variable names. */
function createLatentNames({ nodes, hidden }: LearnResult): string[] {
  const variableNames = new Set(nodes);
  return hidden.map((_, index) => {
    let name = hidden.length > 1 ? `latent ${index + 1}` : 'latent';
    while (variableNames.has(name)) name += '′';
    return name;
  });
}

/** The learned system, with one extra node per latent confounder. */
export function createLearnScene(
  result: LearnResult,
  edges: LearnedEdge[],
  { regions }: FigureOptions,
  display: DisplayOptions,
): Scene {
  const { nodes, hidden, settings } = result;
  const latentNodes = createLatentNames(result);
  const confounderEdges = hidden.flatMap(({ affects }, index) =>
    affects.map((name): Edge => [latentNodes[index], name]),
  );
  const hasPosterior = settings.method !== 'paper';
  const links = [
    ...edges.map((edge) => createLearnedLink(edge, hasPosterior)),
    ...createLinks(confounderEdges, 'confounding'),
  ];
  const scene = { ...display, nodes, regions };
  const panel = createSystemPanel('The system, as learned', links, getAssumedEdges(settings.knowledge, nodes), scene);
  return { ...scene, panels: [{ ...panel, latentNodes }] };
}
