import { h } from "../dom.js";
import { link } from "../place.js";
import { button } from "./controls.js";

const SHORTCUTS = [
  ["j k", "Next or previous item"],
  ["a", "Approve, accept or merge"],
  ["e", "Edit, then approve"],
  ["r", "Reject, with a reason if you like"],
  ["u", "Undo the last action"],
  ["/", "Search"],
  ["1–6", "Go to a page"],
  ["Esc", "Leave an edit or a field"],
];
const OFF = "memtend.keysOff";

/** A key presses the control that names it, so it can do nothing that is not on the page. */
export function listenToKeys(pages, pageKeys) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    if (target.matches("textarea, select, input:not([type=radio], [type=checkbox])")) {
      if (key === "Escape") target.blur();
      return;
    }
    if (areOff()) return;
    const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
    if (pageKeys()[key]) pageKeys()[key]();
    else if (key === "?") showShortcuts();
    else if (pages[key - 1]) location.hash = link(pages[key - 1]);
    else if (control?.matches("input")) control.focus();
    // A key that is held down must not decide one item after another.
    else if (control && !event.repeat) control.click();
    else return;
    event.preventDefault();
  });
}

function areOff() {
  try {
    return Boolean(localStorage.getItem(OFF));
  } catch {
    return false;
  }
}

export function showShortcuts() {
  const onchange = ({ target }) => localStorage.setItem(OFF, target.checked ? "" : "yes");
  const row = ([keys, what]) => [
    h(
      "dt",
      keys.split(" ").map((key) => h("kbd", key)),
    ),
    h("dd", what),
  ];
  const dialog = h(
    "dialog",
    { "aria-label": "Shortcuts", onclose: () => dialog.remove() },
    h("h2", "Shortcuts"),
    h("dl.facts", SHORTCUTS.map(row)),
    h(
      "footer",
      h("label", h("input", { type: "checkbox", checked: !areOff(), onchange }), " Use them"),
      button("Close", () => dialog.close()),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
