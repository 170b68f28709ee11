// A repair, a merge, a slimming or a retirement of skills.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, count, origin } from "../words.js";
import { askWhy, reword } from "./answers.js";
import { card, cardHead, effect, nullIfGone } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { cautions, foldedList, isUrgent, label, meta, note, toneOf, when } from "./notes.js";
import { attempt, toastDone } from "./toast.js";

// In the order in which they are shown, after the urgent ones and before the rest.
const HEADINGS = new Map([
  ["lost", (size) => `Lost: ${count(size, "passage")} that the merged skill does not keep`],
  ["disagree", (size) => `The skills disagree: ${count(size, "question")} for you`],
  ["dependants", (size) => `To mend by hand: ${count(size, "dependant")}`],
]);

export function tidyCard({ kind, id }, onDone) {
  const which = { kind, id };
  const kept = { draft: null }; // an edit outlives a refusal
  return card({
    load: () => get("change", which).catch(nullIfGone),
    digest: ({ digest, change }) => JSON.stringify([digest, change.warnings]),
    draw: (shown, decide) => draw(shown, { which, kept, decide }),
    onDone,
  });
}

function draw({ change, diff, digest, notes, canApprove, canReword }, { which, kept, decide }) {
  const [content, bar] = [h("div.stack"), actions()];
  const isPlain = !change.warnings.some((one) => isUrgent(one) || HEADINGS.has(one.kind));
  const answer = (verb, done, body) =>
    decide(async () =>
      toastDone(
        `${done}: ${change.summary.replace(/[.?]$/, "")}.`,
        await post(`change/${verb}`, { ...which, ...body }),
      ),
    );
  const approve = (text) => answer("approve", "Approved", { digest, text });
  const reject = (reason) => answer("reject", "Rejected", { reason });
  const edit = () =>
    reword({ which, kept, content, bar, drawWarnings: grouped, approve, back: read });

  function read() {
    kept.draft = null;
    fill(content, grouped(change.warnings), foldedList(notes), diffView(diff, "archived"));
    fill(
      bar,
      canApprove &&
        button("Approve", () => approve(), { key: "a", look: isPlain ? "primary" : "plain" }),
      canReword && button("Edit", () => attempt(edit), { key: "e" }),
      button("Reject", () => askWhy(bar, reject, read), { key: "r" }),
      effect(
        canApprove
          ? "It lands whole, and one undo reverses it."
          : "It cannot be applied as it stands.",
      ),
    );
  }

  if (kept.draft !== null && canReword) attempt(edit);
  else read();
  const about = meta(
    change.origin && `from the ${origin(change.origin)}`,
    change.since && when(change.since),
    h("code", change.id),
  );
  return [cardHead(capital(change.summary), about), content, bar];
}

/** One note for each kind of warning. */
function grouped(warnings) {
  const groups = Map.groupBy(warnings, ({ kind }) => kind);
  const urgent = warnings.filter(isUrgent).map(({ kind }) => kind);
  const kinds = [...new Set([...urgent, ...HEADINGS.keys(), ...groups.keys()])];
  return kinds.filter((kind) => groups.has(kind)).map((kind) => group(kind, groups.get(kind)));
}

function group(kind, warnings) {
  const heading = HEADINGS.get(kind)?.(warnings.length);
  if (!heading && warnings.length === 1) return cautions(warnings);
  return note(
    kind === "lost" ? "bad" : toneOf(kind),
    h("b", heading ?? capital(label(kind))),
    foldedList(warnings.map(({ message }) => message)),
  );
}
