// The entries that a file lost outside memtend, each with its way back.

import { post } from "../api.js";
import { h } from "../dom.js";
import { button, pagedList } from "./controls.js";
import { diffView } from "./diff.js";
import { tag } from "./notes.js";
import { attempt, toastDone } from "./toast.js";

/** Gives a button's work: to accept or revert one part of an outside change. */
export const settlePart =
  ({ id, digest }, verb, done, redraw) =>
  () =>
    attempt(async () => {
      toastDone(done, await post(`change/${verb}`, { kind: "drift", id, digest }));
      await redraw?.();
    });

/** What was dropped comes before what was reworded, and rules first. */
export function lossList(parts, redraw) {
  const urgency = ({ fate, isRule }) => (fate === "dropped" ? 2 : 0) + (isRule ? 1 : 0);
  const row = (part) => {
    const { id, fate, text, isRule, summary, diff } = part;
    const [back, done] =
      fate === "dropped"
        ? ["Put back", "Put the entry back."]
        : ["Restore the wording", "Restored the entry's wording."];
    return h(
      "li.loss",
      fate === "dropped" ? h("p.text", text) : diffView(diff),
      h("p.flag", isRule && tag("rule", "bad"), `${summary}.`),
      h(
        "div.tools",
        button(back, settlePart(part, "reject", done, redraw), { name: `revert ${id}` }),
        button("Let it go", settlePart(part, "approve", "Accepted that one loss.", redraw), {
          look: "quiet",
          name: `accept ${id}`,
        }),
      ),
    );
  };
  return pagedList(
    parts.toSorted((one, other) => urgency(other) - urgency(one)),
    row,
  );
}
