// A change that went around memtend.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { card, cardHead, effect } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { meta, when } from "./notes.js";
import { toastDone } from "./toast.js";

export function driftCard({ id }, onDone) {
  function draw({ summary, diff, digest, since }, decide) {
    const settle = (verb, done) => () =>
      decide(async () =>
        toastDone(
          `${done} the outside change to ${id}.`,
          await post(`drift/${verb}`, { id, digest }),
        ),
      );
    return [
      cardHead(`Outside change to ${id}`, meta(["noticed ", when(since)])),
      h("p.text", summary),
      diffView(diff),
      digest &&
        actions(
          button("Accept", settle("accept", "Accepted"), { key: "a", look: "primary" }),
          button("Revert", settle("revert", "Reverted")),
          effect("This is already live. Reverting puts back what was there before."),
        ),
    ];
  }

  const load = async () => (await get("drift")).drift.find((one) => one.id === id) ?? null;
  return card({ load, digest: (drift) => drift.digest, draw, onDone });
}
