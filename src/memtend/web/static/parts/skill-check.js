// What the check says of one skill, what depends on it, and the tidyings that touch it.

import { get } from "../api.js";
import { h } from "../dom.js";
import { capital } from "../words.js";
import { findingRow, listSection, pairRow, skillLink, tidyingRow } from "./check-lists.js";
import { button } from "./controls.js";
import { foldedList, warnings } from "./notes.js";
import { refreshAll, region } from "./region.js";
import { tidier } from "./tidier.js";

export function skillCheck(name) {
  const starter = tidier();
  const waiting = region(
    () => get("skills/tidyings", { name }),
    ({ tidyings }) => listSection("Waiting in the inbox", tidyings.map(tidyingRow)),
  );
  const checked = region(() => get("skill/check", { name }), draw);

  function draw({ findings, pairs, dependants, warnings: unread }) {
    const canTidy = findings.some(({ kind, fixable }) => fixable || kind === "too_long");
    return [
      listSection(
        "Findings",
        findings.map((finding) => findingRow(finding)),
        canTidy && button("Tidy this skill", () => starter.tidy({ name })),
      ),
      h(
        "section",
        h("h3", "What depends on it"),
        warnings(unread),
        foldedList(dependants.map(dependant)) || h("p.dim", "Nothing names it."),
      ),
      listSection(
        "May do the same job",
        pairs.map((pair) => pairRow(pair, starter, name)),
      ),
    ];
  }

  return {
    node: h("div.check", starter.node, waiting.node, checked.node),
    refresh: refreshAll(waiting, checked, starter),
  };
}

function dependant({ kind, name, words }) {
  if (kind === "skill") return ["The skill ", skillLink(name)];
  if (kind === "link") return ["A link in the skill ", skillLink(name)];
  return kind === "memory" ? words : capital(words);
}
