// Events of the ledger, each with what it changed.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, origin } from "../words.js";
import { button } from "./controls.js";
import { diffView } from "./diff.js";
import { facts, meta, tag, when } from "./notes.js";
import { region } from "./region.js";
import { attempt, undoEvents } from "./toast.js";

const VERBS = {
  approve: "Approved a write to",
  reject: "Rejected a write to",
  drop: "Dropped a repeated write to",
  write: "Wrote to",
  apply: "Trimmed",
  accept: "Accepted an outside change to",
  revert: "Reverted an outside change to",
  merge: "Merged a branch into",
  discard: "Discarded",
  "trim.reject": "Rejected",
  "trim.keep": "Kept",
  "trim.split": "Split",
  "tidy.approve": "Approved a tidying of",
  "tidy.reject": "Rejected a tidying of",
  "tidy.repoint": "Renamed a merged skill in",
  "skills.age": "Turned on ageing for",
  "skills.unage": "Turned off ageing for",
  sweep: "Swept",
  pin: "Pinned",
  unpin: "Unpinned",
  restore: "Restored",
  revive: "Revived",
  repair: "Recorded a break in the",
  undo: "Undid a change to",
};

/** With `undone`, the ids that no longer stand, each of the others can be undone. */
export const eventList = (events, undone) =>
  h(
    "ol.rows.events",
    events.map((event) => eventRow(event, undone)),
  );

function eventRow(event, undone) {
  const isUndone = undone?.includes(event.id);
  const verb = VERBS[event.action] ?? VERBS[event.action.split(".").at(-1)] ?? event.action;
  const about = meta(
    when(event.at),
    event.origin && `from the ${origin(event.origin)}`,
    event.by && `by ${event.by.user} (${event.by.surface})`,
    event.entries.length > 1 && count(event.entries.length, "entry"),
    event.reason,
  );
  const target = /^(MEMORY|USER)$/.test(event.target) ? `${event.target}.md` : event.target;
  const title = h(
    "span",
    `${verb} `,
    /^(corpus|curate)\./.test(event.action) && "the corpus's ",
    h("b", target),
    " ",
    event.edited && tag("edited"),
    isUndone && tag("undone", "warn"),
  );
  const ontoggle = () => details.children.length === 1 && details.append(detail(event));
  const details = h("details", { ontoggle }, h("summary", title, about));
  const canUndo = undone && !isUndone && event.action !== "log.repair";
  const undo = () => attempt(() => undoEvents([event.id]));
  return h(
    "li",
    details,
    canUndo && button("Undo", undo, { look: "quiet", name: `undo ${event.id}` }),
  );
}

function detail(event) {
  const code = (text) => text && h("code", text);
  const diff =
    event.manifest &&
    region(
      () => get("history/diff", { event: event.id }),
      (found) => diffView(found.diff),
    );
  diff?.refresh();
  return h(
    "div.stack",
    diff?.node,
    facts(
      ["Event", code(event.id)],
      ["Time", new Date(event.at).toLocaleString()],
      [event.action.startsWith("tidy.") ? "Tidying" : "Write", code(event.pending)],
      ["Reverses", code(event.undoes)],
      ["Governor", event.governor !== "none" && event.governor],
      ["Hash", code(event.hash)],
      ["Commit", !event.manifest && code(event.after)],
    ),
  );
}
