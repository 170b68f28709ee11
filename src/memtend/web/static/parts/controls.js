import { debounced, h } from "../dom.js";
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

/** `options` are [value, label, count]. An empty one is left out, unless it is chosen. */
export function filters(options, chosen, choose) {
  const shown = options.filter(([value, , size]) => size || value === chosen);
  const chip = ([value, label, size = 0]) => {
    const props = {
      type: "button",
      "aria-pressed": value === chosen,
      "data-name": `filter ${value}`,
    };
    return h(
      "button",
      { ...props, onclick: () => choose(value) },
      label,
      " ",
      h("span", number(size)),
    );
  };
  return h("div.filters", { role: "group", "aria-label": "Show only" }, shown.map(chip));
}

export const PAGE_SIZE = 100;

export const more = (shown, total, work, name = "more") =>
  shown < total &&
  h(
    "p.more",
    button(`Show more (${number(total - shown)} left)`, work, { look: "quiet", name }),
  );

/** A fieldset, so that it can be disabled as a whole and each button still keeps its own state. */
export const actions = (...content) => h("fieldset.actions", content);
