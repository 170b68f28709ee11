// The trim proposal, with totals that follow the choices.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { drafts } from "../drafts.js";
import { link } from "../place.js";
import { count, entryName, number } from "../words.js";
import { card, cardHead, effect, UNDECIDED } from "./card.js";
import { actions, button } from "./controls.js";
import { diffView } from "./diff.js";
import { gauge } from "./gauge.js";
import { meta, note, warnings, when } from "./notes.js";
import { previewed } from "./preview.js";
import { toastDone } from "./toast.js";
import { trimEntry, units } from "./trim-entry.js";
import { outcomeWords, shortfalls } from "./trim-outcome.js";

const MOST_GAUGES = 2;

/** Its result is {events, outcome}. It has no outcome if the reply was lost. */
export function trimCard({ id }, flow) {
  function draw({ proposal, open, suggested }, decide) {
    const isOpen = (item) => open.includes(entryName(item));
    const waiting = units(proposal.entries.filter(isOpen));
    const isSuggested = ([item]) => suggested.includes(entryName(item));
    const draftKey = `trim ${proposal.id}`;
    if (!drafts.has(draftKey)) drafts.set(draftKey, new Map());
    const entries = waiting.map((unit) =>
      trimEntry(unit, { isSuggested: isSuggested(unit), drafts: drafts.get(draftKey), onChoice }),
    );
    const preview = previewed({
      label: "Apply",
      key: "a",
      read: () => entries.flatMap((entry) => entry.choices()),
      load: (choices) => post("trim/preview", { proposal: proposal.id, choices }),
      draw({ totals, rewrites }) {
        for (const entry of entries) entry.showLosses(rewrites);
        return projection(totals, rewrites);
      },
      commit: (choices) => answer(choices),
    });
    const apply = preview.confirm;

    function countChoices() {
      const made = entries.filter((entry) => entry.choices().length > 0).length;
      fill(apply, `Apply ${count(made, "choice")}`, apply.lastChild).hidden = !made;
    }

    function onChoice() {
      fill(overflow);
      countChoices();
      preview.changed();
    }

    const offered = waiting.filter(isSuggested).length;
    const others = proposal.entries.filter((item) => !isOpen(item) && item.verdict === "KEEP");
    const overflow = h("div.stack");

    async function send(answer) {
      const outcome = await post("trim/apply", { proposal: proposal.id, ...answer });
      const events = [...outcome.events, outcome.keeping, outcome.rejection].filter(Boolean);
      drafts.delete(draftKey);
      toastDone(outcomeWords(outcome), { ...outcome, events });
      return { events, outcome };
    }

    const answer = (choices, overCeiling) =>
      decide(() =>
        send({ choices, overCeiling }).catch((error) => {
          if (error.code !== "ERR_OVER_CEILING" || !error.data.digest) throw error;
          const again = () => answer(choices, error.data.digest);
          const insist = button("Apply it over the ceiling", again, { look: "danger" });
          fill(overflow, note("warn", error.message), diffView(error.data.diff), h("div", insist));
          overflow.scrollIntoView({ block: "center" });
          return UNDECIDED;
        }),
      );
    countChoices();
    const reject = () => decide(() => send({ choices: [], rejectTheRest: true }));
    const suggest = () => {
      for (const entry of entries) entry.suggest();
      onChoice();
    };

    preview.node.classList.add("totals");
    return [
      cardHead(
        "Trim proposal",
        meta(
          `${count(open.length, "entry")} to answer`,
          when(proposal.createdAt),
          h("code", proposal.id),
          proposal.usage.calls > 0 && usageWords(proposal),
        ),
      ),
      warnings([...proposal.warnings, ...shortfalls(proposal)]),
      h(
        "ol.rows",
        entries.map((entry) => entry.node),
      ),
      others.length > 0 &&
        h(
          "details",
          h("summary", `It keeps ${count(others.length, "other entry")}`),
          h(
            "p.dim",
            "You can change any of them under ",
            h("a", { href: link("memory") }, "Memory"),
            ".",
          ),
          h(
            "ol.rows",
            others.map((item) => trimEntry([item]).node),
          ),
        ),
      overflow,
      actions(
        preview.node,
        apply,
        offered > 0 && button(`Choose the ${offered} suggested`, suggest, { key: "s" }),
        button("Reject all", reject, { key: "r" }),
        effect("What you leave for later keeps waiting."),
      ),
    ];
  }

  const load = () => get("trim").then((found) => (found.proposal ? found : null));
  const [digest, remarks] = [({ proposal }) => proposal.id, ({ open }) => open];
  return card({ id, load, digest, remarks, draw }, flow);
}

/** It sits beside Apply, so it also points to losses that have scrolled out of sight. */
function projection(totals, rewrites) {
  const lossy = rewrites.filter(({ dropped }) => dropped.length > 0).map(entryName);
  // Of many documents only those that matter most are shown, or the bar would cover the entries.
  const need = ([, size]) => (size.projected === size.current ? 0 : 1) + size.current / size.ceiling;
  const all = Object.entries(totals);
  const shown = all.toSorted((one, other) => need(other) - need(one)).slice(0, MOST_GAUGES);
  return [
    all
      .filter((one) => shown.includes(one))
      .map(([store, size]) => gauge(store, size.projected, size.ceiling, size.current, size.unit)),
    lossy.length > 0 && note("warn", `Your text loses facts: see ${lossy.join(", ")}.`),
  ];
}

function usageWords({ model, usage: { calls, inputTokens, outputTokens } }) {
  const tokens =
    inputTokens || outputTokens
      ? `${number(inputTokens)} tokens in, ${number(outputTokens)} out`
      : "tokens not reported";
  return `${model}: ${count(calls, "call")}, ${tokens}`;
}
