import { get } from "../api.js";
import { h } from "../dom.js";
import { branchCard } from "../parts/branch-card.js";
import { cleanCard } from "../parts/clean-card.js";
import { contradictionCard } from "../parts/contradiction-card.js";
import { button } from "../parts/controls.js";
import { driftCard } from "../parts/drift-card.js";
import { hrefOf, inboxList, placeOf } from "../parts/inbox-list.js";
import { planCard } from "../parts/plan-card.js";
import { split } from "../parts/split.js";
import { tidyCard } from "../parts/tidy-card.js";
import { trimCard } from "../parts/trim-card.js";
import { trimOutcome, trimResult } from "../parts/trim-outcome.js";
import { writeCard } from "../parts/write-card.js";
import { isNarrow, moveTo } from "../place.js";

const CARDS = {
  memory: writeCard,
  skills: writeCard,
  tidy: tidyCard,
  trim: trimCard,
  drift: driftCard,
  curate: branchCard,
  contradiction: contradictionCard,
  clean: cleanCard,
  plan: planCard,
};
const READ_AHEAD = 2;
const isWrite = ({ kind }) => CARDS[kind] === writeCard;
const isShared = ({ kind }) => kind === "collision" || kind === "waits";
const isBulk = ({ kind }) => kind === "clean" || kind === "plan";

export function inboxPage() {
  const list = inboxList(onListed);
  const view = split("inbox", list.node);
  let wanted = null; // what the address names
  let open = null; // {item, node, refresh}
  let position = 0; // of the open item
  let last = null; // {item, events} of the last decision
  let ahead = new Map(); // the diffs of the writes that come next, by their address

  function onListed({ isRefiltered }) {
    view.mark();
    if (isRefiltered && open && !isBulk(open.item) && !list.rowOf(open.item)) go(null);
    else if (!open) choose();
    else readAhead({ afresh: true });
  }

  function go(item, start = {}) {
    wanted = item && placeOf(item);
    moveTo("inbox", wanted ?? {});
    choose(start);
  }

  function choose(start = {}) {
    if (!list.items()) return;
    const item = wanted ?? (isNarrow() ? null : list.items()[0]);
    show(item ? cardFor(item, start) : null);
    if (!start.first) open?.refresh();
  }

  function show(card) {
    open = card;
    const row = card && list.rowOf(card.item);
    position = Math.max(0, list.items().indexOf(row));
    view.show(card && hrefOf(row ?? card.item), card?.node);
    readAhead();
  }

  /** So that the next item need not wait for the server, which then has the whole list to check. */
  function readAhead({ afresh = false } = {}) {
    const items = open ? list.items() : [];
    const next = items.slice(position + 1, position + 1 + READ_AHEAD).filter(isWrite);
    const known = ahead;
    ahead = new Map(next.map((item) => [hrefOf(item), known.get(hrefOf(item)) ?? {}]));
    for (const item of next.filter((item) => afresh || !known.has(hrefOf(item)))) {
      const slot = ahead.get(hrefOf(item));
      get("change/as-listed", placeOf(item)).then(
        (shown) => (slot.shown = shown),
        () => (slot.shown = null),
      );
    }
  }

  function cardFor(item, start) {
    const isOpen = () => open === card && view.node.isConnected;
    let hiding = null;
    const flow = {
      ...start,
      onSent() {
        const next = isWrite(item) && after(item);
        if (next && ahead.get(hrefOf(next))?.shown) hiding = advance(item);
      },
      onRefused() {
        if (!hiding) return;
        hiding.cancel();
        hiding = null;
        if (!view.node.isConnected) return;
        wanted = placeOf(item);
        moveTo("inbox", wanted);
        show(card);
      },
      onDone(result) {
        last = { item, events: result.events };
        if (isOpen() && isBulk(item)) restart();
        else if (isOpen() && result.outcome) showOutcome(item, result.outcome);
        else if (isOpen()) hiding = advance(item);
        hiding?.confirm();
      },
    };
    const card = { item, ...CARDS[item.kind](item, flow) };
    return card;
  }

  function after(item) {
    const row = list.rowOf(item);
    const rest = list.items().filter((other) => other !== row);
    return rest[row ? list.items().indexOf(row) : position] ?? rest[0] ?? null;
  }

  /** To the next item at once: the list may take longer to be worked out again. */
  function advance(done) {
    const next = after(done);
    const first = next && ahead.get(hrefOf(next))?.shown;
    const isTouched = next?.target === list.rowOf(done)?.target && next?.warnings.some(isShared);
    const hiding = list.hide(done);
    go(next, first ? { first, isTouched } : {});
    return hiding;
  }

  function restart() {
    [wanted, open] = [null, null];
    moveTo("inbox");
    view.show(null);
  }

  function showOutcome(item, outcome) {
    const result = trimResult(() => open?.node === node && go(null));
    result.show(trimOutcome(outcome));
    const next = button("Next item", () => go(after(item)), { key: "n", look: "primary" });
    const body = h("div.card-body", h("h2", "Trim proposal"), result.node, h("div", next));
    const node = h("article.card", body);
    show({ item, node, refresh: () => get("trim").then(result.follow, () => {}) });
  }

  return {
    node: view.node,
    keys: view.keys,
    refresh: () => Promise.all([open?.refresh(), list.refresh()]),
    visit({ kind, id }) {
      wanted = id && Object.hasOwn(CARDS, kind) ? { kind, id } : null;
      choose();
    },
    /** Or the next key would decide another item than the one that has just come back. */
    onUndone(events) {
      if (last?.events.some((event) => events.has(event))) go(last.item);
    },
  };
}
