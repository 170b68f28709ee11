// A stored entry, with what its owner can do to it.

import { post } from "../api.js";
import { h, refill } from "../dom.js";
import { drafts } from "../drafts.js";
import { count, entryName } from "../words.js";
import { button } from "./controls.js";
import { diffView } from "./diff.js";
import { kindTags, tag } from "./notes.js";
import { textEditor } from "./preview.js";
import { attempt, toast, toastDone } from "./toast.js";
import { lossNote } from "./trim-entry.js";

export function entryRow(store, { index, digest, text, chars, pinned, isKept, flags }) {
  const which = { store, index, digest };
  const [name, key] = [entryName(which), `entry ${store} ${digest}`];
  const body = h("div.stack");

  const change = (verb, done, more) =>
    attempt(async () => {
      const result = await post(`entry/${verb}`, { ...which, ...more });
      drafts.delete(key);
      toastDone(`${done} ${name}.`, result);
    });

  const setPin = (isPinned) => post("entry/pin", { ...which, pinned: isPinned });
  const pin = (isPinned, done) =>
    attempt(async () => {
      await setPin(isPinned);
      const undo = async () => (await setPin(pinned), toast("Undone."));
      toast(`${done} ${name}.`, { undo: isPinned !== pinned && undo });
    });

  const tool = (label, work, own = label) =>
    button(label, work, { look: "quiet", name: `${own} ${key}` });

  function read() {
    const rewrite = () => {
      if (!drafts.has(key)) drafts.set(key, { text });
      edit().focus();
    };
    refill(
      body,
      h("p.text", text),
      flags.map((flag) => h("p.flag", kindTags([flag.category]), flag.reason)),
      h(
        "div.entry-tools",
        { role: "group", "aria-label": name },
        pinned && tag("pinned", "info"),
        isKept && tag("kept", "info"),
        tool(drafts.has(key) ? "Go on rewriting" : "Rewrite", rewrite, "draft"),
        tool("Remove", () => change("remove", "Removed")),
        tool("Park", () => change("park", "Parked")),
        tool(pinned ? "Unpin" : "Pin", () => pin(!pinned, pinned ? "Unpinned" : "Pinned"), "pin"),
        isKept && !pinned && tool("Lift the keep", () => pin(false, "A trim may again ask about")),
      ),
    );
  }

  function edit() {
    const { area, nodes, buttons } = textEditor(key, {
      label: `Your text for ${name}`,
      confirm: "Save",
      load: (text) => post("entry/preview", { ...which, text }),
      draw: (found) => h("div.stack", lossNote(found), diffView(found.diff)),
      commit: (typed) =>
        typed.trim() === text
          ? (drafts.delete(key), read())
          : change("rewrite", "Rewrote", { text: typed }),
      close: read,
    });
    refill(body, nodes, h("div.entry-tools.editing", buttons));
    return area;
  }

  if (drafts.get(key)?.isOpen) edit();
  else read();
  const size = h("span.dim.small", { title: count(chars, "character") }, chars);
  return h("li.entry", h("span.dim.small", `§${index}`), body, size);
}
