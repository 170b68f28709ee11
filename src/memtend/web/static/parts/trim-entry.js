// One entry of a trim proposal: its verdict, its seven fields, and the owner's choice.

import { h } from "../dom.js";
import { capital, entryName, number } from "../words.js";
import { markedPair } from "./diff.js";
import { facts, kindTags, note, tag } from "./notes.js";

const TONES = { KEEP: "plain", TRIM: "info", MOVE: "info", REMOVE: "bad" };

/** `choice()` gives null while it is left for later. Without `onChoice`, it can only be read. */
export function trimEntry(item, isSuggested, onChoice) {
  const name = entryName(item);
  const area = h("textarea", {
    rows: 3,
    "aria-label": `New text for ${name}`,
    hidden: true,
    oninput: onChoice,
  });
  area.value = item.replacement ?? item.current;
  const options = [
    item.verdict !== "KEEP" && ["apply", capital(item.verdict.toLowerCase())],
    ["keep", "Keep"],
    ["rewrite", "Rewrite"],
    item.verdict !== "REMOVE" && ["remove", "Remove"],
    ["", "Later"],
  ];
  const onchange = () => {
    area.hidden = chosen() !== "rewrite";
    onChoice();
  };
  const radio = ([value, label]) =>
    h(
      "label",
      h("input", { type: "radio", name, value, checked: !value, onchange }),
      h("span", label),
    );
  const group = h(
    "div.choices",
    { role: "radiogroup", "aria-label": name },
    options.filter(Boolean).map(radio),
  );
  const chosen = () => group.querySelector(":checked").value;

  const doubt = item.question
    ? "your call"
    : item.verdict !== "KEEP" && !isSuggested && "low confidence";
  const title = h(
    "h3",
    name,
    " ",
    tag(item.verdict, TONES[item.verdict]),
    kindTags(item.categories),
    doubt && tag(doubt),
  );
  return {
    node: h("li.trim-entry", h("header", title, onChoice && group), fields(item), area),
    choice: () =>
      chosen()
        ? { store: item.store, index: item.index, action: chosen(), text: area.value }
        : null,
    suggest() {
      if (isSuggested && !chosen()) group.querySelector("[value=apply]").checked = true;
    },
  };
}

function fields(item) {
  const [current, replacement] = item.replacement
    ? markedPair(item.current, item.replacement)
    : [item.current];
  const destination =
    item.verdict === "REMOVE"
      ? `None; the original survives in ${item.destination}`
      : item.destination;
  const moved =
    item.destinationText &&
    h("details", h("summary", "What is written there"), h("p.text", item.destinationText));
  return [
    item.categories.includes("secret") &&
      note("bad", "It holds a credential. Rotate it. Its removal cannot be undone."),
    facts(
      ["Current", h("p.text.quoted", current)],
      [
        "Replacement",
        replacement
          ? h("p.text.quoted", replacement)
          : item.verdict === "KEEP"
            ? "Unchanged"
            : "None",
      ],
      ["Why", item.why],
      ["Destination", [destination ?? "Stays where it is", moved]],
      ["Characters", `${number(item.before)} → ${number(item.after)}`],
      ["Risk", item.risk],
      ["Retrieval", item.retrieval],
      ["Leaves memory", item.dropped.join(", ")],
    ),
  ];
}
