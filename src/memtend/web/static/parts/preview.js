import { debounced, h } from "../dom.js";
import { drafts } from "../drafts.js";
import { button } from "./controls.js";
import { problem } from "./notes.js";
import { region } from "./region.js";

const RETRY_MS = 1500;

/**
 * A preview of the owner's input, and the button that commits it. The button works only while the
 * preview on the page is of the input as it stands, and `commit` gets that very input.
 *
 * `read` gives the input, `load` the server's view of it, and `draw` shows that. Call `changed`
 * whenever the input has.
 */
export function previewed({ label, key, read, load, draw, commit }) {
  let shown = null;
  const isCurrent = () => Boolean(shown) && JSON.stringify(shown.input) === JSON.stringify(read());
  const confirm = button(label, () => isCurrent() && commit(shown.input), { key, look: "primary" });
  const preview = region(
    async () => {
      const input = read();
      return { input, found: await load(input).catch(retryIfUnanswered) };
    },
    ({ found }) => draw(found),
    problem,
    (drawn) => {
      shown = drawn;
      confirm.disabled = !isCurrent();
    },
  );
  const later = debounced(preview.refresh);

  function retryIfUnanswered(error) {
    if (error.code === "UNREACHABLE" && confirm.isConnected) setTimeout(preview.refresh, RETRY_MS);
    throw error;
  }

  function changed() {
    confirm.disabled = !isCurrent();
    later();
  }

  confirm.disabled = true;
  preview.refresh();
  return { node: preview.node, confirm, changed };
}

/**
 * A field for the draft of this key, with its preview. Cancel discards the draft, and Esc keeps it
 * for later. Either then calls `close`.
 */
export function textEditor(key, { label, confirm: words, load, draw, commit, close }) {
  const draft = Object.assign(drafts.get(key), { isOpen: true });
  const preview = previewed({ label: words, read: () => draft.text, load, draw, commit });
  const area = h("textarea", {
    rows: Math.min(18, Math.max(4, draft.text.split("\n").length + 1)),
    "data-name": `draft ${key}`,
    "data-leaves": true,
    oninput() {
      draft.text = area.value;
      preview.changed();
    },
    onkeydown({ key, ctrlKey, metaKey }) {
      if (key === "Enter" && (ctrlKey || metaKey)) preview.confirm.click();
    },
    onleave() {
      draft.isOpen = false;
      close();
    },
  });
  area.value = draft.text;
  const discard = () => (drafts.delete(key), close());
  return {
    area,
    nodes: [h("label.field", label, area), preview.node],
    buttons: [preview.confirm, button("Cancel", discard, { look: "quiet" })],
  };
}
