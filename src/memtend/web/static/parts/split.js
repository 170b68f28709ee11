// A list beside the chosen row's detail. On a phone, one or the other.

import { fill, h } from "../dom.js";
import { isNarrow, link } from "../place.js";
import { capital } from "../words.js";
import { icon } from "./icons.js";

export function split(page, ...listContent) {
  const body = h("div.detail-body");
  const back = h(
    "h1.back",
    h("a", { href: link(page), "aria-label": `Back to ${page}` }, icon("back"), capital(page)),
  );
  const detail = h("section.detail", { tabindex: 0, "aria-label": "Detail" }, back, body);
  const list = h("div.list", h("h1", capital(page)), listContent);
  const node = h("div.split", list, detail);
  const rows = () => [...list.querySelectorAll("a.row")];
  let chosen = null;

  function mark() {
    for (const row of rows()) row.ariaCurrent = row.dataset.name === chosen ? "true" : null;
  }

  function step(by) {
    const all = rows();
    const next = all[all.findIndex((row) => row.ariaCurrent) + by];
    if (next) location.replace(next.href);
  }

  return {
    node,
    mark,
    keys: { j: () => step(1), k: () => step(-1) },
    /** `href` is that of its row. With null, `content` is only a filler. */
    show(href, ...content) {
      const hadFocus =
        detail.contains(document.activeElement) || document.activeElement === document.body;
      chosen = href;
      node.classList.toggle("open", href !== null);
      fill(body, content);
      mark();
      detail.scrollTop = 0;
      list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
      if (href && (hadFocus || isNarrow())) detail.focus({ preventScroll: true });
    },
  };
}

export const row = (href, ...content) => h("li", h("a.row", { href, "data-name": href }, content));
