// A curator's pass over the corpus.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../words.js";
import { card, cardHead, effect } from "./card.js";
import { actions, button, more, PAGE_SIZE } from "./controls.js";
import { meta, note, tag } from "./notes.js";
import { toastDone } from "./toast.js";

const STEP_TAGS = { put: ["add", "good"], archive: ["archive", "warn"] };

export function branchCard({ id: ref }, onDone) {
  async function load() {
    const { branches } = await get("corpus");
    return branches.some((branch) => branch.ref === ref) ? get("branch", { ref }) : null;
  }

  function draw(shown, decide) {
    const asShown = { kind: "curate", id: ref, digest: shown.tip };
    const merge = async () =>
      toastDone(`Merged ${ref} into ${shown.into}.`, await post("change/approve", asShown));
    const discard = async () =>
      toastDone(`Discarded ${ref}.`, await post("change/reject", asShown));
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
      steps(shown.operations),
      shown.report &&
        h("details", h("summary", "The curator's own report"), h("p.text", shown.report)),
      actions(
        canLand && button("Merge", () => decide(merge), { key: "a", look: "primary" }),
        button("Discard", () => decide(discard)),
        effect(
          canLand
            ? `It lands on ${shown.into} by ${shown.landing}. You can undo it.`
            : "It cannot land as it is.",
        ),
      ),
    ];
  }

  return card({ load, digest: (shown) => shown.tip, draw, onDone });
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

function steps(operations) {
  const node = h("div");
  const draw = (shown) =>
    fill(
      node,
      h("ol.rows", operations.slice(0, shown).map(step)),
      more(shown, operations.length, () => draw(shown + 5 * PAGE_SIZE)),
    );
  return draw(PAGE_SIZE);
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
