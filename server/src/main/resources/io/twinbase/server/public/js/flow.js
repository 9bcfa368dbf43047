// One mapping, as a flow between its stores.
import { Action } from './action.js';
import { mappingPath } from './api.js';
import { LAG, RATE, Spark } from './chart.js';
import { count, duration, moment, number, rate, sum } from './format.js';
import { MappingLink } from './parts.js';
import { link } from './route.js';
import { html } from './ui.js';

const TONES = { running: 'good', copying: 'busy', new: 'busy', unmigrated: 'busy', paused: 'warn', stopped: 'warn', waiting: 'bad' };
const RATE_POINTS = 3;

export const needsPerson = (mapping) =>
  ['paused', 'waiting'].includes(mapping.state) || mapping.open_conflicts > 0 || mapping.parked > 0;

export const State = ({ mapping }) => html`<span class="badge ${TONES[mapping.state]}">${mapping.state}</span>`;

/** One that has paused itself needs a choice, which its own page offers. */
export function Switch({ mapping: { name, state, pause_cause: cause } }) {
  const [verb, label] = state === 'paused' ? ['resume', 'Resume'] : ['pause', 'Pause'];
  return state !== 'unmigrated' && (state !== 'paused' || cause === 'asked') && html`
    <${Action} path="${mappingPath(name)}/${verb}" aria-label="${label} ${name}" done="${label}d ${name}.">${label}<//>`;
}

const Place = ({ place, store, tone }) =>
  html`<span class="place ${tone}"><small>${store}</small> ${place.slice(store.length + 1)}</span>`;

export const Ends = ({ flows }) => html`
  <div class="ends">
    <${Place} place=${flows[0].from} store=${flows[0].from_store} tone="to-1" />
    <span class="arrow" role="img" aria-label=${flows.length > 1 ? 'both ways with' : 'one way to'}>${flows.length > 1 ? '⇄' : '→'}</span>
    <${Place} place=${flows[0].to} store=${flows[0].to_store} tone="to-0" />
  </div>`;

export const Copy = ({ copy }) => copy && html`
  <label class="copy">Copied ${number(copy.done)} of about ${number(copy.total)}<progress value=${copy.done} max=${copy.total || 1} /></label>`;

export const Counts = ({ mapping: { name, records, flows, open_conflicts: conflicts, parked, invalid, journals, next_run: next, switched_at: switched } }) => html`
  <div class="row">
    <span class="soft">${count(records, 'record')}, ${number(sum(flows, (flow) => flow.waiting))} pending</span>
    ${next && html`<span class="badge busy">next run ${moment(next)}</span>`}
    ${switched && html`<a class="badge good" href=${link('migration')}>switched ${moment(switched)}</a>`}
    ${conflicts > 0 && html`<a class="badge warn" href=${link('conflicts', { mapping: name })}>${count(conflicts, 'conflict')}</a>`}
    ${parked > 0 && html`<a class="badge warn" href=${link('parked', { mapping: name })}>${number(parked)} parked</a>`}
    ${flows.some((flow) => flow.held_back > 0) && html`<a class="badge warn" href=${link('parked')}>${number(sum(flows, (flow) => flow.held_back))} held back</a>`}
    ${invalid > 0 && html`<a class="badge warn" href=${link('invalid', { mapping: name })}>${number(invalid)} invalid</a>`}
    ${journals.map(({ table, seq, waiting, copying }) => html`
      <span class="soft">${table}: ${copying ? 'copying, ' : ''}at row ${number(seq)}${waiting > 0 ? `, ${number(waiting)} pending` : ''}</span>`)}
  </div>`;

function lastCompared({ enabled, last_pass_at: lastPass, progress }) {
  if (!enabled) return 'The audit is off';
  const pass = progress > 0 && progress < 1 ? ` (current pass ${Math.floor(100 * progress)}% done)` : '';
  return (lastPass ? `Last audited ${moment(lastPass)}` : 'Not yet audited') + pass;
}

export const Audit = ({ mapping: { name, audit } }) => html`
  <div class="row">
    <span class="soft">${lastCompared(audit)}; ${count(audit.missed_changes, 'change')} missed by a change feed</span>
    ${audit.repairing && html`<span class="badge busy">repairing</span>`}
    ${audit.target_edits > 0 && html`<a class="badge warn" href=${link('verify', { mapping: name })}>${number(audit.target_edits)} edited in the target</a>`}
  </div>`;

function Direction({ flow, direction, lags, rates }) {
  const recent = rates.slice(-RATE_POINTS);
  return html`
    <div class="direction to-${direction}">
      <span class="arrow" role="img" aria-label="To ${flow.to}" title="To ${flow.to}">${direction ? '←' : '→'}</span>
      <span><small>lag</small> ${duration(Math.max(flow.lag_ms, lags.at(-1) ?? 0))}</span>
      <${Spark} measure=${LAG} values=${lags} />
      <span><small>rate</small> ${rate(sum(recent) / Math.max(1, recent.length))}</span>
      <${Spark} measure=${RATE} values=${rates} />
    </div>`;
}

export const Flow = ({ mapping, history }) => html`
  <article class="card" aria-label=${mapping.name}>
    <header class="row">
      <h3><${MappingLink} name=${mapping.name} /></h3>
      <${State} mapping=${mapping} />
      <span class="end"><${Switch} mapping=${mapping} /></span>
    </header>
    <${Ends} flows=${mapping.flows} />
    ${mapping.flows.map((flow, direction) => html`
      <${Direction} flow=${flow} direction=${direction}
          lags=${history.of(mapping, direction, LAG)} rates=${history.of(mapping, direction, RATE)} />`)}
    <${Copy} copy=${mapping.copy} />
    <${Counts} mapping=${mapping} />
    <${Audit} mapping=${mapping} />
    ${mapping.paused && mapping.pause_cause !== 'asked' && html`
      <a class="note warn" href=${link('mapping', { name: mapping.name })}>Twinbase paused this mapping. See why, and choose how to resume.</a>`}
  </article>`;
