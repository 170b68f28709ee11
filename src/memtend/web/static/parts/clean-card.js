// All the writes that carry no warning, to be read on one page and approved at once.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { count } from "../words.js";
import { card, cardHead, effect } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { meta } from "./notes.js";
import { toastBulk } from "./toast.js";
import { titleOf, writeMeta } from "./write-card.js";

export function cleanCard(_, flow) {
  function draw({ writes }, decide) {
    const send = () => decide(() => approve(ticked()));
    const confirm = button("Approve the ticked", send, { key: "a", look: "primary" });
    const onchange = () => (confirm.disabled = !ticked().length);
    const row = (shown) => {
      const box = h("input", { type: "checkbox", checked: true, onchange });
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
      actions(confirm, effect("The others keep waiting. You can undo it.")),
    ];
  }

  const load = () => get("writes/clean").then((found) => (found.writes.length ? found : null));
  const digest = ({ writes }) => writes.map((one) => one.digest);
  return card({ load, digest, draw }, flow);
}

async function approve(writes) {
  const all = { events: [], held: [], warnings: [] };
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
    for (const part of Object.keys(all)) all[part].push(...done[part]);
  }
  return toastBulk(`Approved ${approved} of ${count(writes.length, "write")}.`, all);
}
