// The lists that the check of one skill and that of the library share.

import { fill, h } from "../dom.js";
import { link } from "../place.js";
import { capital, modelName } from "../words.js";
import { button } from "./controls.js";
import { label, meta, tag } from "./notes.js";
import { tidyingLink } from "./tidier.js";

export const skillLink = (name) => h("a", { href: link("skills", { name }) }, name);

/** Nothing, if there are no `rows`. */
export const listSection = (title, rows, ...after) =>
  rows.length > 0 && h("section", h("h3", title), h("ul.rows", rows), after);

export const findingRow = ({ kind, message, line, fixable }, ...whose) =>
  h(
    "li.finding",
    h(
      "p",
      whose,
      tag(label(kind), "warn"),
      fixable && tag("tidy mends this", "good"),
      meta(line && `line ${line}`),
    ),
    h("p.text", message),
  );

export const tidyingRow = ({ id, summary }) =>
  h("li", h("a", { href: tidyingLink(id) }, capital(summary)));

/** `own` is the skill whose page this is. */
export function pairRow({ members, score }, tidier, own = null) {
  const [first, second] = members.map(({ name }) => name);
  const whyNot = members.find((member) => member.whyNotMerged)?.whyNotMerged;
  const likeness = meta(`${Math.round(100 * score)}% alike`);
  const foot = h("div.pair-foot");
  const start = button("Merge…", choose, { name: `merge ${first} ${second}` });

  function choose() {
    const radio = (name) => h("input", { type: "radio", name: "heir", checked: name === first });
    const [keepFirst, keepSecond] = [radio(first), radio(second)];
    const merge = (withModel) => () => {
      const [into, name] = keepFirst.checked ? [first, second] : [second, first];
      return tidier.merge({ name, into, withModel });
    };
    const cancel = () => {
      fill(foot, start, likeness);
      start.focus();
    };
    const model = tidier.model();
    const form = h(
      "form.stack",
      { onsubmit: (event) => event.preventDefault() },
      h(
        "fieldset",
        h("legend", "Which stays? The other is archived, once you approve."),
        h("label", keepFirst, first),
        h("label", keepSecond, second),
      ),
      h(
        "div.starts",
        button("Join by rules", merge(false)),
        model && button("Ask the model to merge", merge(true)),
        button("Cancel", cancel, { look: "quiet" }),
      ),
      model && h("p.dim.small", `Asking sends both, without credentials, to ${modelName(model)}.`),
    );
    fill(foot, form);
    keepFirst.focus();
  }

  fill(foot, whyNot ? [likeness, meta(`No merge: ${whyNot}`)] : [start, likeness]);
  const member = ({ name, description }) => h("div", skillLink(name), h("p.row-text", description));
  const others = members.filter(({ name }) => name !== own);
  return h("li.pair", h("div.members", others.map(member)), foot);
}
