// Buttons that ask something of Twinbase.
import { download, post } from './api.js';
import { html, Room, useContext, useLayoutEffect, useRef, useState } from './ui.js';

/** It stays focusable while it is off, so that the keyboard keeps its place. */
export function Button({ off, onClick, children, ...rest }) {
  return html`<button type="button" aria-disabled=${Boolean(off)} onClick=${() => off || onClick()} ...${rest}>${children}</button>`;
}

/**
 * Posts `body` to `path`, after a question if `confirm` gives one, and then says `done`.
 * `done` may be a function of the job's result, which returns an Error if the result falls short.
 */
export function Action({ path, body, confirm, done, onDone, off, children, ...rest }) {
  const { caller, say } = useContext(Room);
  const [phase, setPhase] = useState('idle');
  // What is agreed to is what was asked, whatever has come in since.
  const asked = useRef();
  if (phase === 'idle') asked.current = { body, confirm };
  async function act() {
    setPhase('busy');
    await post(path, asked.current.body).then((result) => {
      say(typeof done === 'function' ? done(result) : done);
      onDone?.(result);
    }, say);
    setPhase('idle');
  }
  return html`
    <${Button} off=${off || caller.read_only || phase === 'busy'} aria-busy=${phase === 'busy'}
        title=${caller.read_only ? 'Your token is read-only.' : undefined}
        onClick=${confirm ? () => setPhase('asking') : act} ...${rest}>${children}<//>
    ${phase === 'asking' && html`
      <${Question} text=${asked.current.confirm} yes=${children} onAnswer=${(agreed) => (agreed ? act() : setPhase('idle'))} />`}`;
}

function Question({ text, yes, onAnswer }) {
  const dialog = useRef();
  useLayoutEffect(() => dialog.current.showModal(), []);
  return html`
    <dialog ref=${dialog} aria-labelledby="question" onClose=${() => onAnswer(dialog.current.returnValue === 'yes')}>
      <p id="question">${text}</p>
      <div class="row end">
        <${Button} onClick=${() => dialog.current.close()}>Cancel<//>
        <${Button} class="primary" onClick=${() => dialog.current.close('yes')}>${yes}<//>
      </div>
    </dialog>`;
}

export function Export({ path, name }) {
  const { say } = useContext(Room);
  return html`<${Button} onClick=${() => download(path, name).catch(say)}>Export CSV<//>`;
}
