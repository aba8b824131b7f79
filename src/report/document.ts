import manifest from '../../package.json' with { type: 'json' };
import type { Knowledge } from '../core/knowledge/types.ts';
import { mergeSections } from '../present/assumptions.ts';
import type { Finding } from '../present/finding.ts';
import { formatCommandLine } from '../present/settings.ts';
import { renderNote, renderSection } from './components.ts';
import { renderFinding } from './finding-html.ts';
import type { Layout } from './layout.ts';
import { type Content, Markup, markup } from './markup.ts';
import { installSteppers } from './stepper.ts';
import { STYLE } from './style.ts';
import type { ReportContext } from './types.ts';

const MAX_KNOWLEDGE_LENGTH = 20_000;
const CONTENT_SECURITY_POLICY =
  "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";

/** The rendered result, shared by the report and the web page. */
export interface ReportContent {
  finding: Finding;
  body: Content;
  /** The node positions of its figure. */
  layout?: Layout;
}

/** What the web page adds to a report. */
export interface PageContext {
  /** The standard input of the command. */
  input?: string;
  /** The node positions on the screen. */
  layout?: Layout;
  /** Sections that follow the result. */
  appendix?: Content;
}

interface Provenance extends ReportContext, PageContext {
  options?: { knowledge?: Knowledge | Knowledge[] };
  /** The status of the result. */
  status?: string;
}

function renderCommand({ command, input, status }: Provenance): Markup {
  const isInterrupted = status === 'interrupted';
  return renderSection(
    isInterrupted ? 'To complete this run' : 'To reproduce this',
    isInterrupted &&
      markup`<p class="caution">The run was interrupted, so no command reproduces this partial result. A complete run can give another answer.</p>`,
    status === 'timeout' &&
      markup`<p class="caution">The time ran out, so the result depends on the speed of the machine.</p>`,
    command && markup`<pre id="command">${formatCommandLine(command, input)}</pre>`,
    renderNote(`Made with ${manifest.name} ${manifest.version}.`),
  );
}

function renderKnowledge(knowledge?: Knowledge | Knowledge[]): Content {
  const lines = mergeSections(knowledge).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  const text = lines.join('\n');
  const truncatedText = text.length > MAX_KNOWLEDGE_LENGTH ? `${text.slice(0, MAX_KNOWLEDGE_LENGTH)}…` : text;
  return text && renderSection('Expert knowledge that was assumed', markup`<pre>${truncatedText}</pre>`);
}

/** A self-contained HTML file whose Content-Security-Policy blocks external resources. */
export function renderReportDocument({ finding, body }: ReportContent, provenance: Provenance): string {
  const { notes = [], options, appendix } = provenance;
  const notesSection =
    notes.length > 0 &&
    renderSection('How the files were read', markup`<ul>${notes.map((text) => markup`<li>${text}</li>`)}</ul>`);
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${finding.headline}</title>
<style>${new Markup(STYLE)}</style>
</head>
<body>
<main>
<p class="brand">${manifest.name} report</p>
${renderFinding(finding)}
${body}${appendix}${notesSection}${renderKnowledge(options?.knowledge)}${renderCommand(provenance)}</main>
<script>(${new Markup(String(installSteppers))})()</script>
</body>
</html>
`.text;
}
