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
import { count, fileName, modelName } from "../words.js";

const POLL_MS = 2000;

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
      fileName(store),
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
  const [working, sentTo] = [h("div", { role: "status" }), h("p.dim.small")];
  let card = null;
  let latest = 0;
  let isAsking = false;
  let poll = null;

  function showWorking(isWorking) {
    if (isWorking === working.hasChildNodes()) return;
    fill(working, isWorking && note("info", "A trim is at work. A model can take a few minutes."));
  }

  const propose = (force, withModel) => () =>
    attempt(async () => {
      fill(result);
      showWorking((isAsking = withModel));
      const proposal = await post("trim/propose", { force, withModel }).finally(() =>
        showWorking((isAsking = false)),
      );
      const { skipped, entries } = proposal;
      const isIdle = entries.every((item) => item.verdict === "KEEP" && !item.question);
      card = null;
      fill(
        result,
        // A card shows the saved warnings, but not that the model could not be opened.
        withModel && (isIdle || !proposal.model) && warnings(proposal.warnings),
        skipped
          ? note("warn", `${skipped} `, button("Propose all the same", propose(true, withModel)))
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
    const found = await get("trim").catch((error) => ({ error }));
    const { proposal, open, model, isTrimming, error } = found;
    fill(jump, proposal ? `A trim proposal waits: ${count(open.length, "entry")}` : "Go to trim");
    if (turn !== latest) return null;
    if (error) return card || fill(place, problem(error));
    fill(sentTo, `Asking the model sends memory, without its credentials, to ${modelName(model)}.`);
    showWorking(isAsking || isTrimming);
    // No event tells of the end of a trim that proposes nothing.
    clearTimeout(poll);
    if (isTrimming) poll = setTimeout(() => node.isConnected && refresh(), POLL_MS);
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
    h(
      "header.section-head",
      h("h2", "Trim"),
      h(
        "div.trim-starts",
        button("Propose a trim", propose(false, false)),
        button("Ask the model", propose(false, true)),
      ),
    ),
    sentTo,
    working,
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
