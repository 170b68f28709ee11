import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { filters, more, PAGE_SIZE, searchBox } from "../parts/controls.js";
import { libraryCheck } from "../parts/library-check.js";
import { empty, meta, problem, tag, warnings } from "../parts/notes.js";
import { region } from "../parts/region.js";
import { ageing, skillDetail, stateTags } from "../parts/skill-detail.js";
import { row, split } from "../parts/split.js";
import { isNarrow, link } from "../place.js";
import { capital, count } from "../words.js";

const STATES = ["active", "stale", "archived"];
const CHECK = link("skills", { view: "check" });

export function skillsPage() {
  const query = { only: null, limit: PAGE_SIZE };
  const box = searchBox("Search skills", () => ask({ limit: PAGE_SIZE }));
  const load = async () => ({
    ...(await get("skills", { ...query, query: box.words() })),
    ...query,
  });
  const list = region(load, draw, problem, onListed);
  const outline = h("span.row-text", "Checking…");
  const checkRow = h("ul.lead", row(CHECK, h("span.row-head", h("b", "Check and tidy")), outline));
  const view = split("skills", checkRow, box.node, list.node);
  let tally = new Map(); // of each skill's findings
  let latest = 0;
  let first = null;
  let open = null;

  function ask(change) {
    Object.assign(query, change);
    return list.refresh();
  }

  /** The check of a large library takes a while, so the list does not wait for it. */
  async function check() {
    const turn = ++latest;
    const found = await get("skills/check", { limit: 1, pairLimit: 1 }).catch(() => null);
    if (turn !== latest) return;
    fill(outline, found ? inBrief(found) : "The skills could not be checked.");
    const counts = Object.entries(found?.tally ?? {});
    if (JSON.stringify(counts) === JSON.stringify([...tally])) return;
    tally = new Map(counts);
    list.redraw();
  }

  function draw(page) {
    const all = STATES.reduce((sum, state) => sum + (page.counts[state] ?? 0), 0);
    const groups = [...STATES, "failing", "pinned"].map((group) => [
      group,
      capital(group),
      page.counts[group] ?? 0,
    ]);
    const flawed = box.words() ? page.matches.filter((name) => tally.has(name)).length : tally.size;
    groups.push(["findings", "Findings", flawed]);
    const none = box.words()
      ? empty("No skill matches", "Names, descriptions and bodies were searched.", "search")
      : empty("No skills here", "Those that you or the agent write appear in this list.", "skills");
    const problems = page.problems.map(({ path, line, message }) => `${path}:${line}: ${message}.`);
    const rows = page.skills.map((one) => skillRow(one, tally.get(one.skill.name)));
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
      rows.length ? h("ul", rows) : none,
      more(page.skills.length, page.total, () => ask({ limit: query.limit + PAGE_SIZE })),
    ];
  }

  function onListed(page) {
    first = page?.skills[0]?.skill.name;
    view.mark();
    if (!open) visit({});
  }

  function visit({ view: wanted, name = isNarrow() ? null : first }) {
    if (wanted === "check") show(CHECK, libraryCheck());
    else if (name) show(link("skills", { name }), skillDetail(name));
    else show(null, null);
  }

  function show(href, detail) {
    open = detail;
    view.show(href, open?.node);
    open?.refresh();
  }

  return {
    node: view.node,
    keys: view.keys,
    visit,
    refresh: () => Promise.all([open?.refresh(), list.refresh().then(check)]),
  };
}

const inBrief = ({ findingCount, pairCount }) =>
  `${count(findingCount, "finding")}, ${count(pairCount, "similar pair")}`;

function skillRow(shelved, findings) {
  const { skill } = shelved;
  const badge = findings && tag(count(findings, "finding"), "warn");
  return row(
    link("skills", { name: skill.name }),
    h("span.row-head", h("b", skill.name), stateTags(shelved), badge),
    h("span.row-text", skill.snippet || skill.description),
    meta(
      skill.author,
      skill.use_count === null ? "use unknown" : count(skill.use_count, "use"),
      skill.error_count > 0 && count(skill.error_count, "error"),
      ageing(shelved)[0],
    ),
  );
}
