// What an answer to a proposal did, and how its three checks went.

import { fill, h } from "../dom.js";
import { count, entryName, fileName, number } from "../words.js";
import { note, warnings } from "./notes.js";
import { doubtWords } from "./trim-entry.js";

/** The entries of each edit: several for a merge. */
const edited = (applied) => [...Map.groupBy(applied, (one) => one.group ?? one).values()];

export function outcomeWords({ applied, held, kept, rejected }) {
  const edits = edited(applied).length;
  const parts = [
    edits > 0 && `${count(edits, "edit")} applied`,
    kept.length > 0 && `${number(kept.length)} kept`,
    held.length > 0 && `${number(held.length)} held`,
    rejected && "the proposal rejected",
  ];
  return `Trim: ${parts.filter(Boolean).join(", ") || "nothing changed"}.`;
}

export const shortfalls = ({ totals }) =>
  Object.entries(totals)
    .filter(([, total]) => total.shortfall)
    .map(([store, { shortfall, staysCut }]) => {
      const cut = staysCut ? "The agent would still not be shown everything. " : "";
      return `${fileName(store)}: ${cut}${shortfall}`;
    });

/**
 * A place for what a trim or an answer to it found, which goes once that may no longer be so.
 * Give `follow` each reply of `GET trim` that was asked for after `show`.
 */
export function trimResult(onGone = null) {
  const node = h("div.stack");
  let described = null;
  return {
    node,
    show(...content) {
      described = null;
      fill(node, content);
    },
    follow({ state, proposal, open }) {
      const mark = JSON.stringify([state, proposal?.id, open]);
      described ??= mark;
      if (mark === described || !node.hasChildNodes()) return;
      fill(node);
      onGone?.();
    },
  };
}

export function trimOutcome(outcome) {
  const held = outcome.held.map((one) =>
    note("warn", h("b", `${entryName(one)} is held: `), `${one.reason}.`),
  );
  const doubted = edited(outcome.applied)
    .filter(([one]) => one.check?.doubts.length)
    .map((unit) =>
      note(
        "warn",
        h("b", `${unit.map(entryName).join(" + ")} was applied with doubts.`),
        unit[0].check.doubts.map((doubt) => h("p", doubtWords(doubt))),
      ),
    );
  return h(
    "div.stack.outcome",
    h("h3", outcomeWords(outcome)),
    outcome.events.length > 0 && checks(outcome),
    held,
    doubted,
    warnings(outcome.warnings),
    outcome.isForGood &&
      note("bad", "The credential is gone for good, so its entry cannot be undone. Rotate it."),
  );
}

function checks({ totals, applied, held, events, governor }) {
  const all = Object.entries(totals);
  const isOver = ([, size]) => size.actual > size.ceiling;
  const isTrimmed = ([store]) => applied.some((item) => item.store === store);
  const sizes = all.length > 2 ? all.filter((one) => isOver(one) || isTrimmed(one)) : all;
  const fits = !all.some(isOver);
  const hooks = { none: "No governor hook is set.", delivered: "The governor hook was told." };
  const check = (isWell, name, text) => note(isWell ? "good" : "warn", h("b", name), h("p", text));
  return h(
    "div.checks",
    check(
      fits,
      "Size",
      sizes.map(
        ([store, size]) =>
          `${fileName(store)} is ${number(size.actual)} of ${number(size.ceiling)}${size.unit ? ` ${size.unit}` : ""}. `,
      ),
    ),
    factsCheck(applied, held),
    check(
      governor in hooks,
      "Trail",
      `In the ledger as ${events.join(", ")}. ${hooks[governor] ?? `The governor hook ${governor}.`}`,
    ),
  );
}

function factsCheck(applied, held) {
  const losses = applied
    .filter(({ dropped }) => dropped.length > 0)
    .map((one) => h("p", `${entryName(one)} lost: ${one.dropped.join(", ")}`));
  const isDoubted = applied.some(({ check }) => check?.doubts.length);
  const isWell = !held.length && !losses.length && !isDoubted;
  return note(
    isWell ? "good" : "warn",
    h("b", "Facts"),
    isWell && h("p", "Every source and destination was checked again: all hold."),
    held.length > 0 && h("p", "Edits that failed their check are held."),
    losses,
    losses.length > 0 && h("p", "Recall still finds the old text."),
    isDoubted && h("p", "A new wording is in doubt: see below."),
  );
}
