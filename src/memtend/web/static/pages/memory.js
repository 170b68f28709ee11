import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { button, searchBox } from "../parts/controls.js";
import { diffView } from "../parts/diff.js";
import { gauge } from "../parts/gauge.js";
import { kindTags, meta, note, problem, section, tag, warnings, when } from "../parts/notes.js";
import { refreshAll, region } from "../parts/region.js";
import { sizeChart } from "../parts/size-chart.js";
import { attempt } from "../parts/toast.js";
import { trimCard } from "../parts/trim-card.js";
import { trimOutcome } from "../parts/trim-outcome.js";
import { link } from "../place.js";
import { count } from "../words.js";

export function memoryPage() {
  const files = region(() => Promise.all([get("memory"), get("memory/sizes")]), drawFiles);
  const drift = region(
    () => get("drift"),
    drawDrift,
    () => null,
  );
  const [trim, recall] = [trimSection(), recallSection()];
  const head = h("header.section-head", h("h1", "Memory"), trim.jump);
  const node = h(
    "div.page",
    head,
    h("div.memory", files.node, h("div.column.aside", recall.node, drift.node)),
    trim.node,
  );
  return { node, refresh: refreshAll(files, drift, trim, recall) };
}

function drawFiles([report, { sizes }]) {
  const size = ({ store, chars, ceiling }) =>
    h("div.size-card", gauge(store, chars, ceiling), sizeChart(sizes[store], chars, ceiling));
  const file = ({ store, entries }) =>
    section(
      `${store}.md`,
      entries.length ? h("ol.rows", entries.map(entryRow)) : h("p.dim", "No entries yet."),
    );
  return [
    h("div.stack.wide", warnings(report.warnings), h("div.sizes", report.stores.map(size))),
    h("div.column", report.stores.map(file)),
  ];
}

function entryRow({ index, text, chars, pinned, flags }) {
  const reasons = flags.map((flag) => h("p.flag", kindTags([flag.category]), flag.reason));
  const size = h("span.dim.small", { title: count(chars, "character") }, chars);
  return h(
    "li.entry",
    h("span.dim.small", `§${index}`),
    h("div", h("p.text", text), pinned && tag("pinned", "info"), reasons),
    size,
  );
}

function drawDrift({ drift }) {
  const one = ({ id, summary, diff, since }) =>
    h(
      "li.stack",
      h(
        "header.card-head",
        h("b", summary),
        meta(when(since)),
        h("a", { href: link("inbox", { kind: "drift", id }) }, "Accept or revert"),
      ),
      diffView(diff),
    );
  const shown = drift.slice(0, 5);
  const rest =
    drift.length > shown.length &&
    h("p", h("a", { href: link("inbox") }, `${drift.length - shown.length} more are in the inbox`));
  return section(
    "Drift",
    drift.length
      ? [h("ul.rows", shown.map(one)), rest]
      : h("p.dim", "Nothing has changed outside memtend."),
  );
}

function recallSection() {
  const box = searchBox("Search what has left memory", () => hits.refresh());
  const hit = ({ text, source, removedAt }) =>
    h("li", h("p.text", text), meta(source, removedAt && ["left ", when(removedAt)]));
  const hits = region(
    async () => (box.words() ? (await get("recall", { query: box.words() })).hits : null),
    (found) =>
      found &&
      (found.length
        ? h("ol.rows", found.map(hit))
        : h("p.dim", "Nothing that left memory matches.")),
  );
  return { node: section("Recall", box.node, hits.node), refresh: hits.refresh };
}

function trimSection() {
  const [result, place] = [h("div.stack"), h("div")];
  let card = null;
  let latest = 0;

  const propose = (force) => () =>
    attempt(async () => {
      const { skipped, entries } = await post("trim/propose", { force });
      const isIdle = entries.every((item) => item.verdict === "KEEP" && !item.question);
      card = null;
      fill(
        result,
        skipped
          ? note("warn", `${skipped} `, button("Propose all the same", propose(true)))
          : isIdle && note("good", "Every entry is worth keeping."),
      );
    });

  function onDone(outcome) {
    card = null;
    fill(result, trimOutcome(outcome));
    fill(place);
    node.scrollIntoView();
  }

  async function refresh() {
    const turn = ++latest;
    const { proposal, open, error } = await get("trim").catch((error) => ({ error }));
    fill(jump, proposal ? `A trim proposal waits: ${count(open.length, "entry")}` : "Go to trim");
    if (turn !== latest) return null;
    if (error) return card || fill(place, problem(error));
    if (!proposal) {
      card = null;
      return fill(
        place,
        h(
          "p.dim",
          "No proposal waits. A trim gives each entry a verdict, and changes nothing until you choose.",
        ),
      );
    }
    if (!card) fill(place, (card = trimCard(onDone)).node);
    return card.refresh();
  }

  const node = h(
    "section.trim",
    { tabindex: -1 },
    h("header.section-head", h("h2", "Trim"), button("Propose a trim", propose(false))),
    result,
    place,
  );
  const jump = button(
    "Go to trim",
    () => (node.focus({ preventScroll: true }), node.scrollIntoView()),
    { look: "link" },
  );
  return { node, jump, refresh };
}
