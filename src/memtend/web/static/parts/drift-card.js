// A change that went around memtend.

import { get } from "../api.js";
import { h } from "../dom.js";
import { adviceLine } from "./advice.js";
import { answering } from "./answers.js";
import { card, cardHead, effect, nullIfGone } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { lossList, settlePart } from "./losses.js";
import { meta, when } from "./notes.js";

export function driftCard({ kind, id }, flow) {
  function draw(shown, decide, redraw) {
    const { change, digest, parts = [] } = shown;
    const answer = answering(shown, decide);
    const settle = (verb, done) => () => answer(verb, `${done} the outside change to ${id}.`);
    const all = parts.length ? " all" : "";
    return [
      cardHead(`Outside change to ${id}`, meta(["noticed ", when(change.since)])),
      adviceLine(change),
      h("p.text", change.summary),
      changes(shown, redraw),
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

/** The entries that a file lost are not all of its change, so its diff follows them. */
function changes({ diff, parts = [] }, redraw) {
  if (!parts.length) return diffView(diff);
  if (parts[0].fate) return [lossList(parts, redraw), h("h3", "The whole change"), diffView(diff)];
  return h(
    "ol.rows",
    parts.map((part) => partRow(part, redraw)),
  );
}

/** One entry's change, among several to a file. */
function partRow(part, redraw) {
  const settle = (verb, done) =>
    settlePart(part, verb, `${done} the outside change to one entry.`, redraw);
  return h(
    "li.stack",
    diffView(part.diff),
    h(
      "div.tools",
      button("Accept this", settle("approve", "Accepted"), { name: `accept ${part.id}` }),
      button("Revert this", settle("reject", "Reverted"), { name: `revert ${part.id}` }),
    ),
  );
}
