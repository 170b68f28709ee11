import { get, post } from "../api.js";
import { h } from "../dom.js";
import { link } from "../place.js";
import { capital, count, modelName } from "../words.js";
import { cardHead } from "./card.js";
import { button } from "./controls.js";
import { decisionList } from "./decisions.js";
import { facts, meta, note, tag, warnings, when } from "./notes.js";
import { refreshAll, region } from "./region.js";
import { skillCheck } from "./skill-check.js";
import { attempt, toast, toastDone } from "./toast.js";
import { working } from "./working.js";

export const stateTags = ({ skill, isFailing }) => [
  isFailing && tag("failing", "bad"),
  skill.state !== "active" && tag(skill.state, skill.state === "stale" ? "warn" : "plain"),
  skill.review_status === "pending" && tag("in review", "info"),
  skill.pinned && tag("pinned"),
];

/** What the sweep has in store for it, the nearest first. */
export function ageing({ skill, daysUntilStale, daysUntilArchived }) {
  if (daysUntilArchived === null) return [];
  const due = (state, days) =>
    `${state} ${days ? `in ${count(days, "day")}` : "at the next sweep"}`;
  const isStillActive = skill.state === "active" && daysUntilArchived > 0;
  return [isStillActive && due("stale", daysUntilStale), due("archived", daysUntilArchived)].filter(
    Boolean,
  );
}

export function skillDetail(name) {
  const check = skillCheck(name);
  const progress = working(`heal ${name}`, `Healing ${name}.`);
  const drawHistory = decisionList({ canUndo: false });
  const detail = region(
    () => get("skill", { name }),
    (opened) => draw(opened, { check, progress, drawHistory }),
  );
  return { node: detail.node, refresh: refreshAll(detail, check, progress) };
}

function draw({ shelved, text, assets, decisions, problems, ...opened }, parts) {
  const { skill } = shelved;
  const canHeal = opened.canHeal && !skill.pending.length;
  const counters = meta(
    skill.use_count === null ? "Use unknown" : count(skill.use_count, "use"),
    skill.view_count !== null && count(skill.view_count, "view"),
    skill.patch_count !== null && count(skill.patch_count, "patch"),
    skill.error_count !== null && count(skill.error_count, "error"),
  );
  const unused = skill.view_count === null ? "Unknown" : "Never";
  const inInbox = (kind, id, words) => [h("a", { href: link("inbox", { kind, id }) }, words), " "];
  const waiting = [
    ...skill.pending.map((id) => inInbox("skills", id, `write ${id}`)),
    ...opened.outsideChanges.map((id) => inInbox("drift", id, "an outside change")),
  ];
  const body = h(
    "div.card-body",
    cardHead(
      skill.name,
      h("span", stateTags(shelved)),
      skill.path && h("div.tools", tools(skill, opened.canPin, canHeal && healers(skill, opened, parts))),
    ),
    h("p.text", skill.description),
    warnings(problems.map(({ line, message }) => `Line ${line}: ${message}.`)),
    lastError(shelved),
    canHeal && h("p.dim.small", healingWords(opened)),
    parts.progress.node,
    facts(
      ["State", meta(capital(skill.state), !skill.enabled && "not available to the agent")],
      ["Author", meta(capital(skill.author), `${skill.kind} skill`, skill.category)],
      ["Counters", counters],
      ["Last used", skill.last_used_at ? when(skill.last_used_at) : unused],
      ["Ageing", skill.state !== "archived" && ageingFact(shelved, opened.ageing)],
      ["Waiting", waiting.length > 0 && waiting],
    ),
    skill.path && parts.check.node,
    text !== null && h("figure.diff.code", h("figcaption", "SKILL.md"), h("pre", text)),
    assets.length > 0 &&
      h(
        "section",
        h("h3", "Assets"),
        assets.map((path) => asset(skill.name, path)),
      ),
    decisions.length > 0 && h("section", h("h3", "History"), parts.drawHistory(decisions)),
  );
  return h("article.card", body);
}

function lastError({ skill, isFailing, errorsInARow, error }) {
  if (!isFailing && !skill.last_error) return null;
  const uses = errorsInARow > 1 ? `${errorsInARow} uses` : "use";
  return note(
    isFailing ? "bad" : "warn",
    h("b", isFailing ? `Its last ${uses} failed ` : "Last error "),
    skill.last_error_at && when(skill.last_error_at),
    h("p.text", error ?? skill.last_error),
  );
}

const change = (path, body, done) => () =>
  attempt(async () => toastDone(`${done} ${body.name}.`, await post(path, body)));

function ageingFact(shelved, whose) {
  const { name, pinned } = shelved.skill;
  const isSpared = (whose === "agents" || whose === "handed_over") && !pinned;
  const [label, ages, done] =
    whose === "owners"
      ? ["Hand it over to ageing", true, "Turned on ageing for"]
      : ["Take it back", false, "Turned off ageing for"];
  const fate = ageing(shelved).join(", ") || `it does not age${isSpared ? " for now" : ""}`;
  return [
    `${capital(fate)}. `,
    (whose === "owners" || whose === "handed_over") &&
      button(label, change("skill/age", { name, ages }, done), { look: "link", name: "ageing" }),
  ];
}

const healingWords = ({ healModel, otherModel }) =>
  healModel
    ? `If the rules find no patch, Heal sends the skill to ${modelName(healModel)}.`
    : otherModel &&
      `“Heal with the model” sends the skill to ${modelName(otherModel)}, if the rules find no patch.`;

function healers({ name }, { healModel, otherModel }, { progress }) {
  const heal =
    (withModel, force = false) =>
    () =>
      attempt(async () => {
        const from = location.hash;
        const request = post("skill/heal", { name, withModel, force });
        const [visit] = (await progress.during(request)).skills;
        const healthy = visit.outcome === "healthy" && `${name} works.`;
        toast(
          visit.id ? `A patch for ${name} waits for you.` : healthy || `No patch for ${name}.`,
          {
            notes: [withoutFlags(visit.reason)],
            offer:
              visit.reason.includes("--force") && button("Try all the same", heal(withModel, true)),
          },
        );
        // A model takes its time, and the reader may have moved on.
        if (visit.id && location.hash === from)
          location.hash = link("inbox", { kind: "skills", id: visit.id });
      });
  return [
    button("Heal", heal(false), { look: "primary" }),
    !healModel && otherModel && button("Heal with the model", heal(true)),
  ];
}

/** Leave out a last sentence that advises an option of the command line. */
const withoutFlags = (reason) => reason.replace(/(?<=[.!?]) [^.!?]* --\w[^.!?]*\.$/, "");

function tools(skill, canPin, healButtons) {
  const { name, pinned } = skill;
  return [
    healButtons,
    skill.state !== "active" &&
      button("Restore", change("skill/restore", { name }, "Restored"), { look: "primary" }),
    canPin &&
      button(
        pinned ? "Unpin" : "Pin",
        change("skill/pin", { name, pinned: !pinned }, pinned ? "Unpinned" : "Pinned"),
        { name: "pin" },
      ),
  ];
}

function asset(name, path) {
  const content = region(
    () => get("skill/asset", { name, path }),
    (found) => h("figure.diff.code", h("pre", found.content)),
  );
  return h("details", { ontoggle: content.refresh }, h("summary", h("code", path)), content.node);
}
