// The agent's documents: how full each is, what of them it never sees, and their entries.

import { fill, h } from "../dom.js";
import { count, entryName, fileName, number } from "../words.js";
import { pagedList } from "./controls.js";
import { entryRow } from "./entry.js";
import { gaugesOf, sharedGauges } from "./gauge.js";
import { foldedList, kindTags, note, section, tag, warnings } from "./notes.js";
import { sizeChart } from "./size-chart.js";

const MOST_UNFOLDED = 2;
const MOST_SHARED = 3;
const isCut = ({ category }) => category === "unloaded";
const opened = new Set(); // so that a document stays open when the page is drawn again

export function drawDocuments([report, { sizes }]) {
  const { stores, fileFlags } = report;
  const chart = ({ store, chars, ceiling }) => sizeChart(sizes[store] ?? [], chars, ceiling);
  const card = (one) => h("div.size-card", gaugesOf(one), chart(one));
  const isFolded = stores.length > MOST_UNFOLDED;
  const none = !stores.length && h("p.dim", "The agent has no memory or instructions here yet.");
  return [
    h(
      "div.stack.wide",
      warnings(report.warnings),
      unseen(report),
      !isFolded && h("div.sizes", stores.map(card)),
      sharedGauges(stores).slice(0, MOST_SHARED),
    ),
    h(
      "div.column",
      none,
      isFolded
        ? section("Files", h("div.documents", pagedList(byNeed(stores), foldedDocument(chart))))
        : stores.map((one) => section(fileName(one.store), entries(one))),
      wholeFiles(fileFlags.filter((flag) => !isCut(flag))),
    ),
  ];
}

/** First those that are cut, then those with flags, then the fullest. */
function byNeed(stores) {
  const need = ({ entries, gauges, isLoaded }) => {
    const flags = entries.flatMap((entry) => entry.flags);
    const fullness = Math.max(0, ...gauges.map(({ used, cap }) => Math.min(1, used / cap) || 0));
    return (!isLoaded || flags.some(isCut) ? 4 : flags.length ? 2 : 0) + fullness;
  };
  const needs = new Map(stores.map((one) => [one, need(one)]));
  return stores.toSorted((one, other) => needs.get(other) - needs.get(one));
}

/** The files that never load, and the entries that are cut. Rules come first. */
function unseen({ stores, fileFlags }) {
  const ofEntries = stores.flatMap((one) => one.entries.flatMap(({ flags }) => flags));
  const cut = [...fileFlags, ...ofEntries].filter(isCut);
  if (!cut.length) return null;
  const rules = cut.filter((flag) => flag.isLostRule);
  const line = (flag) => [
    flag.isLostRule && tag("rule", "bad"),
    h("b", flag.index ? entryName(flag) : flag.store),
    " ",
    flag.index ? flag.quote || flag.reason : flag.reason,
  ];
  return note(
    rules.length ? "bad" : "warn",
    h("b", "What the agent never sees"),
    foldedList([...rules, ...cut.filter((flag) => !flag.isLostRule)].map(line)),
  );
}

function wholeFiles(flags) {
  const row = ({ store, category, reason }) =>
    h("li", h("b", store), h("p.flag", kindTags([category]), reason));
  return flags.length > 0 && section("Notes and links", pagedList(flags, row));
}

function entries({ store, entries: all }) {
  if (!all.length) return h("p.dim", "No entries yet.");
  const props = { tabindex: -1, "data-name": store };
  return h(
    "ol.rows",
    props,
    all.map((entry) => entryRow(store, entry)),
  );
}

/** Its entries are drawn only once it is opened. */
const foldedDocument = (chart) => (one) => {
  const flags = one.entries.flatMap((entry) => entry.flags);
  const cut = flags.filter(isCut).length;
  const body = h("div.stack");
  const draw = () => body.firstChild || fill(body, one.gauges.length > 0 && chart(one), entries(one));
  const ontoggle = () => (node.open ? (opened.add(one.store), draw()) : opened.delete(one.store));
  const summary = h(
    "summary",
    { "data-name": `file ${one.store}` },
    gaugesOf(one, { isBrief: true }),
    h(
      "span.dim.small",
      cut > 0 && tag(`${number(cut)} unloaded`, "bad"),
      flags.length > cut && tag(count(flags.length - cut, "flag"), "warn"),
      count(one.entries.length, "entry"),
    ),
  );
  const node = h("details", { open: opened.has(one.store), ontoggle }, summary, body);
  if (node.open) draw();
  return h("li", node);
};
