import { h } from "../dom.js";
import { count, fileName, number } from "../words.js";
import { tag } from "./notes.js";

const NEARLY_FULL = 0.9;

/** A file against its ceiling. With `before`, what it would come down from. */
export const gauge = (store, chars, ceiling, before = chars, unit = "characters") =>
  bar(fileName(store), chars, ceiling, before, unit === "characters" ? "" : ` ${unit}`);

const isShared = ({ sharedBy }) => sharedBy.length > 1;
const capBar = (name, { used, cap, unit }) => bar(name, used, cap, used, ` ${unit}`);
const plain = (store, words) => h("div.gauge", h("p", h("b", fileName(store)), words));

/** A document against its own caps, in the agent's units, or else against its ceiling. */
export function gaugesOf({ store, chars, ceiling, gauges, isLoaded }, { isBrief = false } = {}) {
  const own = gauges.filter((one) => !isShared(one));
  if (!isLoaded) return plain(store, tag("not loaded", "bad"));
  if (own.length) return own.map((one, at) => capBar(at ? "" : fileName(store), one));
  if (gauges.length || (isBrief && chars < NEARLY_FULL * ceiling))
    return plain(store, h("span", count(chars, "character")));
  return gauge(store, chars, ceiling);
}

/** Each cap that several documents count against, once, the fullest first. */
export function sharedGauges(stores) {
  const shared = stores.flatMap(({ gauges }) => gauges.filter(isShared));
  shared.sort((one, other) => other.used - one.used);
  const distinct = new Map(shared.map((one) => [one.sharedBy.join(" + "), one]));
  return [...distinct].map(([names, one]) => h("div.size-card.shared", capBar(names, one)));
}

function bar(name, used, cap, before, unit) {
  const percent = (size) => (cap ? (100 * size) / cap : 100);
  const width = (size) => ({ width: `${Math.min(100, percent(size))}%` });
  const tone = used > cap ? "bad" : used >= NEARLY_FULL * cap ? "warn" : "plain";
  const from = before !== used && `${number(before)} → `;
  const share = ` of ${number(cap)}${unit} (${Math.floor(percent(used))}%)`;
  return h(
    `div.gauge.${tone}`,
    h("p", h("b", name), h("span", from, h("b", number(used)), share)),
    h(
      "div.track",
      { "aria-hidden": true },
      h("div.was", { style: width(before) }),
      h("div.is", { style: width(used) }),
    ),
  );
}
