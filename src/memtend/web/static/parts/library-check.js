// The check of the whole library, and the buttons that tidy it.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { link } from "../place.js";
import { modelName, number } from "../words.js";
import { cardHead } from "./card.js";
import { findingRow, listSection, pairRow, skillLink, tidyingRow } from "./check-lists.js";
import { button, more } from "./controls.js";
import { note, tag, warnings } from "./notes.js";
import { refreshAll, region } from "./region.js";
import { tidier } from "./tidier.js";

const AT_FIRST = 10;
const MORE = 100;
const ABOUT =
  "A tidy proposes repairs, slimmings and retirements, and with a model also merges. " +
  "Nothing changes until you approve.";

export function libraryCheck() {
  const query = { limit: AT_FIRST, pairLimit: AT_FIRST };
  const starter = tidier(showModel);
  const byRules = button("Tidy by rules", () => starter.tidy({}), { look: "primary" });
  const byModel = button("Tidy with the model", () => starter.tidy({ withModel: true }));
  const sentTo = h("p.dim.small");
  const waiting = region(() => get("skills/tidyings", { limit: AT_FIRST }), drawWaiting);
  const checked = region(() => get("skills/check", query), draw);

  function showModel({ model, warnings: [cause] }) {
    byModel.disabled = !model;
    const none = cause ?? "No model is set. Name one as memtend.tidy_model in the settings.";
    fill(
      sentTo,
      model ? `Asking sends skills, without their credentials, to ${modelName(model)}.` : none,
    );
  }

  const showMore = (limit) => () => {
    query[limit] += MORE;
    return checked.refresh();
  };

  function draw({ findings, findingCount, fixableCount, pairs, pairCount, tally, ...page }) {
    const whose = (name) =>
      Object.hasOwn(tally, name)
        ? h("b", skillLink(name))
        : [h("b", name), tag("not in the library")];
    const mended = fixableCount ? `, of which tidy mends ${number(fixableCount)}` : "";
    return [
      warnings(page.warnings),
      listSection(
        `Findings: ${number(findingCount)}${mended}`,
        findings.map((finding) => findingRow(finding, whose(finding.skill))),
        more(findings.length, findingCount, showMore("limit"), "more findings"),
      ) || note("good", "The check finds no fault."),
      listSection(
        `Pairs that may do one job: ${number(pairCount)}`,
        pairs.map((pair) => pairRow(pair, starter)),
        more(pairs.length, pairCount, showMore("pairLimit"), "more pairs"),
        h("p.dim.small", "Likeness cannot decide: the closest texts are often siblings."),
      ),
    ];
  }

  byModel.disabled = true;
  const body = h(
    "div.card-body",
    cardHead("Check and tidy"),
    h("p", ABOUT),
    h("div.starts", byRules, byModel),
    sentTo,
    h("div.check", starter.node, waiting.node, checked.node),
  );
  return {
    node: h("article.card", body),
    refresh: refreshAll(waiting, checked, starter),
  };
}

const drawWaiting = ({ tidyings, total }) =>
  listSection(
    `Waiting in the inbox: ${number(total)}`,
    tidyings.map(tidyingRow),
    total > tidyings.length && h("p", h("a", { href: link("inbox") }, "See them all")),
  );
