import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { button, searchBox } from "../parts/controls.js";
import { diffView } from "../parts/diff.js";
import { drawDocuments } from "../parts/documents.js";
import { meta, note, problem, section, tag, warnings, when } from "../parts/notes.js";
import { refreshAll, region } from "../parts/region.js";
import { attempt } from "../parts/toast.js";
import { trimCard } from "../parts/trim-card.js";
import { shortfalls, trimOutcome, trimResult } from "../parts/trim-outcome.js";
import { working } from "../parts/working.js";
import { link } from "../place.js";
import { count, fileName, modelName } from "../words.js";

const STATES = {
  live: ["in memory", "good"],
  parked: ["parked", "info"],
  waiting: ["waiting", "warn"],
  rejected: ["rejected", "bad"],
  removed: ["removed"],
};

export function memoryPage() {
  const files = region(() => Promise.all([get("memory"), get("memory/sizes")]), drawDocuments);
  const drift = region(
    () => get("drift"),
    drawDrift,
    () => null,
  );
  const [trim, recall] = [trimSection(), recallSection()];
  const head = h("header.section-head", h("h1", "Memory"), trim.jump);
  const node = h(
    "div.page",
    head,
    h("div.memory", files.node, h("div.column.aside", recall.node, drift.node)),
    trim.node,
  );
  return { node, refresh: refreshAll(files, drift, trim, recall) };
}

function drawDrift({ drift }) {
  const verbs = (dropped) => (dropped ? "See them, and put back" : "Accept or revert");
  const one = ({ id, summary, diff, since, dropped }) =>
    h(
      "li.stack",
      h(
        "header.card-head",
        h("b", summary),
        meta(when(since)),
        h("a", { href: link("inbox", { kind: "drift", id }) }, verbs(dropped)),
      ),
      !dropped && diffView(diff),
    );
  const shown = drift.slice(0, 5);
  const rest =
    drift.length > shown.length &&
    h("p", h("a", { href: link("inbox") }, `${drift.length - shown.length} more are in the inbox`));
  return section(
    "Drift",
    drift.length
      ? [h("ul.rows", shown.map(one)), rest]
      : h("p.dim", "Nothing has changed outside memtend."),
  );
}

function recallSection() {
  const box = searchBox("Search what left, waits or is parked", () => hits.refresh());
  const hit = ({ text, source, state, removedAt }) =>
    h(
      "li",
      h("p.text", text),
      tag(...(STATES[state] ?? [state])),
      // The tag says in words what the source's last word says as a code.
      meta(source.replace(/ \([a-z.]+\)$/, ""), removedAt && state !== "live" && when(removedAt)),
    );
  const hits = region(
    async () => (box.words() ? (await get("recall", { query: box.words() })).hits : null),
    (found) =>
      found && (found.length ? h("ol.rows", found.map(hit)) : h("p.dim", "Nothing matches.")),
  );
  return { node: section("Recall", box.node, hits.node), refresh: hits.refresh };
}

function trimSection() {
  const [result, place, sentTo] = [trimResult(), h("div"), h("p.dim.small")];
  const progress = working("trim", "A trim is at work. A model can take a few minutes.");
  let card = null;
  let latest = 0;

  function report(...content) {
    latest++; // a look that is under way saw the files as they were before
    card = null;
    result.show(content);
  }

  const propose = (force, withModel) => () =>
    attempt(async () => {
      result.show();
      const request = post("trim/propose", { force, withModel });
      const proposal = await (withModel ? progress.during(request) : request);
      const { skipped, entries } = proposal;
      const isIdle = entries.every((item) => item.verdict === "KEEP" && !item.question);
      report(
        // A card shows the saved warnings, but not that the model could not be opened.
        withModel && (isIdle || !proposal.model) && warnings(proposal.warnings),
        skipped
          ? note("warn", `${skipped} `, button("Propose all the same", propose(true, withModel)))
          : isIdle && nothingToTrim(proposal),
      );
    });

  function onDone({ outcome }) {
    report(outcome && trimOutcome(outcome));
    fill(place);
    node.scrollIntoView();
  }

  async function refresh() {
    const turn = ++latest;
    const found = await get("trim").catch((error) => ({ error }));
    const { proposal, open, model, error } = found;
    fill(jump, proposal ? `A trim proposal waits: ${count(open.length, "entry")}` : "Go to trim");
    if (turn !== latest) return null;
    if (error) return card || fill(place, problem(error));
    result.follow(found);
    ask.hidden = !model;
    fill(
      sentTo,
      model
        ? `Asking the model sends memory, without its credentials, to ${modelName(model)}.`
        : "To trim with a model, name one in the setting memtend.trim_model.",
    );
    if (!proposal) {
      card = null;
      return fill(
        place,
        h(
          "p.dim",
          "No proposal waits. A trim gives each entry a verdict, and changes nothing until you choose.",
        ),
      );
    }
    if (!card) fill(place, (card = trimCard(proposal, { onDone })).node);
    return card.refresh();
  }

  const ask = button("Ask the model", propose(false, true));
  const node = h(
    "section.trim",
    { tabindex: -1 },
    h(
      "header.section-head",
      h("h2", "Trim"),
      h("div.trim-starts", button("Propose a trim", propose(false, false)), ask),
    ),
    sentTo,
    progress.node,
    result.node,
    place,
  );
  const jump = button(
    "Go to trim",
    () => (node.focus({ preventScroll: true }), node.scrollIntoView()),
    { look: "link" },
  );
  return { node, jump, refresh: refreshAll({ refresh }, progress) };
}

function nothingToTrim(proposal) {
  const short = shortfalls(proposal);
  if (!short.length) return note("good", "Every entry is worth keeping.");
  return note(
    "warn",
    h("b", "The trim found nothing to cut, and room is short."),
    short.map((text) => h("p", text)),
    h("p", "Rewrite, remove or park an entry above."),
  );
}
