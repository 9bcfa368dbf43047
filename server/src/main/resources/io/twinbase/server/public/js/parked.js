// The records that a side cannot take, or that cannot be read.
import { Action, Export } from './action.js';
import { get, query, useData } from './api.js';
import { count, keyText, literal, moment } from './format.js';
import { Heading, Loaded, LongText, MappingChoice, MappingLink, Pager, RecordLink } from './parts.js';
import { offsetIn } from './route.js';
import { useEnded, useSteady } from './steady.js';
import { html, useState } from './ui.js';

const PAGE = 20;

/** The other records of a parked record's source transaction. */
const OtherRecords = ({ transaction: { held_back: heldBack, other_records: total, records } }) => html`
  <p class="soft">
    ${heldBack ? 'It holds back the rest of its transaction, and what builds on that: ' : 'The rest of its transaction has replicated without it: '}
    ${records.map((other, index) => html`${index > 0 && ', '}${other.mapping} <${RecordLink} of=${other} />`)}
    ${total > records.length && ` and ${total - records.length} more`}
  </p>`;

function Record({ parked }) {
  const { id, mapping, key, store, refused, record } = parked;
  const [gone, check] = useEnded(parked.gone, () => get(`parked/${id}`).then(() => false, ({ status }) => status === 404));
  const [discarded, setDiscarded] = useState(false);
  const name = `${mapping} ${keyText(key)}`;
  return html`
    <article class="card" aria-label="Parked ${name}">
      <header class="row">
        <h2><${MappingLink} name=${mapping} /> <${RecordLink} of=${parked} /></h2>
        <span class="soft">${refused ? `Cannot be written to ${store}` : `Cannot be read from ${store}`} · ${moment(parked.since)}</span>
        <span class="end badge ${gone ? 'good' : 'warn'}">${gone ? (discarded ? 'discarded' : 'no longer parked') : 'parked'}</span>
      </header>
      <p>${parked.reason}</p>
      ${parked.transaction && html`<${OtherRecords} transaction=${parked.transaction} />`}
      ${refused && html`<p class="soft">${record === null ? 'The pending change is a delete.' : html`<${LongText} text=${literal(record)} />`}</p>`}
      <div class="row">
        <${Action} path="parked/${id}/retry" off=${gone} done="Retried ${name}." onDone=${check}>Retry<//>
        ${refused && html`
          <${Action} path="parked/${id}/discard" off=${gone} done="Discarded the change to ${name}."
              onDone=${() => { setDiscarded(true); check(); }}
              confirm="Discard this change instead of replicating it to ${store}? Neither store is changed, so the record will still differ between them. Both versions stay in the conflict log.">
            Discard
          <//>`}
      </div>
    </article>`;
}

function Records({ items }) {
  const kept = useSteady(items);
  return kept.length === 0 ? html`<p class="empty">Nothing is parked.</p>`
    : kept.map((parked) => html`<${Record} key=${parked.id} parked=${parked} />`);
}

export function Parked({ parameters }) {
  const { mapping } = parameters;
  const offset = offsetIn(parameters);
  const page = useData(`parked${query({ mapping, offset, limit: PAGE })}`);
  return html`
    <${Heading} title="Parked records">
      ${!mapping && html`<${Action} path="parked/retry" off=${!page.data?.total} done="Retried all parked records.">Retry all<//>`}
      <${Export} path="parked.csv${query({ mapping })}" name="parked.csv" />
    <//>
    <div class="row">
      <${MappingChoice} value=${mapping} all="All mappings" />
      <span class="soft">${page.data && count(page.data.total, 'record')}. A parked record is replicated automatically when you fix it.</span>
    </div>
    <${Loaded} from=${page}>${({ items, total }) => html`
      <${Records} key=${page.path} items=${items} />
      <${Pager} offset=${offset} size=${PAGE} shown=${items.length} total=${total} />`}
    <//>`;
}
