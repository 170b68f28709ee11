// A repair, a merge, a slimming or a retirement of skills.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, count, origin } from "../words.js";
import { adviceLine } from "./advice.js";
import { answering, askWhy, readOrEdit } from "./answers.js";
import { card, cardHead, effect, nullIfGone } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { cautions, foldedList, isUrgent, label, meta, note, toneOf, when } from "./notes.js";

// In the order in which they are shown, after the urgent ones and before the rest.
const HEADINGS = new Map([
  ["lost", (size) => `Lost: ${count(size, "passage")} that the merged skill does not keep`],
  ["disagree", (size) => `The skills disagree: ${count(size, "question")} for you`],
  ["dependants", (size) => `To mend by hand: ${count(size, "dependant")}`],
]);

export function tidyCard({ kind, id }, flow) {
  const load = () => get("change", { kind, id }).catch(nullIfGone);
  const remarks = ({ change }) => change.warnings;
  return card({ id, load, digest: (shown) => shown.digest, remarks, draw }, flow);
}

function draw(shown, decide) {
  const { change, diff, notes, canApprove } = shown;
  const [content, bar] = [h("div.stack"), actions()];
  const isPlain = !change.warnings.some((one) => isUrgent(one) || HEADINGS.has(one.kind));
  const [answer, what] = [answering(shown, decide), change.summary.replace(/[.?]$/, "")];
  const approve = (text) => answer("approve", `Approved: ${what}.`, { text });
  const reject = (reason) => answer("reject", `Rejected: ${what}.`, { reason });

  function read(editButton, back) {
    fill(content, grouped(change.warnings), foldedList(notes), diffView(diff, "archived"));
    fill(
      bar,
      canApprove &&
        button("Approve", () => approve(), { key: "a", look: isPlain ? "primary" : "plain" }),
      editButton,
      button("Reject", () => askWhy(bar, reject, back), { key: "r" }),
      effect(
        canApprove
          ? "It lands whole, and one undo reverses it."
          : "It cannot be applied as it stands.",
      ),
    );
  }

  readOrEdit(shown, { content, bar, read, drawWarnings: grouped, approve });
  const about = meta(
    change.origin && `from the ${origin(change.origin)}`,
    change.since && when(change.since),
    h("code", change.id),
  );
  return [cardHead(capital(change.summary), about), adviceLine(change), content, bar];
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
