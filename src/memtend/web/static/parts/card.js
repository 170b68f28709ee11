// Something that waits for a decision. What it displays is never swapped under the reader's hand:
// a change is announced, and an answer to the old text is refused by the server.

import { fill, h } from "../dom.js";
import { button } from "./controls.js";
import { note, problem } from "./notes.js";
import { acted } from "./toast.js";

// So that a key that is hit twice cannot decide what its first stroke brought up.
const ARMED_AFTER_MS = 350;

/** What a decision gives if it has put a further question on the page. */
export const UNDECIDED = Symbol();

/**
 * `load` gives the data, or null once it no longer waits. `digest` tells one version from another.
 * `draw` gets the data and `decide`, which runs a decision and deals with its refusal.
 */
export function card({ load, digest, draw, onDone }) {
  const [notice, body] = [h("div.notice"), h("div.card-body", h("p.loading", "Loading…"))];
  const node = h("article.card", notice, body);
  let shown = null;
  let latest = 0;
  let isDeciding = false;

  function display(data, ...news) {
    shown = data;
    fill(notice, news);
    fill(
      body,
      draw(data, decide, () => refresh({ replaces: true })),
    );
    const bar = body.querySelector(".actions");
    if (!bar) return;
    bar.disabled = true;
    setTimeout(() => (bar.disabled = false), ARMED_AFTER_MS);
  }

  const alert = (...content) => h("div", { role: "alert" }, note("warn", content));

  function showGone() {
    shown = null;
    fill(notice, alert(h("b", "This no longer waits. "), "It was decided elsewhere."));
    body.querySelector(".actions")?.remove();
    body.querySelector(".loading")?.remove();
  }

  async function refresh({ replaces = false } = {}) {
    if (isDeciding) return;
    const turn = ++latest;
    try {
      const data = await load();
      if (turn !== latest) return;
      if (data === null) showGone();
      else if (!shown || replaces) display(data);
      else if (digest(data) !== digest(shown)) {
        const look = button("Show it as it is now", () => refresh({ replaces: true }));
        fill(notice, alert(h("b", "This has changed since you opened it. "), look));
      }
    } catch (error) {
      if (turn !== latest || (shown && error.code === "UNREACHABLE")) return;
      fill(notice, problem(error));
      body.querySelector(".loading")?.remove();
    }
  }

  async function decide(work) {
    if (isDeciding) return;
    isDeciding = true;
    latest++;
    try {
      if ((await work()) === UNDECIDED) return void (isDeciding = false);
      body.querySelector(".actions")?.remove();
      if (node.isConnected) onDone?.();
    } catch (error) {
      isDeciding = false;
      const now = await load().catch(() => shown);
      const refused = h("b", "Nothing was changed: this is no longer what you saw. ");
      if (now === null) showGone();
      else if (error.code === "ERR_STALE") display(now, alert(refused, "Here it is as it is now."));
      else fill(notice, problem(error));
      notice.scrollIntoView({ block: "nearest" });
    }
    acted();
  }

  return { node, refresh: () => refresh() };
}

/** For `load`: the code that means that it has left the queue. */
export const nullIfGone = (error) =>
  error.code === "ERR_NOT_FOUND" ? null : Promise.reject(error);

export const cardHead = (title, ...rest) => h("header.card-head", h("h2", title), rest);
export const effect = (text) => h("p.effect", text);
