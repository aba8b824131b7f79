import { formatNumber } from '../present/format.ts';
import { ARROW_LABELS_NOTE } from '../present/primer.ts';
import type { Link } from './edge-styles.ts';
import { type Markup, markup } from './markup.ts';
import {
  createLegendEntries,
  drawPanel,
  ensureLayout,
  getAvailableViews,
  hasLabels,
  type Panel,
  type Scene,
} from './scene.ts';
import { renderSvgDocument } from './svg.ts';
import type { View } from './types.ts';

/** The largest node counts with legible labels at half the screen width, and on a phone. */
const MAX_LEGIBLE_NODES = 50;
const MAX_LEGIBLE_NODES_ON_PHONE = 20;
const VIEW_LABELS = { network: 'Arrows', matrix: 'Matrix' };

export interface Stepper {
  /** For each graph: the keys of its links, and its description. */
  steps: { keys: number[]; text: string }[];
  /** True if step 0 shows the entire equivalence class. */
  hasOverview: boolean;
  /** True if `steps` covers every graph of the equivalence class. */
  isComplete: boolean;
}

/** Steps count from 1. */
export function formatStepLabel({ steps, isComplete }: Stepper, step: number): string {
  return `Graph ${step} of ${isComplete ? formatNumber(steps.length) : `the first ${formatNumber(steps.length)} listed`}.`;
}

/** The scene at slider position `step`, with the same node positions. */
export function getSceneAtStep(scene: Scene, stepper: Stepper, step: number): Scene {
  const keys = new Set(stepper.steps[step - 1].keys);
  const panels = scene.panels.map(({ title, links }, index) => ({
    title: index === scene.panels.length - 1 ? `System: graph ${step}` : title,
    links: links
      .filter(({ key }) => key === undefined || keys.has(key))
      .map((link): Link => ({ ...link, isHidden: false })),
  }));
  return { ...(getAvailableViews(scene).includes('network') ? ensureLayout(scene) : scene), panels };
}

function renderPanel(scene: Scene, panel: Panel, view: View): Markup {
  const entries = createLegendEntries(scene, panel, view).map(
    ({ label, symbol }) =>
      markup`<li><svg viewBox="-5 -7 34 14" width="34" height="14" aria-hidden="true">${symbol}</svg>${label}</li>`,
  );
  return markup`<figure${panel.isClickable && markup` class="clickable"`}><figcaption>${panel.title}</figcaption>
<div class="picture" tabindex="0">${renderSvgDocument(drawPanel(scene, panel, view), panel.title)}</div><ul class="legend">${entries}</ul></figure>\n`;
}

function renderStepper(stepper: Stepper): Markup {
  const { steps, hasOverview } = stepper;
  const firstStep = hasOverview ? 0 : 1;
  const items = steps.map(
    ({ keys, text }, index) =>
      markup`<p data-step="${index + 1}" data-keys="${keys.join()}"${index + 1 !== firstStep && markup` hidden`}><b>${formatStepLabel(stepper, index + 1)}</b> ${text}</p>\n`,
  );
  return markup`<div class="stepper"><button type="button" data-move="-1" aria-label="Previous graph">‹</button>
<input type="range" min="${firstStep}" max="${steps.length}" value="${firstStep}" autocomplete="off" aria-label="Graph of the equivalence class">
<button type="button" data-move="1" aria-label="Next graph">›</button><div aria-live="polite">
${hasOverview && markup`<p data-step="0"><b>All graphs together.</b> <span class="hint">Step through them one at a time.</span></p>`}${items}</div></div>`;
}

/** Renders the panels in each available view, with the view selector. `name` must be unique in the page. */
export function renderScene(name: string, scene: Scene, stepper?: Stepper): Markup {
  const views = getAvailableViews(scene);
  const isLarge = scene.nodes.length > MAX_LEGIBLE_NODES;
  const hint =
    scene.nodes.length > MAX_LEGIBLE_NODES_ON_PHONE &&
    markup`<span class="note narrow">Enlarge to read the names.</span>`;
  const viewSelectors = (['network', 'matrix'] as const).map(
    (view) =>
      views.includes(view) &&
      markup`<label><input type="radio" name="${name}" value="${view}"${view === views[0] && markup` checked`}> ${VIEW_LABELS[view]}</label>`,
  );
  return markup`<section class="scene${isLarge && ' wide'}"><div class="switches" role="group" aria-label="View">${hint}${viewSelectors}
<label><input type="checkbox" name="${name}-size" value="large"> Enlarge</label></div>
${views.map((view) => markup`<div class="panels ${view}">${scene.panels.map((panel) => renderPanel(scene, panel, view))}</div>`)}
${views.includes('network') && hasLabels(scene) && markup`<p class="note labels network">${ARROW_LABELS_NOTE}</p>`}${stepper && renderStepper(stepper)}</section>\n`;
}
