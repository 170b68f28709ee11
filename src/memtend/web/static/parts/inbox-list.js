// The list of all that waits, with one row for a group, and the ways to answer many at once.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { link } from "../place.js";
import { capital, count, fileName, number, origin } from "../words.js";
import { adviceTag } from "./advice.js";
import { button, filters, more, PAGE_SIZE } from "./controls.js";
import { empty, kindTags, label, meta, problem, when } from "./notes.js";
import { region } from "./region.js";
import { row } from "./split.js";
import { attempt, toastBulk, toastDone } from "./toast.js";

const KINDS = {
  memory: "Memory",
  skills: "Skills",
  tidy: "Tidying",
  trim: "Trim",
  drift: "Drift",
  curate: "Corpus",
  contradiction: "Contradictions",
};
export const placeOf = ({ kind, id }) => ({ kind, id });
export const hrefOf = (item) => link("inbox", placeOf(item));

export function inboxList(onListed) {
  const query = { kind: null, warning: null, limit: PAGE_SIZE };
  const list = region(load, draw, problem, onDrawn);
  // A listing may be older than an answer. For each answered row: the last listing that is.
  const hidden = new Map();
  let [asked, arrived] = [0, 0];
  let items = null;
  let filter = "";

  async function load() {
    const [turn, own] = [++asked, { ...query }];
    const page = await get("inbox", { ...own, folded: !own.warning });
    arrived = Math.max(arrived, turn);
    return { ...page, ...own, items: page.items.filter(isShown), listed: page.items.length };
  }

  const isShown = (item) => !(hidden.get(hrefOf(item)) >= arrived);

  function onDrawn(page, { isRedrawn }) {
    items = page?.items.filter(isShown) ?? [];
    const before = filter;
    filter = [page?.kind, page?.warning].join("");
    if (!isRedrawn) onListed({ isRefiltered: filter !== before });
  }

  function ask(change) {
    Object.assign(query, { limit: PAGE_SIZE }, change);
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
    const kinds = Object.entries(KINDS).map(([kind, name]) => [kind, name, page.kinds[kind] ?? 0]);
    const warned = Object.entries({ ...(page.warning && { [page.warning]: 0 }), ...page.warned })
      .filter(([kind, size]) => size > 1 || kind === page.warning)
      .map(([kind, size]) => [kind, label(kind), size]);
    return [
      filters([[null, "All", all], ...kinds], page.warning ? "" : page.kind, (kind) =>
        ask({ kind, warning: null }),
      ),
      warned.length > 0 &&
        filters(
          warned,
          page.warning,
          (kind) => ask({ kind: null, warning: kind === page.warning ? null : kind }),
          "Warnings",
        ),
      h("div.bulk", page.warning ? rejectWarned(page) : all > 1 && bulkAnswers(page)),
      h("ul", page.items.filter(isShown).map(itemRow)),
      more(page.listed, page.total, () => ask({ limit: query.limit + PAGE_SIZE })),
    ];
  }

  const rowOf = ({ kind, id }) => {
    const own = items.filter((item) => item.kind === kind);
    return own.find((item) => item.id === id) ?? own.find((item) => item.members.includes(id));
  };

  /** Take an item's row out until the server has listed again, unless the answer is refused. */
  function hide(item) {
    const href = hrefOf(rowOf(item) ?? item);
    hidden.set(href, Infinity);
    items = items.filter(isShown);
    // Drawing every row again would hold up the next item.
    list.alter(() =>
      list.node
        .querySelector(`[data-name="${CSS.escape(href)}"]`)
        ?.closest("li")
        .remove(),
    );
    return {
      confirm: () => hidden.set(href, asked),
      cancel: () => hidden.delete(href) && list.redraw(),
    };
  }

  return { node: list.node, refresh: list.refresh, items: () => items, rowOf, hide };
}

function bulkAnswers({ advised, clean, inapplicable }) {
  const tally = ["approve", "park", "reject"]
    .filter((advice) => advised[advice])
    .map((advice) => `${advice} ${number(advised[advice])}`);
  const bulkLink = (kind, words) => h("a", { href: hrefOf({ kind, id: "all" }) }, words);
  return [
    bulkLink("plan", tally.length ? `See the advice: ${tally.join(", ")}` : "See the advice"),
    clean > 1 && bulkLink("clean", `Read the ${clean} without a warning together`),
    inapplicable > 1 &&
      button(`Reject the ${inapplicable} that no longer apply`, () => attempt(rejectInapplicable), {
        look: "link",
      }),
  ];
}

function rejectWarned({ warning, total }) {
  const reject = async () => {
    const done = await post("changes/reject-warned", { warning });
    toastBulk(`Rejected ${count(done.decided.length, "write")}.`, done);
  };
  const words = `Reject the ${number(total)} with this warning`;
  return total > 0 && button(words, () => attempt(reject), { name: "reject warned" });
}

async function rejectInapplicable() {
  const events = [];
  for (const kind of ["memory", "skills", "tidy"]) {
    events.push(...(await post("changes/reject-inapplicable", { kind })).events);
  }
  toastDone(`Rejected ${count(events.length, "change")} that no longer applied.`, { events });
}

function itemRow(item) {
  const isMemory = item.kind === "memory" && item.origin;
  const size = new Set([item.id, ...item.repeats, ...item.members]).size;
  return row(
    hrefOf(item),
    h(
      "span.row-head",
      h("b", isMemory ? fileName(item.target) : item.target),
      meta(
        size > 1 && `×${size}`,
        item.origin && origin(item.origin),
        item.since && when(item.since),
      ),
    ),
    h(
      "span.row-text",
      item.advice !== "ask" && adviceTag(item),
      kindTags(item.warnings.map(({ kind }) => kind)),
      capital(item.summary),
    ),
  );
}
