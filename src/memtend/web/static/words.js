// Numbers, times and codes, as a person says them.

// Making a format costs far more than using it, and a list uses each for every row.
const NUMBER = new Intl.NumberFormat("en");
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

let clockShift = 0;
let ownModel = null;

export const setOwnModel = (model) => (ownModel = model);
export const setNow = (time) => (clockShift = Date.parse(time) - Date.now());
export const now = () => Date.now() + clockShift;
export const number = (value) => NUMBER.format(value);
export const moment = (date) => MOMENT.format(date);
export const count = (value, noun) => `${number(value)} ${value === 1 ? noun : plural(noun)}`;
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const day = (time) =>
  new Date(time).toLocaleDateString("en", { month: "short", day: "numeric" });
/** A document's own name may leave out the .md. */
export const fileName = (store) => (store.includes(".") ? store : `${store}.md`);
export const modelName = (model) => (model === ownModel ? "your agent's own model" : model);
export const entryName = ({ store, index }) => `${store} §${index}`;

const plural = (noun) => noun.replace(/ry$/, "rie") + (noun.endsWith("ch") ? "es" : "s");

export function age(time) {
  const minutes = (now() - new Date(time)) / 60_000;
  if (Number.isNaN(minutes)) return time;
  if (minutes < 1) return "just now";
  if (minutes < 60) return `${Math.floor(minutes)} min ago`;
  if (minutes < 48 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return `${Math.floor(minutes / 1440)} days ago`;
}

const ORIGINS = new Map([
  ["assistant_tool", "agent"],
  ["background_review", "background review"],
  ["foreground", "script"],
]);
export const origin = (name) => ORIGINS.get(name) ?? name;
