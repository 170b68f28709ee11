import { get } from "../api.js";
import { h } from "../dom.js";
import { more, PAGE_SIZE } from "../parts/controls.js";
import { decisionList } from "../parts/decisions.js";
import { empty, note } from "../parts/notes.js";
import { region } from "../parts/region.js";
import { count } from "../words.js";

export function historyPage() {
  const drawList = decisionList({ canUndo: true });
  let limit = PAGE_SIZE;
  const ledger = region(() => get("decisions", { limit }), draw);

  function draw({ decisions, total, broken }) {
    if (!total && !broken)
      return empty(
        "No changes yet",
        "Each decision is recorded here, and can be undone.",
        "history",
      );
    const showMore = () => {
      limit += PAGE_SIZE;
      return ledger.refresh();
    };
    return h(
      "div.stack",
      broken
        ? note("bad", h("b", broken))
        : note(
            "good",
            h("b", "The chain holds. "),
            `${count(total, "decision")}; nothing in the ledger was edited, removed or moved.`,
          ),
      drawList(decisions),
      more(decisions.length, total, showMore),
    );
  }

  return { node: h("div.page.slim", h("h1", "History"), ledger.node), refresh: ledger.refresh };
}
