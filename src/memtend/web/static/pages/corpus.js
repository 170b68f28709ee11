import { get, post } from "../api.js";
import { h } from "../dom.js";
import { branchCard } from "../parts/branch-card.js";
import { button, more, searchBox } from "../parts/controls.js";
import { empty, meta, problem, tag, when } from "../parts/notes.js";
import { region } from "../parts/region.js";
import { row, split } from "../parts/split.js";
import { attempt, toastDone } from "../parts/toast.js";
import { isNarrow, link, moveTo } from "../place.js";
import { count } from "../words.js";

const HITS = 20;

export function corpusPage() {
  let limit = HITS;
  const ask = (size) => ((limit = size), list.refresh());
  const box = searchBox("Search the records", () => ask(HITS));
  const list = region(
    () => (box.words() ? get("corpus/search", { query: box.words(), limit }) : get("corpus")),
    (found) => (found.hits ? drawHits(found, () => ask(limit + 5 * HITS)) : drawBranches(found)),
    drawError,
    onListed,
  );
  const view = split("corpus", box.node, list.node);
  let first = null;
  let open = null;
  let last = null; // {ref, events} of the last decision

  function onListed(found) {
    first = found?.branches?.[0]?.ref;
    view.mark();
    if (!open) visit({});
  }

  function branch(ref) {
    const card = branchCard({ id: ref }, { onDone });
    function onDone({ events }) {
      last = { ref, events };
      if (!card.node.isConnected) return;
      [first, open] = [null, null];
      moveTo("corpus");
      view.show(null);
    }
    return card;
  }

  function visit({ path, ref = isNarrow() ? null : first }) {
    if (path) open = region(() => get("corpus/record", { path }), recordView);
    else open = ref ? branch(ref) : null;
    view.show(open && link("corpus", path ? { path } : { ref }), open?.node);
    open?.refresh();
  }

  return {
    node: view.node,
    keys: view.keys,
    visit,
    refresh: () => Promise.all([open?.refresh(), list.refresh()]),
    onUndone(events) {
      if (!last?.events.some((event) => events.has(event))) return;
      moveTo("corpus", { ref: last.ref });
      visit({ ref: last.ref });
    },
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

function drawHits({ hits, total }, showMore) {
  if (!hits.length)
    return empty("No active record matches", "Titles, claims and bodies were searched.", "search");
  const hitRow = ({ path, title, text }) =>
    row(
      link("corpus", { path }),
      h("span.row-head", h("b", title)),
      h("span.row-text", text),
      meta(path),
    );
  return [
    h("p.bulk.dim", count(total, "record")),
    h("ul", hits.map(hitRow)),
    more(hits.length, total, showMore),
  ];
}

function drawError(error) {
  if (error.code !== "ERR_PATH_NOT_FOUND") return problem(error);
  return empty(
    "No corpus",
    "A corpus is long-term memory, kept in git. To see one here, run: memtend serve --repo DIR",
    "corpus",
  );
}

function recordView({ path, title, text, memoryType, updatedAt, contentHash, isArchived }) {
  const archive = async () =>
    toastDone(`Archived ${path}.`, await post("corpus/archive", { path, digest: contentHash }));
  const head = h(
    "header.card-head",
    h("h2", title),
    isArchived && tag("archived", "warn"),
    meta(memoryType, ["updated ", when(updatedAt)], h("code", path)),
    !isArchived &&
      h(
        "div.tools",
        button("Archive", () => attempt(archive)),
      ),
  );
  return h("article.card", h("div.card-body", head, h("p.text", text)));
}
