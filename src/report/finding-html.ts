import { type Finding, formatForTerminal, formatRemedyFlags, type Sentence } from '../present/finding.ts';
import { formatControlValues, SETTINGS } from '../present/settings.ts';
import { preventLineBreaks } from './components.ts';
import { type Content, type Markup, markup } from './markup.ts';

type SentencePart = Exclude<Sentence, string>[number];

function renderStaticPart(part: SentencePart): Content {
  if (typeof part === 'string') return preventLineBreaks(part);
  if ('options' in part && part.text)
    return markup`${part.text.replace(/\.$/, '')} (<code>${formatRemedyFlags(part)}</code>).`;
  return 'command' in part ? part.command : markup`<code>${formatForTerminal([part])}</code>`;
}

function renderInteractivePart(part: SentencePart): Content {
  if (typeof part === 'string') return preventLineBreaks(part);
  if ('command' in part) return false;
  if ('setting' in part)
    return markup`<button type="button" class="mention" data-setting="${part.setting}">“${SETTINGS[part.setting]?.label}”</button>`;
  if (!Object.keys(part.options).every((key) => Object.hasOwn(SETTINGS, key))) return renderStaticPart(part);
  return markup`<button type="button" class="cure" data-cure="${JSON.stringify(part.options)}">${part.text?.replace(/\.$/, '') ?? formatControlValues(part.options)}</button>`;
}

/** Renders remedies as flags in a report, and as buttons if `isInteractive`. */
export function renderSentence(sentence: Sentence, isInteractive = false): Content {
  return [sentence].flat().map(isInteractive ? renderInteractivePart : renderStaticPart);
}

/** The finding without its headline. */
export function renderFindingText(finding: Finding, isInteractive = false): Markup {
  const renderParagraph = (sentences: Sentence[], className: string): Content =>
    sentences.length > 0 &&
    markup`<p class="${className}">${sentences.map((sentence, index) => [index > 0 && ' ', renderSentence(sentence, isInteractive)])}</p>`;
  const points = (finding.points ?? []).map(
    (point, index) => markup`${index > 0 && ' '}<li>${preventLineBreaks(point)}</li>`,
  );
  return markup`${renderParagraph(finding.sentences, 'summary')}${points.length > 0 && markup`<ul>${points}</ul>`}${finding.cautions.map((caution) => renderParagraph([caution], 'caution'))}
${renderParagraph(finding.assumptions, 'assumptions')}${renderParagraph(finding.advice, 'advice')}`;
}

export function renderFinding(finding: Finding, isInteractive = false): Markup {
  return markup`<section class="finding"><h1>${finding.headline}</h1>
${renderFindingText(finding, isInteractive)}</section>`;
}
