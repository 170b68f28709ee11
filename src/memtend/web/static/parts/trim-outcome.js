// What an answer to a proposal did, and how its three checks went.

import { h } from "../dom.js";
import { count, entryName, number } from "../words.js";
import { note, warnings } from "./notes.js";

export function outcomeWords({ applied, held, kept, rejected }) {
  const parts = [
    applied.length > 0 && `${count(applied.length, "edit")} applied`,
    kept.length > 0 && `${number(kept.length)} kept`,
    held.length > 0 && `${number(held.length)} held`,
    rejected && "the proposal rejected",
  ];
  return `Trim: ${parts.filter(Boolean).join(", ") || "nothing changed"}.`;
}

export function trimOutcome(outcome) {
  const held = outcome.held.map((one) =>
    note("warn", h("b", `${entryName(one)} is held: `), `${one.reason}.`),
  );
  return h(
    "div.stack.outcome",
    h("h3", outcomeWords(outcome)),
    outcome.events.length > 0 && checks(outcome),
    held,
    warnings(outcome.warnings),
    outcome.isForGood &&
      note("bad", "The credential is gone for good, so its entry cannot be undone. Rotate it."),
  );
}

function checks({ totals, held, events, governor }) {
  const sizes = Object.entries(totals);
  const fits = sizes.every(([, size]) => size.actual <= size.ceiling);
  const hooks = { none: "No governor hook is set.", delivered: "The governor hook was told." };
  const check = (isWell, name, text) => note(isWell ? "good" : "warn", h("b", name), h("p", text));
  return h(
    "div.checks",
    check(
      fits,
      "Size",
      sizes.map(
        ([store, size]) => `${store}.md is ${number(size.actual)} of ${number(size.ceiling)}. `,
      ),
    ),
    check(
      !held.length,
      "Facts",
      `Every source and destination was checked again: ${held.length ? "those that failed are held" : "all hold"}.`,
    ),
    check(
      governor in hooks,
      "Trail",
      `In the ledger as ${events.join(", ")}. ${hooks[governor] ?? `The governor hook ${governor}.`}`,
    ),
  );
}
