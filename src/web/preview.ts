import { ROLES, type Role, type SeriesPreview } from '../formats/series/options.ts';
import { formatCount } from '../present/format.ts';
import { renderNote } from '../report/components.ts';
import { type Content, markup } from '../report/markup.ts';

const MAX_PREVIEW_CELLS = 5;
const ROLE_LABELS: Record<Role, string> = {
  variable: 'variable',
  input: 'input: drives, is not driven',
  time: 'time',
  recording: 'tells recordings apart',
  bookkeeping: 'left out',
};

function renderRoleSelect(name: string, role: Role): Content {
  const options = ROLES.map(
    (optionRole) =>
      markup`<option value="${optionRole}"${optionRole === role && markup` selected`}>${ROLE_LABELS[optionRole]}</option>`,
  );
  return markup`<select data-column="${name}" aria-label="Role of ${name}">${options}</select>`;
}

/** A row for each column of the file, since a file may have hundreds. */
export function renderPreview({ columns, rows, sheets = [] }: SeriesPreview, file: string): string {
  const body = columns.map(
    ({ name, role, cells }) =>
      markup`<tr><th scope="row">${name}</th><td>${renderRoleSelect(name, role)}</td><td>${cells.slice(0, MAX_PREVIEW_CELLS).map((cell) => markup`<code>${cell || '–'}</code> `)}</td></tr>`,
  );
  const sheetButtons = sheets.map(
    (sheet) => markup` <button type="button" class="cure" data-cure="${JSON.stringify({ sheet })}">${sheet}</button>`,
  );
  return markup`${renderNote([`${file}: ${formatCount(rows, 'row')}.`, sheets.length > 1 && [' Sheets:', sheetButtons]])}
<div class="table boxed" tabindex="0"><table><thead><tr><th scope="col">Column</th><th scope="col">Role</th><th scope="col">First values</th></tr></thead><tbody>${body}</tbody></table></div>`
    .text;
}
