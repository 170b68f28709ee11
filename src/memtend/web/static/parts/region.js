import { h, refill } from "../dom.js";
import { problem } from "./notes.js";

/** A part of a page that loads its own data, and is drawn again only if that has changed. */
export function region(load, draw, drawError = problem, onDrawn = null) {
  const node = h("div.region");
  let latest = 0;
  let drawn;
  let shown;

  async function refresh() {
    const turn = ++latest;
    if (turn === 1) node.append(h("p.loading", "Loading…"));
    const { data, error } = await load().then(
      (data) => ({ data }),
      (error) => ({ error }),
    );
    // The banner tells of a lost connection; what is on the page is still worth reading.
    if (turn !== latest || (drawn && error?.code === "UNREACHABLE")) return;
    const mark = JSON.stringify([data, error?.message]);
    if (mark !== drawn) refill(node, error ? drawError(error) : draw(data));
    [drawn, shown] = [mark, data];
    onDrawn?.(data, { isRedrawn: false });
  }

  /** Change what is drawn. The next refresh then draws it anew, even from the same data. */
  function alter(work) {
    drawn = "altered";
    work();
  }

  /** For when something else that `draw` reads has changed. */
  function redraw() {
    if (!shown) return;
    alter(() => refill(node, draw(shown)));
    onDrawn?.(shown, { isRedrawn: true });
  }

  return { node, refresh, redraw, alter };
}

export const refreshAll =
  (...parts) =>
  () =>
    Promise.all(parts.map((part) => part.refresh()));
