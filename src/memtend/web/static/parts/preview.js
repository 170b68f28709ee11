import { debounced } from "../dom.js";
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
export function previewed({ label, read, load, draw, commit }) {
  let shown = null;
  const isCurrent = () => Boolean(shown) && JSON.stringify(shown.input) === JSON.stringify(read());
  const confirm = button(label, () => isCurrent() && commit(shown.input), { look: "primary" });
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
