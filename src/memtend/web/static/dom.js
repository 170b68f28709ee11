// The only way that anything reaches the page. A string always becomes a text node, and the
// content policy forbids every HTML sink.

// Characters that would hide or reorder text. A joiner inside an emoji or a script is ordinary.
const UNSEEN =
  /((?![\n\t\u200c\u200d])[\p{Cc}\p{Cf}\u2028\u2029\u115f\u1160\u3164\uffa0\u{e0100}-\u{e01ef}]|(?<![^\0-\x7f])[\u200c\u200d])/u;
const SVG_TAGS = new Set(["svg", "path", "line", "circle", "title"]);

export function h(spec, ...rest) {
  const [tag, ...classes] = spec.split(".");
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  const props = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(props)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else if (name.startsWith("aria-") && value != null) node.setAttribute(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, rest);
}

/** Replace a node's children. null, false and "" stand for nothing. */
export function fill(node, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) fragment.append(child);
    else if (child || child === 0) fragment.append(...spelledOut(String(child)));
  }
  node.replaceChildren(fragment);
  return node;
}

function spelledOut(text) {
  const parts = text.split(UNSEEN);
  if (parts.length === 1) return parts;
  const code = (part) => `⟨U+${part.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;
  if (parts.length > 2000) return [parts.map((part, at) => (at % 2 ? code(part) : part)).join("")];
  return parts.map((part, at) => (at % 2 ? h("span.unseen", code(part)) : part));
}

/** As fill, but the focus stays on the element of the same data-name, or else the next around it. */
export function refill(node, ...children) {
  const names = [];
  for (let at = document.activeElement; at !== node && node.contains(at); at = at.parentElement)
    if (at.dataset.name) names.push(at.dataset.name);
  fill(node, children);
  const named = names.map((name) => node.querySelector(`[data-name="${CSS.escape(name)}"]`));
  named.find(Boolean)?.focus({ preventScroll: true });
}

/** Gives a function that runs `work`, or if that is under way has it run once more afterwards. */
export function oneAtATime(work) {
  let [isRunning, isDue] = [false, false];
  return async () => {
    isDue = true;
    if (isRunning) return;
    isRunning = true;
    while (isDue) {
      isDue = false;
      await Promise.resolve(work()).catch(reportError);
    }
    isRunning = false;
  };
}

export function debounced(work, milliseconds = 180) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, milliseconds);
  };
}
