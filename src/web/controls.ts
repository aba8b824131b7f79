import { convertKeyToFlag, type SettingsPatch } from '../present/settings.ts';
import { type Content, markup } from '../report/markup.ts';
import { ATTACHMENT_ROLES, ATTACHMENTS, type AttachmentRole, isAttachmentRole } from './file-roles.ts';
import { CONTROLS, type Control, formatSettingValue, getSetting, getSupportedCommands } from './settings.ts';

export function getElement<ElementType extends HTMLElement = HTMLInputElement>(id: string): ElementType {
  return document.getElementById(id) as ElementType;
}

/** The id of the control of a setting, or of the file input of an attachment. */
export function getControlId(key: string): string {
  if (key === 'role') return 'roles';
  if (key === 'graph') return 'own-graph-file';
  return key === 'knowledge' || isAttachmentRole(key) ? `${key}-file` : convertKeyToFlag(key).slice(2);
}

function renderControl(control: Control): Content {
  const { key, placeholder, choices, help } = control;
  const { label, kind } = getSetting(key);
  const attributes = markup`id="${getControlId(key)}" name="${key}"${help && markup` aria-describedby="${key}-help"`}`;
  const scopeAttribute = markup` data-for="${getSupportedCommands(control).join(' ')}"`;
  if (kind === 'switch') return markup`<label${scopeAttribute}><input ${attributes} type="checkbox"> ${label}</label>`;
  const options = choices ?? (kind === 'either' ? ['yes', 'no'] : undefined);
  const input = options
    ? markup`<select ${attributes}><option value="">${placeholder}</option>${options.map((choice) => markup`<option>${choice}</option>`)}</select>`
    : markup`<input ${attributes} type="text" placeholder="${placeholder}" autocomplete="off">`;
  return markup`<label class="row"${scopeAttribute}><span>${label}</span>${input}</label>${help && markup`<p id="${key}-help" class="note"${scopeAttribute}>${help}</p>`}`;
}

function renderAttachment(role: AttachmentRole): Content {
  const { label, hint, commands, isMultiple } = ATTACHMENTS[role];
  return markup`<div id="attached-${role}" class="attached" data-for="${commands.join(' ')}">
<label class="drop">${label}<small>${hint}</small><input id="${getControlId(role)}" type="file"${isMultiple && ' multiple'}></label>
<button type="button" data-detach="${role}" hidden></button></div>`;
}

export function buildControls(): void {
  for (const control of CONTROLS)
    getElement(control.containerId).insertAdjacentHTML('beforeend', markup`${renderControl(control)}`.text);
  for (const role of ATTACHMENT_ROLES) {
    const { containerId } = ATTACHMENTS[role];
    const position = containerId === 'question' ? 'afterbegin' : 'beforeend';
    getElement(containerId).insertAdjacentHTML(position, markup`${renderAttachment(role)}`.text);
  }
}

/** Expands the section that contains the control of `key`, and returns the control. */
export function revealControl(key: string): HTMLElement {
  const control = getElement(getControlId(key));
  control.closest('details')?.setAttribute('open', '');
  return control;
}

/**
 * Writes `settings` to the controls, and expands each that receives a value, so that every active setting is visible.
 * The focused control keeps its text unless its setting differs from `previousSettings`.
 */
export function showSettings(settings: SettingsPatch, previousSettings: SettingsPatch = {}): void {
  for (const { key } of CONTROLS) {
    const control = getElement(getControlId(key));
    const text = formatSettingValue(settings[key]);
    const isChanged = text !== formatSettingValue(previousSettings[key]);
    if (!isChanged && control === document.activeElement) continue;
    if (control.type === 'checkbox') control.checked = settings[key] === true;
    else control.value = text;
    if (isChanged && text) revealControl(key);
  }
}
