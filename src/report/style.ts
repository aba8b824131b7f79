import { GRID_COLOR, MUTED_COLOR, PALETTE, TEXT_COLOR } from './svg.ts';

/** Shared by the reports and the web page. */
export const STYLE = `
:root { --ink: ${TEXT_COLOR}; --muted: ${MUTED_COLOR}; --line: ${GRID_COLOR}; --accent: ${PALETTE[0]}; --paper: #f5f7fa; }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { margin: 0; color: var(--ink); background: var(--paper); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 1280px; min-width: 0; margin: 0 auto; padding: 20px 24px 40px; overflow-wrap: anywhere; }
h1 { margin: 0 0 6px; font-size: 23px; line-height: 1.25; }
h2 { margin: 0 0 8px; font-size: 16px; }
p { margin: 0 0 8px; }
section { margin-top: 14px; padding: 16px 18px; background: #fff; border: 1px solid var(--line); border-radius: 10px; }
section > svg { max-width: 100%; height: auto; }
.finding { margin: 0; padding: 0; background: none; border: 0; }
.answer h2 { margin-top: 28px; font-size: 19px; }
.brand, .note { color: var(--muted); font-size: 13px; }
.caution { padding: 7px 12px; background: #fff4e0; border-left: 4px solid #b86e00; border-radius: 4px; }
button { padding: 4px 12px; font: inherit; color: inherit; background: #fff; border: 1px solid #aeb8c6; border-radius: 6px; cursor: pointer; }
button:hover:enabled { border-color: var(--accent); }
input { accent-color: var(--accent); }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
pre { margin: 0 0 8px; padding: 10px 12px; background: var(--paper); border-radius: 6px; white-space: pre-wrap; }
code { display: inline-block; padding: 0 4px; font-size: 0.9em; background: #e9edf3; border-radius: 4px; }
summary { cursor: pointer; }
.assumptions { padding: 7px 12px; background: #e7f5ef; border-left: 4px solid ${PALETTE[2]}; border-radius: 4px; }
.method { margin-top: 10px; }
dl { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)); gap: 10px 24px; margin: 0; font-size: 14px; }
dt { font-weight: 600; }
dd { margin: 0; }

.switches { display: flex; flex-wrap: wrap; gap: 14px; justify-content: flex-end; font-size: 13px; }
.narrow, .labels { display: none; }
.labels { margin: 6px 0 0; text-align: center; }
.panels { display: none; grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)); gap: 8px 20px; }
.scene:has([value="network"]:checked) .network, .scene:has([value="matrix"]:checked) .matrix { display: grid; }
.scene:has([value="large"]:checked) .panels, .wide .panels { grid-template-columns: 100%; }
.scene:has([value="large"]:checked) .picture svg { min-width: 100%; max-width: none; }
.scene { display: flex; flex-direction: column; }
.wide figure:last-child, .wide .stepper { order: -1; }
.picture { overflow-x: auto; }
figure { min-width: 0; margin: 0; }
figcaption { font-weight: 600; text-align: center; }
.network figure:only-child .picture svg { min-width: min(500px, 100%); }
.picture svg { display: block; max-width: 100%; height: auto; margin: 0 auto; }
figure:not(.clickable) .arrows:hover > :not(:hover) { opacity: 0.45; }
.legend { display: flex; flex-wrap: wrap; gap: 0 16px; justify-content: center; margin: 4px 0 0; padding: 0; font-size: 13px; }
.legend li { display: flex; gap: 5px; align-items: center; }
.stepper { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; margin-top: 12px; padding-top: 12px; border-top: 1px solid var(--line); }
.stepper div { flex: 1 1 340px; font-size: 14px; }
.stepper p { margin: 0 0 0 8px; }

.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(150px, 1fr)); gap: 8px; font-size: 13px; }
.plots.long { grid-template-columns: repeat(auto-fill, minmax(min(320px, 100%), 1fr)); }
.plots svg { display: block; width: 100%; height: auto; }
section > ul { margin: 0; padding-left: 20px; }
.finding > ul { margin-bottom: 8px; }

.table { overflow: auto; }
.boxed { max-height: 460px; }
.edge { display: inline-block; }
.value { white-space: nowrap; }
.table + p { margin: 8px 0 0; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; }
th { position: sticky; top: 0; color: var(--muted); background: #fff; font-weight: 600; text-align: left; }
th, td { padding: 4px 14px 4px 0; border-bottom: 1px solid var(--line); }
th, td:not(:first-child) { overflow-wrap: break-word; }
td:first-child { min-width: 6.5em; }
.share { white-space: nowrap; }
meter { width: 60px; }
meter::-webkit-meter-optimum-value { background: var(--accent); }
meter::-moz-meter-bar { background: var(--accent); }

@media screen and (max-width: 760px) {
  main { padding: 12px 10px 30px; }
  h1 { font-size: 19px; }
  .narrow { display: block; flex-basis: 100%; text-align: right; }
  .switches { row-gap: 0; }
  .legend { justify-content: flex-start; }
  section { padding: 12px 10px; }
  .panels figure:last-child, .stepper { order: -1; }
  .stepper { margin: 0 0 8px; padding: 0; border: 0; }
  th, td, td:not(:first-child) { padding-right: 8px; overflow-wrap: anywhere; }
  th:nth-child(2) { min-width: 4.8em; }
  .stacked thead, .stacked td:empty { display: none; }
  .stacked tr { display: flex; flex-wrap: wrap; gap: 0 6px; padding: 5px 0; border-bottom: 1px solid var(--line); }
  .stacked td { padding-block: 1px; border: 0; }
  .stacked td:first-child { flex: 0 0 100%; font-weight: 600; }
  .stacked [data-label]::before { content: attr(data-label) ": "; color: var(--muted); }
}

@page { size: A4; margin: 16mm 14mm; }
@media print {
  body { background: none; font-size: 10.5pt; print-color-adjust: exact; }
  main { padding: 0; }
  section { padding: 0; border: 0; }
  .scene { display: block; }
  .switches, .hint, .stepper > :not(div) { display: none; }
  .panels { grid-template-columns: repeat(auto-fit, minmax(80mm, 1fr)); }
  .scene:has([value="large"]:checked) .picture svg, .picture svg { min-width: 0; max-width: 100%; max-height: 190mm; }
  .table { max-height: none; overflow: visible; }
  table, dl { font-size: 9pt; }
  th { position: static; }
  h2, h2 + .note { break-after: avoid; break-inside: avoid; }
  figure, tr, dl > div { break-inside: avoid; }
}
`;
