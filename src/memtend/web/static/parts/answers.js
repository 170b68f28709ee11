// How a change is answered, and the answers that take typing: a reason to reject it, and the
// owner's own text for it. Each takes the place of what a card shows, until that is drawn again.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { drafts } from "../drafts.js";
import { effect } from "./card.js";
import { button } from "./controls.js";
import { diffView } from "./diff.js";
import { textEditor } from "./preview.js";
import { attempt, toastDone } from "./toast.js";

const keyOf = ({ kind, id }) => `${kind} ${id}`;

/** Gives `answer(verb, words for when it is done, more of the request)` for a change as shown. */
export function answering({ change: { kind, id }, digest }, decide) {
  return (verb, done, more = {}) =>
    decide(async () => {
      const result = await post(`change/${verb}`, { kind, id, digest, ...more });
      drafts.delete(keyOf({ kind, id }));
      return toastDone(done, result);
    });
}

export function askWhy(bar, reject, back) {
  const input = h("input", { placeholder: "Optional", maxlength: 500 });
  const onsubmit = (event) => {
    event.preventDefault();
    reject(input.value.trim() || null);
  };
  const field = h("label.why", "Reason, for the log and the agent", input);
  const submit = h("button.danger", "Reject", h("kbd", { "aria-hidden": true }, "↵"));
  const cancel = button("Cancel", back, { look: "quiet" });
  fill(bar, h("form", { onsubmit, onleave: back, "data-leaves": true }, field, submit, cancel));
  input.focus();
}

/**
 * A card's two states, reading and editing. `read` draws the first, and gets the button that leads
 * to the second. The card starts in the state in which it was left.
 */
export function readOrEdit({ change, canReword }, { content, bar, read, drawWarnings, approve }) {
  const [which, key] = [{ kind: change.kind, id: change.id }, keyOf(change)];

  function back() {
    const label = drafts.has(key) ? "Go on editing" : "Edit";
    const open = () => attempt(async () => (await edit()).focus());
    read(canReword && button(label, open, { key: "e" }), back);
  }

  async function edit() {
    // At once, or an "a" that is typed ahead of the editor would approve the agent's text.
    fill(bar, h("p.loading", "Loading…"));
    try {
      if (!drafts.has(key)) drafts.set(key, await get("change/text", which));
    } catch (error) {
      back();
      throw error;
    }
    const { area, nodes, buttons } = textEditor(key, {
      label: "Your text",
      confirm: "Approve with my text",
      load: (text) => post("change/preview", { ...which, text }),
      draw: (found) => h("div.stack", drawWarnings(found.warnings), diffView(found.diff)),
      commit: approve,
      close: back,
    });
    fill(content, nodes);
    fill(bar, buttons, effect("The diff follows your text."));
    return area;
  }

  if (canReword && drafts.get(key)?.isOpen) edit();
  else back();
}
