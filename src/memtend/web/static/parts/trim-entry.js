// One entry of a trim proposal, or the members of a merge: the fields, and the owner's choice.

import { fill, h } from "../dom.js";
import { capital, entryName, number } from "../words.js";
import { facts, kindTags, note, tag } from "./notes.js";
import { markWords } from "./word-diff.js";

const TONES = { KEEP: "plain", TRIM: "info", MOVE: "info", REMOVE: "bad" };

/** What is decided as one. A merge starts with the entry that takes its text. */
export const units = (items) =>
  [...Map.groupBy(items, (item) => item.group ?? entryName(item)).values()].map((unit) =>
    unit.sort((a, b) => !a.replacement - !b.replacement),
  );

/**
 * `choices()` is empty while it is left for later. `drafts` keeps the choice, by the entry's name.
 * Without `onChoice`, it can only be read.
 */
export function trimEntry(unit, { isSuggested, drafts = new Map(), onChoice } = {}) {
  const [item] = unit;
  const name = unit.map(entryName).join(" + ");
  const verdict = item.group ? "MERGE" : item.verdict;
  const draft = drafts.get(name) ?? { action: "", text: item.replacement ?? item.current };
  drafts.set(name, draft);
  const area = h("textarea", {
    rows: 3,
    "aria-label": `New text for ${name}`,
    hidden: draft.action !== "rewrite",
    oninput() {
      draft.text = area.value;
      onChoice();
    },
  });
  area.value = draft.text;
  const losses = h("div.losses", { "aria-live": "polite" });
  const options = [
    item.verdict !== "KEEP" && ["apply", capital(verdict.toLowerCase())],
    ["keep", "Keep"],
    !item.group && ["rewrite", "Rewrite"],
    !item.group && item.verdict !== "REMOVE" && ["remove", "Remove"],
    ["", "Later"],
  ];
  const onchange = ({ target }) => {
    draft.action = target.value;
    area.hidden = draft.action !== "rewrite";
    onChoice();
    area.scrollIntoView({ block: "nearest" });
  };
  const radio = ([value, label]) =>
    h(
      "label",
      h("input", { type: "radio", name, value, checked: value === draft.action, onchange }),
      h("span", label),
    );
  const group = h(
    "div.choices",
    { role: "radiogroup", "aria-label": name },
    options.filter(Boolean).map(radio),
  );

  const isDoubtful = doubts(item).length > 0;
  const title = h(
    "h3",
    name,
    " ",
    tag(verdict, TONES[item.verdict]),
    kindTags(unit.flatMap((member) => member.categories)),
    item.question && tag("your call"),
    isDoubtful && tag("doubtful", "warn"),
    item.verdict !== "KEEP" && !isSuggested && !isDoubtful && tag("low confidence"),
  );
  return {
    node: h("li.trim-entry", h("header", title, onChoice && group), area, losses, fields(unit)),
    choices: () =>
      draft.action ? unit.map(({ store, index }) => ({ store, index, ...draft })) : [],
    /** `rewrites` are the server's findings on the owner's own wordings. */
    showLosses(rewrites) {
      const own = rewrites.find((one) => entryName(one) === name);
      fill(losses, own && lossNote(own));
    },
    suggest() {
      if (!isSuggested || draft.action) return;
      draft.action = "apply";
      group.querySelector("[value=apply]").checked = true;
    },
  };
}

export const doubtWords = ({ text, why }) => (text ? `“${text}”: ${why}` : why);
const doubts = (item) => [...(item.check?.doubts ?? []).map(doubtWords), ...item.cautions];

export function lossNote({ dropped, check }) {
  const further = (check?.doubts ?? []).filter(({ text }) => !dropped.includes(text));
  const lines = [
    dropped.length > 0 && h("p", h("b", "Your text loses: "), dropped.join(", ")),
    ...further.map((doubt) => h("p", doubtWords(doubt))),
  ];
  return lines.some(Boolean) && note("warn", lines);
}

function fields(unit) {
  const [item] = unit;
  const doubted = (item.check?.doubts ?? []).map((doubt) => doubt.text).filter(Boolean);
  const old = unit.map((member) => member.current).join("\n");
  const oldTags = tagsOf(old, item.replacement ?? old, "del", doubted);
  const current = unit.map((member) => [
    item.group ? entryName(member) : "Current",
    quoted(member.current, oldTags.splice(0, member.current.length + 1)),
  ]);
  const replacement =
    item.replacement && quoted(item.replacement, tagsOf(item.replacement, old, "ins", doubted));
  const sum = (size) => number(unit.reduce((total, member) => total + member[size], 0));
  return [
    item.categories.includes("secret") &&
      note("bad", "It holds a credential. Rotate it. Its removal cannot be undone."),
    doubts(item).length > 0 &&
      note(
        "warn",
        h("b", "Not suggested. Read it closely before you take it."),
        doubts(item).map((doubt) => h("p", doubt)),
      ),
    facts(
      ...current,
      ["Replacement", replacement || (item.verdict === "KEEP" ? "Unchanged" : "None")],
      ...(item.pointer ? [["Pointer, one for its note", h("p.text", item.pointer)]] : []),
      ["Why", why(unit)],
      ["Destination", destination(item)],
      ["Characters", `${sum("before")} → ${sum("after")}`],
      ["Risk", item.risk],
      ["Retrieval", item.retrieval],
      ["Leaves memory", [...new Set(unit.flatMap((member) => member.dropped))].join(", ")],
    ),
  ];
}

/** The members' reasons, with the ending that they share said once. */
function why(unit) {
  const [shared] = unit.map((member) => member.why).sort((a, b) => a.length - b.length);
  const own = unit
    .filter((member) => member.why !== shared)
    .map((member) => `${entryName(member)}: ${member.why.replace(shared, "").trim()}`);
  return [shared, ...own].join(" ");
}

function destination(item) {
  if (item.group) return `One entry, in the place of ${item.destination}`;
  if (item.verdict === "REMOVE") return `None; the original survives in ${item.destination}`;
  return [
    item.destination ?? "Stays where it is",
    item.destinationText &&
      h("details", h("summary", "What is written there"), h("p.text", item.destinationText)),
  ];
}

/** For each character its tag: `changed` if `other` lacks it, and "mark" if it is doubted. */
function tagsOf(text, other, changed, doubted) {
  const [lines] = markWords(text.split("\n"), other.split("\n"));
  const pieces = lines.flatMap((line, at) => (at ? [{ text: "\n" }, ...line] : line));
  const tags = pieces.flatMap((piece) => Array(piece.text.length).fill(piece.isChanged && changed));
  for (const words of doubted) {
    const start = text.indexOf(words);
    if (start >= 0) tags.fill("mark", start, start + words.length);
  }
  return tags;
}

function quoted(text, tags) {
  const starts = [...tags.keys()].filter((at) => at === 0 || tags[at] !== tags[at - 1]);
  const runs = starts.map((start, at) => {
    const run = text.slice(start, starts[at + 1]);
    return run && tags[start] ? h(tags[start], run) : run;
  });
  return h("p.text.quoted", runs);
}
