// Starts a tidy or a merge, and shows that one is at work, whichever tab started it.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { link } from "../place.js";
import { count } from "../words.js";
import { note } from "./notes.js";
import { attempt, toast } from "./toast.js";

const POLL_MS = 2000;

export const tidyingLink = (id) => link("inbox", { kind: "tidy", id });

/** `onState` gets what `GET skills/tidy-state` says. */
export function tidier(onState = null) {
  const node = h("div.working", { "aria-live": "polite" });
  let state = { model: null, isTidying: false, warnings: [] };
  let asking = 0;
  let latest = 0;
  let poll = null;

  function showWorking() {
    const isWorking = asking > 0 || state.isTidying;
    if (isWorking === node.hasChildNodes()) return;
    fill(node, isWorking && note("info", "A tidy is at work. A model can take a few minutes."));
  }

  async function refresh() {
    const turn = ++latest;
    const found = await get("skills/tidy-state").catch(() => state);
    if (turn !== latest) return;
    state = found;
    showWorking();
    onState?.(state);
    // No event tells of the end of a tidy that proposes nothing.
    clearTimeout(poll);
    if (state.isTidying) poll = setTimeout(() => node.isConnected && refresh(), POLL_MS);
  }

  async function ask(path, body) {
    asking++;
    showWorking();
    try {
      return await post(path, body);
    } finally {
      asking--;
      showWorking();
    }
  }

  /** Only for one who is still here: minutes may have passed. */
  const open = (id) => node.isConnected && (location.hash = tidyingLink(id));

  const tidy = (body) =>
    attempt(async () => {
      const { changes, unjudged, warnings } = await ask("skills/tidy", body);
      const fresh = changes.filter(({ isNew }) => isNew);
      const unread = `No model has read ${count(unjudged, "pair")} that may do one job.`;
      const done = fresh.length ? `Proposed ${count(fresh.length, "change")}.` : "Nothing new.";
      toast(done, { notes: unjudged ? [...warnings, unread] : warnings });
      if (body.name && changes.length) open((fresh[0] ?? changes[0]).id);
    });

  const merge = (body) =>
    attempt(async () => {
      const { id, summary, warnings } = await ask("skills/merge", body);
      toast(`Proposed: ${summary}.`, { notes: warnings });
      open(id);
    });

  return { node, refresh, tidy, merge, model: () => state.model };
}
