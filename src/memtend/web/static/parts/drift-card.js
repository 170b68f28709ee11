// A change that went around memtend.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { card, cardHead, effect, nullIfGone } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { meta, when } from "./notes.js";
import { toastDone } from "./toast.js";

export function driftCard({ kind, id }, onDone) {
  function draw({ change: { summary, since }, diff, digest }, decide) {
    const settle = (verb, done) => () =>
      decide(async () =>
        toastDone(
          `${done} the outside change to ${id}.`,
          await post(`change/${verb}`, { kind, id, digest }),
        ),
      );
    return [
      cardHead(`Outside change to ${id}`, meta(["noticed ", when(since)])),
      h("p.text", summary),
      diffView(diff),
      digest &&
        actions(
          button("Accept", settle("approve", "Accepted"), { key: "a", look: "primary" }),
          button("Revert", settle("reject", "Reverted")),
          effect("This is already live. Reverting puts back what was there before."),
        ),
    ];
  }

  const load = () => get("change", { kind, id }).catch(nullIfGone);
  return card({ load, digest: (drift) => drift.digest, draw, onDone });
}
