import { h } from "../dom.js";
import { link } from "../place.js";
import { button } from "./controls.js";
import { isUndoing } from "./toast.js";

const SHORTCUTS = [
  ["j k", "Next or previous item"],
  ["a", "Approve, accept, merge or apply"],
  ["e", "Edit, then approve"],
  ["p", "Park"],
  ["x", "Approve in the place of an entry"],
  ["r", "Reject, revert or discard"],
  ["s", "Choose what a trim suggests"],
  ["u", "Undo the last action"],
  ["/", "Search"],
  ["1–6", "Go to a page"],
  ["Esc", "Leave a field, or an edit, whose text is kept"],
];
const OFF = "memtend.keysOff";

/** A key presses the control that names it, so it can do nothing that is not on the page. */
export function listenToKeys(pages, pageKeys) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog")) return;
    if (event.isComposing) return;
    const isField = target.matches("textarea, select, input:not([type=radio], [type=checkbox])");
    if (key === "Escape") return leave(isField ? target : null);
    // An undo is about to bring back another item than the one that a key would now decide.
    if (isField || areOff() || isUndoing()) return;
    const control = document.querySelector(
      `[aria-keyshortcuts="${CSS.escape(key)}"]:not([hidden])`,
    );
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

/** What has data-leaves takes the event "leave". */
function leave(field) {
  const edit = field ? field.closest("[data-leaves]") : document.querySelector("[data-leaves]");
  if (edit) edit.dispatchEvent(new Event("leave"));
  else field?.blur();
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
