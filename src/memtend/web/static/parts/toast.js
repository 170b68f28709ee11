// What the last action did, and the way back. It stays until the next one, or until dismissed.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "./controls.js";

const FOR_GOOD = "A credential was erased for good, so that cannot be undone.";
const box = () => document.getElementById("toast");

export const acted = () => dispatchEvent(new Event("memtend:acted"));
export const dismiss = () => fill(box());
export const isUndoing = () => Boolean(box().querySelector("[data-name=Undo][aria-disabled]"));

/** `offer` is a further button. */
export function toast(text, { undo, offer, notes = [], isError = false } = {}) {
  const back = undo && button("Undo", () => attempt(undo), { key: "u" });
  const close = button("Dismiss", dismiss, { look: "quiet" });
  const words = h(
    "div",
    h("b", text),
    notes.map((note) => h("p", note)),
  );
  fill(box(), h(isError ? "div.toast.failed" : "div.toast", words, offer, back, close));
}

/** Run a change. If it fails, say why. Either way, the page looks again. */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    toast(error.message, { notes: error.suggestions, isError: true });
  }
  acted();
}

/** For a workflow's result that has `events`, and perhaps `final` and `warnings`. Gives it back. */
export function toastDone(text, result) {
  const { events, final = [], warnings = [] } = result;
  const undoable = events.filter((event) => !final.includes(event));
  toast(text, {
    undo: undoable.length > 0 && (() => undoDecisions(undoable)),
    notes: final.length ? [...warnings, FOR_GOOD] : warnings,
  });
  return result;
}

/** For a result that may have left some changes waiting. */
export function toastBulk(text, result) {
  const held = result.held.map(({ id, reason }) => `${id} still waits. ${reason}`);
  return toastDone(text, { ...result, warnings: [...result.warnings, ...held] });
}

/** Reverse the whole decision of each of these events. */
export async function undoDecisions(events) {
  const [undone, notes] = [new Set(), new Set()];
  let isPartial = false;
  for (const event of events.toReversed()) {
    if (undone.has(event)) continue;
    const result = await post("undo", { event, whole: true });
    const place = ({ target, index }) => (index ? `${target} §${index}` : target);
    const held = result.held.map((one) => `${place(one)} stays as it is: ${one.reason}`);
    for (const id of result.undone) undone.add(id);
    for (const note of [...result.warnings, ...held]) notes.add(note);
    isPartial ||= held.length > 0;
  }
  const text = !undone.size ? "Nothing was undone." : isPartial ? "Partly undone." : "Undone.";
  toast(text, { notes: [...notes], isError: !undone.size });
  dispatchEvent(new CustomEvent("memtend:undone", { detail: undone }));
}
