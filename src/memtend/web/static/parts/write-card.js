// A staged write to memory or to a skill.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, count, fileName, origin } from "../words.js";
import { adviceLine, groupMembers } from "./advice.js";
import { answering, askWhy, readOrEdit } from "./answers.js";
import { card, cardHead, effect, nullIfGone } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { cautions, facts, isUrgent, meta, note, tag, when } from "./notes.js";
import { attempt, toast } from "./toast.js";

const MEMORY_TITLES = {
  add: "Add to",
  replace: "Replace an entry of",
  patch: "Change an entry of",
  remove: "Remove from",
  files: "Write to",
  batch: "Change entries of",
};
const SKILL_TITLES = { write_file: "Write a file of", remove_file: "Remove a file of" };
const BLOCKING = new Set(["inapplicable", "waits", "ceiling"]);

export function titleOf({ subsystem, action, target }) {
  if (action === "unknown") return `A record of ${target}`;
  if (subsystem === "memory") return `${MEMORY_TITLES[action]} ${fileName(target)}`;
  if (action === "batch" || action === "files")
    return `Change the skill${target.includes(", ") ? "s" : ""} ${target}`;
  return `${SKILL_TITLES[action] ?? capital(action)} the skill ${target}`;
}

export const writeMeta = (write) =>
  meta(`from the ${origin(write.origin)}`, when(write.created_at * 1000), h("code", write.id));

export function writeCard({ kind, id }, flow) {
  const load = () => get("change", { kind, id }).catch(nullIfGone);
  const digest = ({ digest, members, contradicted }) => [digest, members, contradicted?.text];
  const remarks = ({ change, canPark, contradicted }) => [
    change.warnings.map(({ kind }) => kind),
    change.advice,
    canPark,
    contradicted?.name,
  ];
  const draw = (shown, ...rest) => (shown.write ? staged : unreadable)(shown, ...rest);
  return card({ id, load, digest, remarks, draw }, flow);
}

function unreadable(shown, decide) {
  const { id, summary, warnings } = shown.change;
  const reject = () => answering(shown, decide)("reject", `Rejected ${id}.`);
  return [
    cardHead("An unreadable record"),
    h("p.text", summary),
    cautions(warnings),
    actions(button("Reject", reject, { key: "r" })),
  ];
}

function staged(shown, decide, redraw) {
  const { change, write, diff, payload, canApprove, canPark, contradicted } = shown;
  const [content, bar] = [h("div.stack"), actions()];
  const [answer, title] = [answering(shown, decide), titleOf(write)];
  const canApply = canApprove && !write.warnings.some(({ kind }) => BLOCKING.has(kind));
  const approve = (text) => answer("approve", `Approved: ${title}.`, { text });
  const park = () => answer("approve", `Parked: ${title}.`, { park: true });
  const reject = (reason) => answer("reject", `Rejected: ${title}.`, { reason });
  const replace = ({ name }) =>
    answer("approve", `Approved in the place of ${name}.`, { replacing: name });

  function read(editButton, back) {
    const isSafe = !write.warnings.some(isUrgent);
    const lookFor = (advice) => (change.advice === advice ? "primary" : "plain");
    const isOpen = change.advice === "ask" && isSafe && !contradicted;
    fill(
      content,
      cautions(write.warnings),
      contradicted && storedEntry(contradicted),
      diff ? diffView(diff) : h("p.text", payload ?? write.change),
      groupMembers(shown),
      evidence(write, redraw),
    );
    fill(
      bar,
      canApply &&
        button("Approve", () => approve(), {
          key: "a",
          look: isOpen ? "primary" : lookFor("approve"),
        }),
      editButton,
      contradicted &&
        button(`Replace ${contradicted.name}`, () => replace(contradicted), { key: "x" }),
      canPark && button("Park", park, { key: "p", look: lookFor("park") }),
      button("Reject", () => askWhy(bar, reject, back), { key: "r", look: lookFor("reject") }),
      effect(effectWords(shown, canApply)),
    );
  }

  readOrEdit(shown, { content, bar, read, drawWarnings: cautions, approve });
  const times = change.repeats.length + 1;
  const repeats = times > 1 && tag(`staged ${count(times, "time")}`);
  return [cardHead(title, writeMeta(write), repeats), adviceLine(change), content, bar];
}

function effectWords({ change, diff, payload, canPark }, canApply) {
  if (canPark && (!canApply || change.advice === "park"))
    return "Parked, it takes no room, and comes back when it is relevant.";
  if (!canApply) return payload ? "It stays for its owner." : "It cannot be applied as it stands.";
  return diff.includes("[REDACTED SECRET]")
    ? "Exactly this diff is applied. A credential that is dropped is gone for good."
    : "Exactly this diff is applied. You can undo it.";
}

const storedEntry = ({ name, text }) =>
  h(
    "figure.diff.prose.stored",
    h("figcaption", h("span", name), h("span", "what memory says now")),
    h("p.text", text),
  );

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
