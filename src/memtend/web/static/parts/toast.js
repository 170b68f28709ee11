// What the last action did, and the way back. It stays until the next one, or until dismissed.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { button } from "./controls.js";

export const acted = () => dispatchEvent(new Event("memtend:acted"));

export function toast(text, { undo, notes = [], isError = false } = {}) {
  const box = document.getElementById("toast");
  const back = undo && button("Undo", () => attempt(undo), { key: "u" });
  const close = button("Dismiss", () => fill(box), { look: "quiet" });
  const words = h(
    "div",
    h("b", text),
    notes.map((note) => h("p", note)),
  );
  fill(box, h(isError ? "div.toast.failed" : "div.toast", words, back, close));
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

/** For a workflow's result that has `events` and `warnings`. */
export function toastDone(text, { events, warnings = [] }) {
  toast(text, { undo: events.length > 0 && (() => undoEvents(events)), notes: warnings });
}

export async function undoEvents(events) {
  const notes = [];
  let undone = 0;
  let held = 0;
  for (const event of events.toReversed()) {
    const result = await post("undo", { event });
    undone += result.events.length;
    held += result.held.length;
    const place = ({ target, index }) => (index ? `${target} §${index}` : target);
    notes.push(
      ...result.warnings,
      ...result.held.map((one) => `${place(one)} stays as it is: ${one.reason}`),
    );
  }
  const text = !undone ? "Nothing was undone." : held ? "Partly undone." : "Undone.";
  toast(text, { notes, isError: !undone });
}
