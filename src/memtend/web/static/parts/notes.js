// Small things that tell the reader how matters stand.

import { h } from "../dom.js";
import { isNarrow } from "../place.js";
import { age, capital, moment, number } from "../words.js";
import { icon } from "./icons.js";

const URGENT = new Set(["secret", "threat", "dangerous_command", "trial_failed", "drops_rule"]);
export const isUrgent = ({ kind }) => URGENT.has(kind);
export const toneOf = (kind) => (URGENT.has(kind) || kind === "unloaded" ? "bad" : "warn");
export const label = (kind) => kind.replaceAll("_", " ");

export const tag = (text, tone = "plain") => h(`span.tag.${tone}`, text);
export const kindTags = (kinds) =>
  [...new Set(kinds)].map((kind) => tag(label(kind), toneOf(kind)));

export const note = (tone, ...content) =>
  h(`div.note.${tone}`, icon(tone === "good" ? "check" : "warning"), h("div", content));

export const warnings = (texts) => texts.map((text) => note("warn", text));

export const cautions = (found) =>
  found.map(({ kind, message }) =>
    note(toneOf(kind), h("b", `${capital(label(kind))}. `), message),
  );

export function problem(error) {
  const ways = (error.suggestions ?? []).map((way) => h("p", way));
  return h("div", { role: "alert" }, note("bad", h("b", error.message), ways));
}

export const empty = (title, text, picture) =>
  h("div.empty", picture && icon(picture), h("p", h("b", title)), h("p", text));

export function when(time) {
  const date = new Date(time);
  return h("time", { title: Number.isNaN(+date) ? null : moment(date) }, age(time));
}

export const meta = (...parts) =>
  h(
    "span.meta",
    parts.filter(Boolean).map((part) => h("span", part)),
  );

/** Rows of [name, value]. One without a value is left out. */
export const facts = (...rows) =>
  h(
    "dl.facts",
    rows.filter((row) => row?.[1]).map(([name, value]) => [h("dt", name), h("dd", value)]),
  );

/** A list that may be long. All but its first items are folded. */
export function foldedList(items) {
  const atFirst = isNarrow() ? 2 : 5;
  const list = (some) =>
    h(
      "ul.points",
      some.map((item) => h("li.text", item)),
    );
  if (items.length <= atFirst + 1) return items.length > 0 && list(items);
  const rest = items.slice(atFirst);
  return [
    list(items.slice(0, atFirst)),
    h("details", h("summary", `${number(rest.length)} more`), list(rest)),
  ];
}

export const section = (title, ...content) => h("section", h("h2", title), content);
