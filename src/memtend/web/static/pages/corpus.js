import { get } from "../api.js";
import { h } from "../dom.js";
import { branchCard } from "../parts/branch-card.js";
import { searchBox } from "../parts/controls.js";
import { empty, meta, problem, when } from "../parts/notes.js";
import { region } from "../parts/region.js";
import { row, split } from "../parts/split.js";
import { isNarrow, link, moveTo } from "../place.js";

export function corpusPage() {
  const box = searchBox("Search the records", () => list.refresh());
  const load = () => (box.words() ? get("corpus/search", { query: box.words() }) : get("corpus"));
  const list = region(
    load,
    (found) => (found.hits ? drawHits(found) : drawBranches(found)),
    drawError,
    onListed,
  );
  const view = split("corpus", box.node, list.node);
  const records = new Map();
  let first = null;
  let open = null;

  function onListed(found) {
    for (const hit of found?.hits ?? []) records.set(hit.path, hit);
    first = found?.branches?.[0]?.ref;
    view.mark();
    if (!open) visit({});
  }

  function close() {
    [first, open] = [null, null];
    moveTo("corpus");
    view.show(null);
  }

  function visit({ path, ref = isNarrow() ? null : first }) {
    if (records.has(path)) {
      open = { refresh() {} };
      return view.show(link("corpus", { path }), recordView(records.get(path)));
    }
    open = ref ? branchCard({ id: ref }, close) : null;
    view.show(ref ? link("corpus", { ref }) : null, open?.node);
    open?.refresh();
  }

  return {
    node: view.node,
    keys: view.keys,
    visit,
    refresh: () => Promise.all([open?.refresh(), list.refresh()]),
  };
}

function drawBranches({ root, branches }) {
  if (!branches.length)
    return empty(
      "No branch waits",
      `To have a model tidy ${root}, run: memtend curate run`,
      "check",
    );
  const branchRow = ({ ref, subject, at }) =>
    row(
      link("corpus", { ref }),
      h("span.row-head", h("b", ref)),
      h("span.row-text", subject),
      meta(when(at)),
    );
  return h("ul", branches.map(branchRow));
}

function drawHits({ hits }) {
  if (!hits.length)
    return empty("No active record matches", "Titles, claims and bodies were searched.", "search");
  const hitRow = ({ path, title, text }) =>
    row(
      link("corpus", { path }),
      h("span.row-head", h("b", title)),
      h("span.row-text", text),
      meta(path),
    );
  return h("ul", hits.map(hitRow));
}

function drawError(error) {
  if (error.code !== "ERR_PATH_NOT_FOUND") return problem(error);
  return empty(
    "No corpus",
    "A corpus is long-term memory, kept in git. To see one here, run: memtend serve --repo DIR",
    "corpus",
  );
}

function recordView({ path, title, text, memoryType, updatedAt }) {
  const head = h(
    "header.card-head",
    h("h2", title),
    meta(memoryType, ["updated ", when(updatedAt)], h("code", path)),
  );
  return h("article.card", h("div.card-body", head, h("p.text", text)));
}
