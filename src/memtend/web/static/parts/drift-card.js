// A change that went around memtend.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { adviceLine } from "./advice.js";
import { answering } from "./answers.js";
import { card, cardHead, effect, nullIfGone } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { meta, when } from "./notes.js";
import { attempt, toastDone } from "./toast.js";

export function driftCard({ kind, id }, flow) {
  function draw(shown, decide, redraw) {
    const { change, diff, digest, parts = [] } = shown;
    const answer = answering(shown, decide);
    const settle = (verb, done) => () => answer(verb, `${done} the outside change to ${id}.`);
    const all = parts.length ? " all" : "";
    return [
      cardHead(`Outside change to ${id}`, meta(["noticed ", when(change.since)])),
      adviceLine(change),
      h("p.text", change.summary),
      parts.length
        ? h(
            "ol.rows",
            parts.map((part) => partRow(part, redraw)),
          )
        : diffView(diff),
      digest &&
        actions(
          button(`Accept${all}`, settle("approve", "Accepted"), { key: "a", look: "primary" }),
          button(`Revert${all}`, settle("reject", "Reverted"), { key: "r" }),
          effect("This is already live. Reverting puts back what was there before."),
        ),
    ];
  }

  const load = () => get("change", { kind, id }).catch(nullIfGone);
  return card({ id, load, digest: (drift) => drift.digest, draw }, flow);
}

/** One entry's change, among several to a file. */
function partRow({ id, diff, digest }, redraw) {
  const settle = (verb, done) => () =>
    attempt(async () => {
      const result = await post(`change/${verb}`, { kind: "drift", id, digest });
      toastDone(`${done} the outside change to one entry.`, result);
      await redraw();
    });
  return h(
    "li.stack",
    diffView(diff),
    h(
      "div.tools",
      button("Accept this", settle("approve", "Accepted"), { name: `accept ${id}` }),
      button("Revert this", settle("reject", "Reverted"), { name: `revert ${id}` }),
    ),
  );
}
