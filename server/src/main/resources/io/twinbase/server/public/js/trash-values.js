// The rows, documents and elements that one item of the trash holds.
import { Button } from './action.js';
import { useData } from './api.js';
import { leaves, number } from './format.js';
import { Loaded, LongText } from './parts.js';
import { html, useState } from './ui.js';

const SHOWN_PARTS = 10;
const SHOWN_FIELDS = 40;
const KINDS = {
  deleted: 'deleted by Twinbase',
  cascaded: 'deleted by a foreign key',
  reset: 'its reference was reset by a foreign key',
};

/** The start of a list that may be very long, and a button that doubles it. The button stays, so that the keyboard keeps its place. */
function useStart(all, first, nouns) {
  const [shown, setShown] = useState(first);
  const more = all.length > first && html`
    <p class="soft">
      ${number(Math.min(shown, all.length))} of ${number(all.length)} ${nouns}${' '}
      <${Button} class="plain" off=${shown >= all.length} onClick=${() => setShown(2 * shown)}>Show more ${nouns}<//>
    </p>`;
  return [all.slice(0, shown), more];
}

function Part({ part: { kind, place, values } }) {
  const [fields, more] = useStart(leaves(values, ''), SHOWN_FIELDS, 'fields');
  return html`
    <table class="sides values">
      <caption><strong>${place}</strong> · ${KINDS[kind]}</caption>
      <tbody>${fields.map(([field, text]) => html`<tr><th scope="row">${field || 'value'}</th><td><${LongText} text=${text} /></td></tr>`)}</tbody>
    </table>
    ${more}`;
}

function Parts({ all }) {
  const [parts, more] = useStart(all, SHOWN_PARTS, 'parts');
  return html`${parts.map((part) => html`<${Part} part=${part} />`)}${more}`;
}

export function Values({ id }) {
  const item = useData(`trash/${id}`, { live: false });
  return html`<${Loaded} from=${item}>${({ parts }) => html`<${Parts} all=${parts} />`}<//>`;
}
