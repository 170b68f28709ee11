// The answers that take typing: a reason to reject a change, and the owner's own text for it.
// Each takes the place of what a card shows, until `back` draws that again.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { effect } from "./card.js";
import { button } from "./controls.js";
import { diffView } from "./diff.js";
import { previewed } from "./preview.js";

export function askWhy(bar, reject, back) {
  const input = h("input", {
    "aria-label": "Reason",
    placeholder: "Reason, for the log and the agent (optional)",
    maxlength: 500,
  });
  const onsubmit = (event) => {
    event.preventDefault();
    reject(input.value.trim() || null);
  };
  const onkeydown = ({ key }) => key === "Escape" && back();
  const submit = h("button.danger", "Reject", h("kbd", { "aria-hidden": true }, "↵"));
  fill(
    bar,
    h("form", { onsubmit, onkeydown }, input, submit, button("Cancel", back, { look: "quiet" })),
  );
  input.focus();
}

/** `which` is the change's kind and id. `kept.draft` follows the text. */
export async function reword({ which, kept, content, bar, drawWarnings, approve, back }) {
  // At once, or an "a" that is typed ahead of the editor would approve the agent's text.
  fill(bar, h("p.loading", "Loading…"));
  try {
    kept.draft ??= (await get("change/text", which)).text;
  } catch (error) {
    back();
    throw error;
  }
  const area = h("textarea", {
    rows: Math.min(18, Math.max(4, kept.draft.split("\n").length + 1)),
  });
  area.value = kept.draft;
  const { node, confirm, changed } = previewed({
    label: "Approve with my text",
    read: () => area.value,
    load: (text) => post("change/preview", { ...which, text }),
    draw: (found) => h("div.stack", drawWarnings(found.warnings), diffView(found.diff)),
    commit: approve,
  });
  area.addEventListener("input", () => {
    kept.draft = area.value;
    changed();
  });
  area.addEventListener(
    "keydown",
    (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && confirm.click(),
  );
  fill(content, h("label.field", "Your text", area), node);
  fill(
    bar,
    confirm,
    button("Cancel", back, { look: "quiet" }),
    effect("The diff follows your text."),
  );
  area.focus();
}
