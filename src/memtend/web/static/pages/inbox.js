import { get, post } from "../api.js";
import { h } from "../dom.js";
import { branchCard } from "../parts/branch-card.js";
import { cleanCard } from "../parts/clean-card.js";
import { button, filters, more, PAGE_SIZE } from "../parts/controls.js";
import { driftCard } from "../parts/drift-card.js";
import { empty, kindTags, meta, problem, when } from "../parts/notes.js";
import { region } from "../parts/region.js";
import { row, split } from "../parts/split.js";
import { tidyCard } from "../parts/tidy-card.js";
import { attempt, toastDone } from "../parts/toast.js";
import { trimCard } from "../parts/trim-card.js";
import { trimOutcome } from "../parts/trim-outcome.js";
import { writeCard } from "../parts/write-card.js";
import { isNarrow, link, moveTo } from "../place.js";
import { capital, count, fileName, origin } from "../words.js";

const KINDS = {
  memory: "Memory",
  skills: "Skills",
  tidy: "Tidying",
  trim: "Trim",
  drift: "Drift",
  curate: "Corpus",
};
const CARDS = {
  memory: writeCard,
  skills: writeCard,
  tidy: tidyCard,
  drift: driftCard,
  curate: branchCard,
};
const CLEAN = { kind: "clean", id: "all" };
const placeOf = ({ kind, id }) => ({ kind, id });
const hrefOf = (item) => link("inbox", placeOf(item));

export function inboxPage() {
  const query = { kind: null, limit: PAGE_SIZE };
  const list = region(
    () => get("inbox", query).then((page) => ({ ...page, ...query })),
    draw,
    problem,
    onListed,
  );
  const view = split("inbox", list.node);
  let items = null;
  let wanted = null; // what the address names
  let open = null;
  let position = 0; // of the open item

  function ask(change) {
    Object.assign(query, change);
    return list.refresh();
  }

  function draw(page) {
    const all = Object.values(page.kinds).reduce((sum, size) => sum + size, 0);
    if (!all)
      return empty(
        "Nothing waits",
        "New writes appear here as the agent makes them, if the gate is on.",
        "check",
      );
    const kinds = Object.entries(KINDS).map(([kind, label]) => [kind, label, page.kinds[kind]]);
    return [
      filters([[null, "All", all], ...kinds], query.kind, (kind) =>
        ask({ kind, limit: PAGE_SIZE }),
      ),
      h(
        "div.bulk",
        page.clean > 1 &&
          h("a", { href: hrefOf(CLEAN) }, `Read the ${page.clean} without a warning together`),
        page.inapplicable > 1 &&
          button(
            `Reject the ${page.inapplicable} that no longer apply`,
            () => attempt(rejectInapplicable),
            { look: "link" },
          ),
      ),
      h("ul", page.items.map(itemRow)),
      more(page.items.length, page.total, () => ask({ limit: query.limit + PAGE_SIZE })),
    ];
  }

  function onListed(page) {
    items = page?.items ?? [];
    view.mark();
    if (!open) choose();
  }

  function choose() {
    if (!items) return;
    const named =
      wanted &&
      (items.find((item) => hrefOf(item) === hrefOf(wanted)) ?? {
        warnings: [],
        repeats: [],
        ...wanted,
      });
    const item = named ?? (isNarrow() ? null : items[0]);
    position = Math.max(0, items.indexOf(item));
    open = item && cardFor(item);
    view.show(item ? hrefOf(item) : null, open?.node);
    open?.refresh();
  }

  function cardFor(item) {
    const next = () => advance(item);
    if (item.kind === CLEAN.kind) return cleanCard(() => restart());
    if (item.kind === "trim") return trimCard((outcome) => showOutcome(item, outcome));
    return CARDS[item.kind](item, next);
  }

  /** To the next item at once: the list may take longer to be worked out again. */
  function advance(done) {
    const at = items.findIndex((item) => hrefOf(item) === hrefOf(done));
    items = items.filter((_, index) => index !== at);
    const next = items[at < 0 ? position : at] ?? items[0];
    wanted = next ? placeOf(next) : null;
    moveTo("inbox", wanted ?? {});
    choose();
  }

  function restart() {
    [wanted, open] = [null, null];
    moveTo("inbox");
    view.show(null);
  }

  function showOutcome(item, outcome) {
    const next = button("Next item", () => advance(item), { look: "primary" });
    open = { refresh() {} };
    view.show(
      hrefOf(item),
      h(
        "article.card",
        h("div.card-body", h("h2", "Trim proposal"), trimOutcome(outcome), h("div", next)),
      ),
    );
  }

  return {
    node: view.node,
    keys: view.keys,
    refresh: () => Promise.all([open?.refresh(), list.refresh()]),
    visit({ kind, id }) {
      wanted = id && (Object.hasOwn(KINDS, kind) || kind === CLEAN.kind) ? { kind, id } : null;
      choose();
    },
  };
}

function itemRow(item) {
  const isMemory = item.kind === "memory" && item.origin;
  return row(
    hrefOf(item),
    h(
      "span.row-head",
      h("b", isMemory ? fileName(item.target) : item.target),
      meta(
        item.repeats.length > 0 && `×${item.repeats.length + 1}`,
        item.origin && origin(item.origin),
        item.since && when(item.since),
      ),
    ),
    h("span.row-text", kindTags(item.warnings.map(({ kind }) => kind)), capital(item.summary)),
  );
}

async function rejectInapplicable() {
  const events = [];
  for (const kind of ["memory", "skills", "tidy"]) {
    events.push(...(await post("changes/reject-inapplicable", { kind })).events);
  }
  toastDone(`Rejected ${count(events.length, "change")} that no longer applied.`, { events });
}
