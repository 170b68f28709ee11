import { get } from "../api.js";
import { h } from "../dom.js";
import { filters, more, PAGE_SIZE, searchBox } from "../parts/controls.js";
import { empty, meta, problem, warnings } from "../parts/notes.js";
import { region } from "../parts/region.js";
import { ageing, skillDetail, stateTags } from "../parts/skill-detail.js";
import { row, split } from "../parts/split.js";
import { isNarrow, link } from "../place.js";
import { capital, count } from "../words.js";

const STATES = ["active", "stale", "archived"];

export function skillsPage() {
  const query = { only: null, limit: PAGE_SIZE };
  const box = searchBox("Search skills", () => ask({ limit: PAGE_SIZE }));
  const load = async () => ({
    ...(await get("skills", { ...query, query: box.words() })),
    ...query,
  });
  const list = region(load, draw, problem, onListed);
  const view = split("skills", box.node, list.node);
  let first = null;
  let open = null;

  function ask(change) {
    Object.assign(query, change);
    return list.refresh();
  }

  function draw(page) {
    const all = STATES.reduce((sum, state) => sum + (page.counts[state] ?? 0), 0);
    const groups = [...STATES, "failing", "pinned"].map((group) => [
      group,
      capital(group),
      page.counts[group],
    ]);
    const none = box.words()
      ? empty("No skill matches", "Names, descriptions and bodies were searched.", "search")
      : empty("No skills here", "Those that you or the agent write appear in this list.", "skills");
    const problems = page.problems.map(({ path, line, message }) => `${path}:${line}: ${message}.`);
    return [
      all > 0 &&
        filters([[null, "All", all], ...groups], query.only, (only) =>
          ask({ only, limit: PAGE_SIZE }),
        ),
      h(
        "div.bulk",
        warnings(page.warnings),
        problems.length > 0 &&
          h(
            "details",
            h("summary", `${count(problems.length, "problem")} in skill files`),
            warnings(problems),
          ),
      ),
      page.skills.length ? h("ul", page.skills.map(skillRow)) : none,
      more(page.skills.length, page.total, () => ask({ limit: query.limit + PAGE_SIZE })),
    ];
  }

  function onListed(page) {
    first = page?.skills[0]?.skill.name;
    view.mark();
    if (!open) visit({});
  }

  function visit({ name = isNarrow() ? null : first }) {
    open = name ? skillDetail(name) : null;
    view.show(name ? link("skills", { name }) : null, open?.node);
    open?.refresh();
  }

  return {
    node: view.node,
    keys: view.keys,
    visit,
    refresh: () => Promise.all([open?.refresh(), list.refresh()]),
  };
}

function skillRow(shelved) {
  const { skill } = shelved;
  return row(
    link("skills", { name: skill.name }),
    h("span.row-head", h("b", skill.name), stateTags(shelved)),
    h("span.row-text", skill.snippet || skill.description),
    meta(
      skill.author,
      count(skill.use_count, "use"),
      skill.error_count > 0 && count(skill.error_count, "error"),
      ageing(shelved)[0],
    ),
  );
}
