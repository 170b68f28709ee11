// All the writes that carry no warning, to be read on one page and approved at once.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { count } from "../words.js";
import { card, cardHead, effect } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { meta } from "./notes.js";
import { toastDone } from "./toast.js";
import { titleOf, writeMeta } from "./write-card.js";

export function cleanCard(onDone) {
  function draw({ writes }, decide) {
    const row = (shown) => {
      const box = h("input", { type: "checkbox", checked: true });
      const head = h(
        "header.card-head",
        h("label", box, h("b", titleOf(shown.write))),
        writeMeta(shown.write),
      );
      return { shown, box, node: h("li.stack", head, diffView(shown.diff)) };
    };
    const rows = writes.map(row);
    const ticked = () => rows.filter(({ box }) => box.checked).map(({ shown }) => shown);
    return [
      cardHead(
        `${count(writes.length, "write")} without a warning`,
        meta("No warning does not mean safe: read each."),
      ),
      h(
        "ol.rows",
        rows.map(({ node }) => node),
      ),
      actions(
        button("Approve the ticked", () => decide(() => approve(ticked())), { look: "primary" }),
        effect("The others keep waiting. You can undo it."),
      ),
    ];
  }

  const load = () => get("writes/clean").then((found) => (found.writes.length ? found : null));
  return card({
    load,
    digest: ({ writes }) => writes.map((one) => one.digest).join(),
    draw,
    onDone,
  });
}

async function approve(writes) {
  const all = { events: [], warnings: [] };
  let approved = 0;
  for (const [subsystem, own] of Map.groupBy(writes, ({ write }) => write.subsystem)) {
    const digests = Object.fromEntries(own.map(({ write, digest }) => [write.id, digest]));
    // One queue's refusal must not lose the undo for the other's approvals.
    const done = await post("writes/approve-clean", { subsystem, digests }).catch((error) =>
      error.data.held
        ? error.data
        : { events: [], decided: [], held: [], warnings: [error.message] },
    );
    approved += done.decided.filter((id) => Object.hasOwn(digests, id)).length;
    all.events.push(...done.events);
    all.warnings.push(
      ...done.warnings,
      ...done.held.map(({ id, reason }) => `${id} was not approved. ${reason}`),
    );
  }
  toastDone(`Approved ${approved} of ${count(writes.length, "write")}.`, all);
}
