// All the advice as one answer: first how full it leaves each file, then each step.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { link } from "../place.js";
import { capital, count, modelName, number } from "../words.js";
import { card, cardHead, effect } from "./card.js";
import { actions, button, filters, pagedList } from "./controls.js";
import { gauge } from "./gauge.js";
import { meta } from "./notes.js";
import { attempt, toast, toastBulk } from "./toast.js";
import { working } from "./working.js";

const HEADINGS = {
  approve: "To approve",
  park: "To park, at no cost in memory",
  reject: "To reject",
};

export function planCard(_, flow) {
  const progress = working("advice", "The model is reading what waits.");
  let only = null;

  async function load() {
    const query = { only };
    const [plan, { model }] = await Promise.all([get("plan", query), get("plan/adviser")]);
    return { ...plan, ...query, model };
  }

  function draw(plan, decide, redraw) {
    const byAdvice = Map.groupBy(plan.steps, ({ advice }) => advice);
    const size = plan.steps.reduce((sum, { settles }) => sum + 1 + settles.length, 0);
    const follow = async () => {
      const done = await post("plan/follow", { digest: plan.digest, only: plan.only });
      return toastBulk(`Followed the advice for ${count(done.decided.length, "change")}.`, done);
    };
    const askModel = () =>
      attempt(async () => {
        const { asked, answered, warnings } = await progress.during(post("plan/advise", {}));
        const words = `The model advised on ${number(answered)} of ${count(asked, "write")}.`;
        toast(asked ? words : "The model has already seen every write.", { notes: warnings });
        await redraw();
      });
    const parts = Object.keys(HEADINGS).map((advice) => [advice, `Only ${advice}`]);
    return [
      cardHead(
        "The advice",
        meta(`it answers ${count(size, "change")}`, `${number(plan.asks)} left to you`),
      ),
      h(
        "div.sizes",
        plan.room.map(({ store, before, after, ceiling }) => gauge(store, after, ceiling, before)),
      ),
      filters([[null, "All of it"], ...parts], plan.only, (advice) => {
        only = advice;
        return redraw();
      }),
      Object.entries(HEADINGS)
        .filter(([advice]) => byAdvice.has(advice))
        .map(([advice, heading]) => steps(heading, byAdvice.get(advice))),
      !size && h("p.dim", "There is no such advice."),
      plan.model &&
        h(
          "p.dim.small",
          button("Ask the model for advice", askModel, { look: "link" }),
          ` This sends the writes, without their credentials, to ${modelName(plan.model)}.`,
        ),
      progress.node,
      actions(
        size > 0 &&
          button(`Follow it for ${count(size, "change")}`, () => decide(follow), {
            key: "a",
            look: "primary",
          }),
        effect("What is left to you keeps waiting. One undo reverses it all."),
      ),
    ];
  }

  const own = card({ load, digest: (plan) => plan.digest, draw }, flow);
  return { node: own.node, refresh: () => Promise.all([own.refresh(), progress.refresh()]) };
}

function steps(heading, all) {
  const step = ({ kind, id, summary, reason, settles }) =>
    h(
      "li",
      h("p.text", h("a.step-link", { href: link("inbox", { kind, id }) }, capital(summary))),
      meta(reason, settles.length > 0 && `settles ${count(settles.length, "other")}`),
    );
  return h("section.group", h("h3", `${heading}: ${number(all.length)}`), pagedList(all, step));
}
