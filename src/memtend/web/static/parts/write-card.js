// A staged write to memory or to a skill.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, count, fileName, origin } from "../words.js";
import { askWhy, reword } from "./answers.js";
import { card, cardHead, effect, nullIfGone } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { cautions, facts, isUrgent, meta, note, tag, when } from "./notes.js";
import { attempt, toast, toastDone } from "./toast.js";

const MEMORY_TITLES = {
  add: "Add to",
  replace: "Replace an entry of",
  patch: "Change an entry of",
  remove: "Remove from",
  batch: "Change entries of",
};
const SKILL_TITLES = { write_file: "Write a file of", remove_file: "Remove a file of" };
const OF_THE_QUEUE = new Set(["stale", "collision"]); // these come and go without the write changing
const BLOCKING = new Set(["inapplicable", "waits", "ceiling"]);

export function titleOf({ subsystem, action, target }) {
  if (action === "unknown") return `A record of ${target}`;
  if (subsystem === "memory") return `${MEMORY_TITLES[action]} ${fileName(target)}`;
  if (action === "batch") return `Change the skill${target.includes(", ") ? "s" : ""} ${target}`;
  return `${SKILL_TITLES[action] ?? capital(action)} the skill ${target}`;
}

export const writeMeta = (write) =>
  meta(`from the ${origin(write.origin)}`, when(write.created_at * 1000), h("code", write.id));

export function writeCard(item, onDone) {
  const which = { kind: item.kind, id: item.id };
  const kept = { draft: null }; // an edit outlives a refusal
  return card({
    load: () => get("change", which).catch(nullIfGone),
    digest: ({ digest, write }) =>
      `${digest} ${write?.warnings.map(({ kind }) => kind).filter((kind) => !OF_THE_QUEUE.has(kind))}`,
    draw: (shown, decide, redraw) =>
      shown.write
        ? staged(shown, { item, which, kept, decide, redraw })
        : unreadable(shown.change, which, decide),
    onDone,
  });
}

function unreadable(item, which, decide) {
  const reject = () =>
    decide(async () => toastDone(`Rejected ${item.id}.`, await post("change/reject", which)));
  return [
    cardHead("An unreadable record"),
    h("p.text", item.summary),
    cautions(item.warnings),
    actions(button("Reject", reject, { key: "r" })),
  ];
}

function staged(shown, { item, which, kept, decide, redraw }) {
  const { write, diff, digest, payload, canApprove, canReword } = shown;
  const [content, bar] = [h("div.stack"), actions()];
  const title = titleOf(write);
  const canApply = canApprove && !write.warnings.some(({ kind }) => BLOCKING.has(kind));
  const wayBack = diff.includes("[REDACTED SECRET]")
    ? "A credential that is dropped is gone for good."
    : "You can undo it.";
  const whyNot = payload ? "It stays for its owner." : "It cannot be applied as it stands.";

  const approve = (text) =>
    decide(async () =>
      toastDone(`Approved: ${title}.`, await post("change/approve", { ...which, digest, text })),
    );

  const reject = (reason) =>
    decide(async () =>
      toastDone(`Rejected: ${title}.`, await post("change/reject", { ...which, reason })),
    );
  const edit = () =>
    reword({ which, kept, content, bar, drawWarnings: cautions, approve, back: read });

  function read() {
    kept.draft = null;
    fill(
      content,
      cautions(write.warnings),
      diff ? diffView(diff) : h("p.text", payload ?? write.change),
      evidence(write, redraw),
    );
    fill(
      bar,
      canApply &&
        button("Approve", () => approve(), {
          key: "a",
          look: write.warnings.some(isUrgent) ? "plain" : "primary",
        }),
      canReword && button("Edit", () => attempt(edit), { key: "e" }),
      button("Reject", () => askWhy(bar, reject, read), { key: "r" }),
      effect(canApply ? `Exactly this diff is applied. ${wayBack}` : whyNot),
    );
  }

  if (kept.draft !== null && canReword) attempt(edit);
  else read();
  const repeats =
    item.repeats.length > 0 && tag(`staged ${count(item.repeats.length + 1, "time")}`);
  return [cardHead(title, writeMeta(write), repeats), content, bar];
}

function evidence({ id, evidence: found }, redraw) {
  if (!found) return null;
  const { error, trial, untried } = found;
  const tryIt = () =>
    attempt(async () => {
      const tried = await post("write/try", { id });
      toast(tried.passed ? "The trial passed." : "The trial failed.", {
        notes: tried.warnings,
        isError: !tried.passed,
      });
      await redraw();
    });
  const result = trial
    ? note(
        trial.passed ? "good" : "bad",
        h("b", trial.passed ? "Passed " : "Failed "),
        when(trial.at),
        h("p.text", trial.output),
      )
    : h("p", `None, as ${untried}.`);
  const again = button(trial ? "Try it again" : "Try it", tryIt, { look: "link" });
  return h(
    "section.evidence",
    h("header.section-head", h("h3", "Self-heal patch"), again),
    facts(["Error", error && h("p.text", error)], ["Trial", result]),
  );
}
