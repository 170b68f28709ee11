// Two records of the corpus that contradict each other.

import { get } from "../api.js";
import { h } from "../dom.js";
import { link } from "../place.js";
import { adviceLine } from "./advice.js";
import { answering } from "./answers.js";
import { card, cardHead, effect, nullIfGone } from "./card.js";
import { actions, button } from "./controls.js";
import { meta, when } from "./notes.js";

// The diff gives each record as this line, and then its title and text, each line behind a sign.
const RECORD = /^@@ \w+: (.*), written ([^,]*)/;

export function contradictionCard({ kind, id }, flow) {
  function draw(shown, decide) {
    const [newer, older] = records(shown.diff);
    const answer = answering(shown, decide);
    const archive = ({ path }) => answer("approve", `Archived ${path}.`, { replacing: path });
    return [
      cardHead("Two records contradict each other", meta(when(shown.change.since))),
      adviceLine(shown.change),
      h("div.fold", recordView("Newer", newer), recordView("Older", older)),
      actions(
        button("Keep the newer", () => archive(older), { key: "a" }),
        button("Keep the older", () => archive(newer), { key: "o" }),
        button("Both are true", () => answer("reject", "Kept both records."), { key: "r" }),
        effect("The one that you do not keep is archived. You can undo it."),
      ),
    ];
  }

  const load = () => get("change", { kind, id }).catch(nullIfGone);
  return card({ id, load, digest: (shown) => shown.digest, draw }, flow);
}

function records(diff) {
  const found = [];
  for (const line of diff.split("\n")) {
    const [, path, written] = RECORD.exec(line) ?? [];
    if (path) found.push({ path, written, lines: [] });
    else found.at(-1).lines.push(line.slice(1));
  }
  return found;
}

const recordView = (heading, { path, written, lines: [title, ...text] }) =>
  h(
    "div",
    h("h3", heading),
    h("div.record.leaving", h("b", title), h("p.text", text.join("\n"))),
    meta(h("a", { href: link("corpus", { path }) }, path), ["written ", when(written)]),
  );
