// Something that waits for a decision. What is to be decided is never swapped under the reader's
// hand: a change is announced, and an answer to the old text is refused by the server.

import { get } from "../api.js";
import { fill, h, refill } from "../dom.js";
import { button } from "./controls.js";
import { note, problem } from "./notes.js";
import { acted, dismiss, toast, toastDone } from "./toast.js";

// So that a key that is hit twice cannot decide what its first stroke brought up.
const ARMED_AFTER_MS = 350;

/** What a decision gives if it has put a further question on the page. */
export const UNDECIDED = Symbol();

// The next card may be read while an answer is under way, but not answered: this one may come back.
let underWay = null;

/**
 * `load` gives the data, or null once it no longer waits. `digest` tells one version of what is
 * decided from another, and `remarks` gives what is said about it, which is kept up to date.
 * `draw` gets the data and `decide`, which runs a decision and deals with its refusal.
 *
 * `flow` is the page's. `first` is data to start with, which takes no answer before a new look if
 * it `isTouched` by the last answer. `onSent` is told of an answer, and then either `onDone`, with
 * its result, or `onRefused`.
 */
export function card({ id, load, digest, remarks = () => null, draw }, flow) {
  const [notice, body] = [h("div.notice"), h("div.card-body", h("p.loading", "Loading…"))];
  const node = h("article.card", notice, body);
  const differs = (part, data) => JSON.stringify(part(data)) !== JSON.stringify(part(shown));
  let shown = null;
  let latest = 0;
  let isDeciding = false;
  let isUnanswered = false; // the last answer may have arrived, though its reply did not
  let isWantedAnew = false; // it outlasts a look that a later one overtakes
  let isNoticeOld = false; // it tells of the last look, and the next one overrules it

  function tell(news, { untilNextLook = false } = {}) {
    isNoticeOld = untilNextLook;
    fill(notice, news);
  }

  function display(data, news, { isProvisional = false } = {}) {
    [shown, isWantedAnew] = [data, false];
    tell(news);
    refill(
      body,
      draw(data, decide, () => refresh({ replaces: true })),
    );
    const bar = body.querySelector(".actions");
    if (!bar) return;
    bar.disabled = true;
    if (isProvisional) return;
    const pause = new Promise((resolve) => setTimeout(resolve, ARMED_AFTER_MS));
    Promise.allSettled([pause, underWay]).then(() => (bar.disabled = false));
  }

  const alert = (...content) => h("div", { role: "alert" }, note("warn", content));

  function finish(result) {
    isDeciding = true;
    body.querySelector(".actions")?.remove();
    flow.onDone(result);
  }

  async function showGone() {
    shown = null;
    body.querySelector(".actions")?.remove();
    body.querySelector(".loading")?.remove();
    const own = isUnanswered && id && (await ownDecision(id));
    if (own) return finish(own);
    const how = isUnanswered ? "History shows what became of it." : "It was decided elsewhere.";
    tell(alert(h("b", "This no longer waits. "), how));
  }

  async function refresh({ replaces = false } = {}) {
    if (isDeciding) return;
    isWantedAnew ||= replaces;
    const turn = ++latest;
    try {
      const data = await load();
      if (turn !== latest) return;
      if (data === null) await showGone();
      else if (!shown || isWantedAnew) display(data);
      else follow(data);
    } catch (error) {
      if (turn !== latest || (shown && error.code === "UNREACHABLE")) return;
      tell(problem(error), { untilNextLook: true });
      body.querySelector(".loading")?.remove();
    }
  }

  function follow(data) {
    const isTyping = body.querySelector("form, textarea:focus");
    if (differs(digest, data) || (isTyping && differs(remarks, data))) {
      const look = button("Show it as it is now", () => refresh({ replaces: true }));
      tell(alert(h("b", "This has changed since you opened it. "), look), { untilNextLook: true });
    } else if (differs(remarks, data)) display(data);
    else if (isNoticeOld) tell(null);
  }

  async function decide(work) {
    if (isDeciding) return;
    isDeciding = true;
    latest++;
    // Or a quick "u" would undo the answer before this one.
    toast("Sending your answer…");
    const reply = (underWay = work());
    flow.onSent?.();
    try {
      const result = await reply;
      isDeciding = result !== UNDECIDED;
      if (isDeciding) finish(result);
      else dismiss();
    } catch (error) {
      dismiss();
      flow.onRefused?.();
      await showRefusal(error);
    }
    acted();
  }

  async function showRefusal(error) {
    const now = await load().catch(() => shown);
    [isDeciding, isUnanswered] = [false, error.code === "UNREACHABLE"];
    const refused = h("b", "Nothing was changed: this is no longer what you saw. ");
    if (now === null) await showGone();
    else if (error.code === "ERR_STALE") display(now, alert(refused, "Here it is as it is now."));
    else if (!differs(digest, now) && differs(remarks, now)) display(now, problem(error));
    else tell(problem(error));
    notice.scrollIntoView({ block: "nearest" });
  }

  if (flow.first) display(flow.first, null, { isProvisional: flow.isTouched });
  if (flow.isTouched) Promise.allSettled([underWay]).then(() => refresh({ replaces: true }));
  return { node, refresh: () => refresh() };
}

/** Find in the history an answer whose reply was lost, and report it as the reply would have. */
async function ownDecision(id) {
  const found = await get("decisions", { about: id, limit: 1 }).catch(() => null);
  const [{ title, event, undo, isUndone } = {}] = found?.decisions ?? [];
  if (event?.by?.surface !== "panel" || event.undoes || isUndone) return null;
  return toastDone(`${title}.`, { events: undo ? [undo] : [] });
}

/** For `load`: the code that means that it has left the queue. */
export const nullIfGone = (error) =>
  error.code === "ERR_NOT_FOUND" ? null : Promise.reject(error);

export const cardHead = (title, ...rest) => h("header.card-head", h("h2", title), rest);
export const effect = (text) => h("p.effect", text);
