import { get, post } from "../api.js";
import { h } from "../dom.js";
import { section, tag, warnings } from "../parts/notes.js";
import { refreshAll, region } from "../parts/region.js";
import { attempt, toast } from "../parts/toast.js";

// Each control's name, and what it means when on and when off.
const CONTROLS = {
  memoryGate: [
    "Memory gate",
    "Writes to memory wait for you.",
    "Writes to memory apply at once, unreviewed.",
  ],
  skillsGate: [
    "Skills gate",
    "Writes to skills wait for you.",
    "Writes to plain skills apply at once, unreviewed.",
  ],
  killSwitch: [
    "Kill switch",
    "The agent can run skills, but is shut out of the rest of the library.",
    "Off, so the agent can find, read and propose skills.",
  ],
  hold: [
    "Migration hold",
    "Trim proposes nothing until you lift it.",
    "Turn it on to pause trim proposals while you move things around.",
  ],
};

export function settingsPage() {
  const reason = h("input", {
    "aria-label": "Reason for the hold",
    placeholder: "Reason (optional)",
    maxlength: 200,
    "data-name": "reason",
  });
  const controls = region(
    () => get("settings"),
    (found) => drawControls(found, reason),
  );
  const places = region(async () => {
    const { places, current } = await get("panel");
    return { places, current };
  }, drawPlaces);
  const node = h("div.page.slim", h("h1", "Settings"), controls.node, places.node);
  return { node, refresh: refreshAll(controls, places) };
}

function drawControls(found, reason) {
  const row = (control) => {
    const [name, whenOn, whenOff] = CONTROLS[control];
    const isOn = Boolean(found[control]);
    const set = async (on, why) => {
      await post("settings", { control, on, reason: why });
      toast(`${name} is ${on ? "on" : "off"}.`, {
        undo: on !== isOn && (() => set(isOn, found.hold ?? "")),
      });
    };
    const onclick = () => attempt(() => set(!isOn, reason.value));
    const toggle = h("button.switch", {
      type: "button",
      role: "switch",
      "aria-checked": isOn,
      "aria-label": name,
      "data-name": control,
      onclick,
    });
    const extra = control === "hold" && (isOn ? h("p.text", `Reason: ${found.hold}`) : reason);
    return h(
      "li.setting",
      h("div", h("b", name), h("p.dim", isOn ? whenOn : whenOff), extra),
      toggle,
    );
  };
  return h("div.stack", warnings(found.warnings), h("ul.rows.boxed", found.offered.map(row)));
}

function drawPlaces({ places, current }) {
  const row = ({ name, label, title, home, project }) => {
    const address = new URL(location.href);
    address.searchParams.set("profile", name);
    address.hash = "";
    const words = project ? `${title} in ${label}` : label;
    const go =
      name === current
        ? tag("open", "info")
        : h("a", { href: address, "aria-label": `Switch to ${words}` }, "Switch");
    return h("li.setting", h("div", h("b", label), h("p.dim", h("code", project ?? home))), go);
  };
  const kindOf = ({ agent, title }) => (agent === "hermes" ? "Hermes profiles" : title);
  return [...Map.groupBy(places, kindOf)].map(([kind, own]) =>
    section(kind, h("ul.rows.boxed", own.map(row))),
  );
}
