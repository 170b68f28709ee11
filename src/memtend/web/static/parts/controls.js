import { debounced, h, refill } from "../dom.js";
import { number } from "../words.js";
import { icon } from "./icons.js";

/** `key` is its shortcut. It takes no second press while its work is under way. */
export function button(label, work, { key, look = "plain", name = label } = {}) {
  const onclick = async () => {
    if (node.ariaDisabled) return;
    node.ariaDisabled = "true";
    await Promise.resolve(work()).finally(() => (node.ariaDisabled = null));
  };
  const props = { type: "button", onclick, "aria-keyshortcuts": key, "data-name": name };
  const node = h(`button.${look}`, props, label, key && h("kbd", { "aria-hidden": true }, key));
  return node;
}

export function searchBox(label, onChange) {
  const props = { type: "search", placeholder: label, "aria-label": label, maxlength: 1000 };
  const input = h("input", { ...props, oninput: debounced(onChange), "aria-keyshortcuts": "/" });
  return { node: h("div.search", icon("search"), input), words: () => input.value.trim() };
}

/** `options` are [value, label, count]. One whose count is 0 is left out, unless it is chosen. */
export function filters(options, chosen, choose, name = null) {
  const shown = options.filter(([value, , size]) => size !== 0 || value === chosen);
  const chip = ([value, label, size]) => {
    const props = {
      type: "button",
      "aria-pressed": value === chosen,
      "data-name": `filter ${value}`,
    };
    return h(
      "button",
      { ...props, onclick: () => choose(value) },
      label,
      size !== undefined && [" ", h("span", number(size))],
    );
  };
  return h(
    "div.filters",
    { role: "group", "aria-label": name ?? "Show only" },
    name && h("p", `${name}:`),
    shown.map(chip),
  );
}

export const PAGE_SIZE = 100;

export const more = (shown, total, work, name = "more") =>
  shown < total &&
  h("p.more", button(`Show more (${number(total - shown)} left)`, work, { look: "quiet", name }));

/** A list of what has already been loaded, drawn a page at a time. */
export function pagedList(items, drawItem) {
  const node = h("div");
  const draw = (shown) =>
    refill(
      node,
      h("ol.rows", items.slice(0, shown).map(drawItem)),
      more(shown, items.length, () => draw(shown + 5 * PAGE_SIZE)),
    );
  draw(PAGE_SIZE);
  return node;
}

/** A fieldset, so that it can be disabled as a whole and each button still keeps its own state. */
export const actions = (...content) => h("fieldset.actions", content);
