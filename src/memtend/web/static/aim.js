// A click or a tap counts only for the control that it was aimed at. These two rules watch the
// whole page, so no part of it has to remember them:
//
// - A control that has just appeared or moved takes no pointer, as nobody can have aimed at it yet.
// - Quick presses on one spot reach no other button than the one that the first of them hit.

const DOUBLE_CLICK_MS = 500;
const SAME_SPOT_PX = 24;
const SAME_PLACE_PX = 4;
// A filter decides nothing, and is drawn anew at each press.
const BUTTONS = "button:not([aria-pressed])";
const CONTROLS = `${BUTTONS}, label:has([type=radio], [type=checkbox])`;

export function guardAim() {
  holdWhatMoves();
  keepBurstsToOneButton();
}

function holdWhatMoves() {
  const timers = new WeakMap();
  let places = new Map();

  // The style sheet turns off the pointer for it. Keys still work, as they name their control.
  function hold(control) {
    control.toggleAttribute("data-settling", true);
    clearTimeout(timers.get(control));
    const release = () => control.removeAttribute("data-settling");
    timers.set(control, setTimeout(release, DOUBLE_CLICK_MS));
  }

  function look() {
    const before = places;
    places = measure();
    for (const [control, place] of places) if (hasMoved(before.get(control), place)) hold(control);
  }

  // An observer is called before the change is painted, and so before any press on it.
  new MutationObserver(look).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["class", "hidden", "open"],
  });
  addEventListener("resize", look);
  // Whoever scrolls moves things on purpose.
  addEventListener("scroll", () => (places = measure()), { capture: true, passive: true });
}

function measure() {
  const controls = [...document.querySelectorAll(CONTROLS)];
  return new Map(controls.map((control) => [control, control.getBoundingClientRect()]));
}

const hasMoved = (was, is) =>
  !was || ["left", "top", "right"].some((side) => Math.abs(was[side] - is[side]) > SAME_PLACE_PX);

function keepBurstsToOneButton() {
  let last = null;

  function onPress({ x, y, target }) {
    const at = performance.now();
    const goesOn =
      last && at - last.at < DOUBLE_CLICK_MS && Math.hypot(x - last.x, y - last.y) < SAME_SPOT_PX;
    last = { x, y, at, goesOn, aimedAt: goesOn ? last.aimedAt : target.closest("button") };
  }

  function onClick(event) {
    const button = event.target.closest(BUTTONS);
    const isByPointer = event.detail > 0;
    if (isByPointer && button && last?.goesOn && button !== last.aimedAt) {
      event.preventDefault();
      event.stopPropagation();
    }
  }

  addEventListener("pointerdown", onPress, { capture: true });
  addEventListener("click", onClick, { capture: true });
}
