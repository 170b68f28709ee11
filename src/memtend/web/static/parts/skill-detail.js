import { get, post } from "../api.js";
import { h } from "../dom.js";
import { link } from "../place.js";
import { capital, count, modelName } from "../words.js";
import { cardHead } from "./card.js";
import { button } from "./controls.js";
import { eventList } from "./events.js";
import { facts, meta, note, tag, warnings, when } from "./notes.js";
import { refreshAll, region } from "./region.js";
import { skillCheck } from "./skill-check.js";
import { attempt, toast, toastDone } from "./toast.js";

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
  const detail = region(
    () => get("skill", { name }),
    (opened) => draw(opened, check.node),
  );
  return { node: detail.node, refresh: refreshAll(detail, check) };
}

function draw({ shelved, text, assets, history, problems, ...opened }, check) {
  const { skill } = shelved;
  const canHeal = opened.canHeal && !skill.pending.length;
  const model = canHeal && opened.healModel && modelName(opened.healModel);
  const counters = meta(
    count(skill.use_count, "use"),
    count(skill.view_count, "view"),
    count(skill.patch_count, "patch"),
    count(skill.error_count, "error"),
  );
  const waiting = skill.pending.map((id) => [
    h("a", { href: link("inbox", { kind: "skills", id }) }, `write ${id}`),
    " ",
  ]);
  const body = h(
    "div.card-body",
    cardHead(
      skill.name,
      h("span", stateTags(shelved)),
      skill.path && h("div.tools", tools(skill, canHeal)),
    ),
    h("p.text", skill.description),
    warnings(problems.map(({ line, message }) => `Line ${line}: ${message}.`)),
    lastError(shelved),
    model && h("p.dim.small", `If the rules find no patch, Heal sends the skill to ${model}.`),
    facts(
      ["State", meta(capital(skill.state), !skill.enabled && "not available to the agent")],
      ["Author", meta(capital(skill.author), `${skill.kind} skill`, skill.category)],
      ["Counters", counters],
      ["Last used", skill.last_used_at ? when(skill.last_used_at) : "Never"],
      ["Ageing", skill.state !== "archived" && ageingFact(shelved, opened.ageing)],
      ["Waiting", waiting.length > 0 && waiting],
    ),
    skill.path && check,
    text !== null && h("figure.diff.code", h("figcaption", "SKILL.md"), h("pre", text)),
    assets.length > 0 &&
      h(
        "section",
        h("h3", "Assets"),
        assets.map((path) => asset(skill.name, path)),
      ),
    history.length > 0 && h("section", h("h3", "History"), eventList(history)),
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

function tools(skill, canHeal) {
  const { name, pinned } = skill;
  const heal = () =>
    attempt(async () => {
      const from = location.hash;
      toast(`Looking for a patch for ${name}…`);
      const [visit] = (await post("skill/heal", { name })).skills;
      toast(visit.id ? `A patch for ${name} waits for you.` : `No patch for ${name}.`, {
        notes: [visit.reason],
      });
      // A model takes its time, and the reader may have moved on.
      if (visit.id && location.hash === from)
        location.hash = link("inbox", { kind: "skills", id: visit.id });
    });
  return [
    canHeal && button("Heal", heal, { look: "primary" }),
    skill.state !== "active" &&
      button("Restore", change("skill/restore", { name }, "Restored"), { look: "primary" }),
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
