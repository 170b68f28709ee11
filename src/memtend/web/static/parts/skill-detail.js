import { get, post } from "../api.js";
import { h } from "../dom.js";
import { link } from "../place.js";
import { capital, count } from "../words.js";
import { cardHead } from "./card.js";
import { button } from "./controls.js";
import { eventList } from "./events.js";
import { facts, meta, note, tag, warnings, when } from "./notes.js";
import { region } from "./region.js";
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
  return region(() => get("skill", { name }), draw);
}

function draw({ shelved, text, assets, history, problems }) {
  const { skill } = shelved;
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
      skill.path && h("div.tools", tools(shelved)),
    ),
    h("p.text", skill.description),
    warnings(problems.map(({ line, message }) => `Line ${line}: ${message}.`)),
    skill.last_error &&
      note(
        shelved.isFailing ? "bad" : "warn",
        h("b", "Last error "),
        skill.last_error_at && when(skill.last_error_at),
        h("p.text", skill.last_error),
      ),
    facts(
      ["State", meta(capital(skill.state), !skill.enabled && "not available to the agent")],
      ["Author", meta(capital(skill.author), `${skill.kind} skill`, skill.category)],
      ["Counters", counters],
      ["Last used", skill.last_used_at ? when(skill.last_used_at) : "Never"],
      [
        "Ageing",
        skill.state !== "archived" && capital(ageing(shelved).join(", ") || "it does not age"),
      ],
      ["Waiting", waiting.length > 0 && waiting],
    ),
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

function tools({ skill, isFailing }) {
  const { name, pinned } = skill;
  const change = (path, body, done) => () =>
    attempt(async () => toastDone(`${done} ${name}.`, await post(path, { name, ...body })));
  const heal = () =>
    attempt(async () => {
      const [visit] = (await post("skill/heal", { name })).skills;
      toast(visit.id ? `A patch for ${name} waits for you.` : `No patch for ${name}.`, {
        notes: [visit.reason],
      });
      if (visit.id) location.hash = link("inbox", { kind: "skills", id: visit.id });
    });
  return [
    isFailing && !skill.pending.length && button("Heal", heal, { look: "primary" }),
    skill.state !== "active" &&
      button("Restore", change("skill/restore", {}, "Restored"), { look: "primary" }),
    button(
      pinned ? "Unpin" : "Pin",
      change("skill/pin", { pinned: !pinned }, pinned ? "Unpinned" : "Pinned"),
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
