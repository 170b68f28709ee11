import { h } from "../dom.js";
import { fileName, number } from "../words.js";

const NEARLY_FULL = 0.9;

/** A file against its ceiling. With `before`, what it would come down from. */
export function gauge(store, chars, ceiling, before = chars) {
  const width = (size) => ({ width: `${Math.min(100, (100 * size) / ceiling)}%` });
  const tone = chars > ceiling ? "bad" : chars >= NEARLY_FULL * ceiling ? "warn" : "plain";
  const from = before !== chars && `${number(before)} → `;
  const share = ` of ${number(ceiling)} (${Math.floor((100 * chars) / ceiling)}%)`;
  return h(
    `div.gauge.${tone}`,
    h("p", h("b", fileName(store)), h("span", from, h("b", number(chars)), share)),
    h(
      "div.track",
      { "aria-hidden": true },
      h("div.was", { style: width(before) }),
      h("div.is", { style: width(chars) }),
    ),
  );
}
