// What is advised for a change, and the others of its group.

import { h } from "../dom.js";
import { link } from "../place.js";
import { capital, count } from "../words.js";
import { tag } from "./notes.js";

const TONES = { approve: "good", park: "info", reject: "bad", ask: "plain" };

/** In the change's own verbs, such as "merge" for "approve". */
const adviceWord = ({ advice, verbs = ["approve", "reject"] }) =>
  ({ approve: verbs[0], reject: verbs[1], ask: "your call" })[advice] ?? advice;

export const adviceTag = (change) => tag(adviceWord(change), TONES[change.advice]);

export function adviceLine(change) {
  const word = adviceWord(change);
  const head = change.advice === "ask" ? capital(word) : `Advice: ${word}`;
  return h(`p.advice.${TONES[change.advice]}`, h("b", `${head}. `), change.reason);
}

export function groupMembers({ change: { kind, id, group }, members }) {
  const answer = group === id ? "Your answer" : "Approving or parking it";
  const member = ({ id, text }) =>
    h(
      "li.member",
      h("p.text", capital(text)),
      h("a", { href: link("inbox", { kind, id }) }, "Take this one"),
    );
  return (
    members.length > 0 &&
    h(
      "section.group",
      h("h3", `${answer} also settles ${count(members.length, "other")}`),
      h("ul.rows", members.map(member)),
    )
  );
}
