// The history: one row for one decision, with what it did in words.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, moment, number, origin } from "../words.js";
import { button } from "./controls.js";
import { diffView } from "./diff.js";
import { facts, meta, tag, when } from "./notes.js";
import { region } from "./region.js";
import { attempt, undoDecisions } from "./toast.js";

const EVENTS_NAMED = 12;

/** Gives a function that draws decisions. A row that was opened stays so from one to the next. */
export function decisionList({ canUndo }) {
  const folds = new Map();

  function foldOf(event) {
    const ontoggle = () => fold.children.length === 1 && fold.append(detail(event));
    const fold = folds.get(event.id) ?? h("details", { ontoggle }, h("summary"));
    folds.set(event.id, fold);
    return fold;
  }

  function row(decision) {
    const { event, undo } = decision;
    const fold = foldOf(event);
    fill(fold.firstChild, heading(decision)).dataset.name = `open ${event.id}`;
    const reverse = () => attempt(() => undoDecisions([undo]));
    return h(
      "li",
      { tabindex: -1, "data-name": event.id },
      fold,
      canUndo && undo && button("Undo", reverse, { look: "quiet", name: `undo ${event.id}` }),
    );
  }

  return (decisions) => h("ol.rows.events", decisions.map(row));
}

function heading({ event, title, lines, isCut, isUndone }) {
  const about = meta(
    when(event.at),
    event.origin && `from the ${origin(event.origin)}`,
    event.by && `by ${event.by.user} (${event.by.surface})`,
    event.reason,
  );
  return [
    h("span", h("b", title), " ", event.edited && tag("edited"), isUndone && tag("undone", "warn")),
    about,
    h("span.brief", lines.map(said), isCut && h("span.said.dim", "and more")),
  ];
}

const said = ({ fate, text }) => h("span.said", h("span.dim", `${capital(fate)}: `), text);

function detail(event) {
  const code = (text) => text && h("code", text);
  const opened = region(
    () => get("decision", { event: event.id }),
    ({ decision: { lines, isCut }, events, diff }) => {
      const [named, others] = [events.slice(0, EVENTS_NAMED), events.length - EVENTS_NAMED];
      // The diff says it better.
      const rest = lines.filter(({ fate }) => !diff || (fate !== "added" && fate !== "removed"));
      return h(
        "div.stack",
        h("div", rest.map(said), isCut && h("span.said.dim", "and more")),
        diffView(diff),
        facts(
          ["Time", moment(new Date(event.at))],
          ["In the log", [code(named.join(" ")), others > 0 && ` and ${number(others)} more`]],
          ["Governor", event.governor !== "none" && event.governor],
          ["Commit", !event.manifest && code(event.after)],
        ),
      );
    },
  );
  opened.refresh();
  return opened.node;
}
