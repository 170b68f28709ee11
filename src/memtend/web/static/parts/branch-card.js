// A curator's pass over the corpus.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count } from "../words.js";
import { answering } from "./answers.js";
import { card, cardHead, effect } from "./card.js";
import { actions, button, pagedList } from "./controls.js";
import { meta, note, tag } from "./notes.js";

const STEP_TAGS = { put: ["add", "good"], archive: ["archive", "warn"] };

export function branchCard({ id: ref }, flow) {
  async function load() {
    const { branches } = await get("corpus");
    return branches.some((branch) => branch.ref === ref) ? get("branch", { ref }) : null;
  }

  function draw(shown, decide) {
    const answer = answering({ change: { kind: "curate", id: ref }, digest: shown.tip }, decide);
    const merge = () => answer("approve", `Merged ${ref} into ${shown.into}.`);
    const discard = () => answer("reject", `Discarded ${ref}.`);
    const canLand = Boolean(shown.gate?.passed);
    return [
      cardHead(
        ref,
        meta(count(shown.operations.length, "operation"), h("code", shown.tip.slice(0, 7))),
      ),
      shown.problem && note("bad", shown.problem),
      shown.gate && gate(shown.gate),
      shown.rejected.map(({ path, reason }) =>
        note("warn", h("b", "Not an operation. "), `${path}: ${reason}`),
      ),
      pagedList(shown.operations, step),
      shown.report &&
        h("details", h("summary", "The curator's own report"), h("p.text", shown.report)),
      actions(
        canLand && button("Merge", merge, { key: "a", look: "primary" }),
        button("Discard", discard, { key: "r" }),
        effect(
          canLand
            ? `It lands on ${shown.into} by ${shown.landing}. You can undo it.`
            : "It cannot land as it is.",
        ),
      ),
    ];
  }

  // The verdict follows the trunk.
  const remarks = ({ gate, problem, landing }) => [gate, problem, landing];
  return card({ id: ref, load, digest: (shown) => shown.tip, remarks, draw }, flow);
}

function gate(found) {
  const figures = meta(
    `MRR ${found.mrrBefore} → ${found.mrr} (floor ${found.floor})`,
    `inversions ${found.inversionsBefore} → ${found.inversions}`,
    count(found.probes, "probe"),
  );
  const verdict = found.passed
    ? "The gate passes: search gets no worse."
    : "The gate fails: search would get worse.";
  return [
    note(found.passed ? "good" : "bad", h("b", verdict), h("p", figures)),
    found.orphaned.length > 0 &&
      note("warn", h("b", "Their titles find no successor: "), found.orphaned.join(", ")),
  ];
}

function step({ kind, path, words, text, members }) {
  const record = (title, body, look) => h(`div.record.${look}`, h("b", title), h("p.text", body));
  const fold = h(
    "div.fold",
    h(
      "div",
      h("h3", `${count(members.length, "member")}, archived`),
      members.map((member) => record(member.title, member.text, "leaving")),
    ),
    h("div", h("h3", "Canonical"), record(path, text, "arriving")),
  );
  const detail = members.length ? fold : text && h("p.text.dim", text);
  return h(
    "li.step",
    h("div", tag(...(members.length ? ["fold", "info"] : (STEP_TAGS[kind] ?? [kind])))),
    h("div", h("p", words), detail),
  );
}
