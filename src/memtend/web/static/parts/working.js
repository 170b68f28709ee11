// Shows what a slow job of the server's is doing, whichever tab started it.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { note } from "./notes.js";
import { acted } from "./toast.js";

const POLL_MS = 1000;

/** `job` is its name in `GET jobs`. */
export function working(job, title) {
  const node = h("div.working", { "aria-live": "polite" });
  const [step, clock] = [h("span"), h("span.dim.small", { "aria-hidden": true })];
  let isAsking = false;
  let latest = 0;
  let poll = null;

  function show(work) {
    if (Boolean(work) !== node.hasChildNodes())
      fill(node, work && note("info", h("b", title), h("p", step, " ", clock)));
    if (work && step.textContent !== work.step) fill(step, work.step);
    fill(clock, work?.since && elapsed(work.since));
    clearTimeout(poll);
    if (work) poll = setTimeout(() => node.isConnected && refresh(), POLL_MS);
  }

  async function refresh() {
    const turn = ++latest;
    const found = await get("jobs").catch(() => null);
    if (turn !== latest) return;
    const work = found?.jobs.find((one) => one.job === job);
    // No event tells of the end of a job that changes nothing.
    if (!work && !isAsking && node.hasChildNodes()) acted();
    show(work ?? (isAsking ? { step: "Starting…" } : null));
  }

  async function during(request) {
    isAsking = true;
    show({ step: "Starting…" });
    try {
      return await request;
    } finally {
      isAsking = false;
      latest++;
      show(null);
    }
  }

  return { node, refresh, during };
}

function elapsed(since) {
  const seconds = Math.max(0, Math.round((Date.now() - new Date(since)) / 1000));
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
}
