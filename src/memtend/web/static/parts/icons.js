import { h } from "../dom.js";

const PATHS = {
  inbox: "M3 13h5l1.5 3h5l1.5-3h5M3 13l3-8h12l3 8v6H3z",
  memory: "M6 3h9l4 4v14H6zM9.5 12h6M9.5 16h6M9.5 8h2",
  skills: "M13 3 5 13.5h6L10 21l9-11h-6.5z",
  corpus: "M4 4h4v16H4zM8 7h4v13H8zM13.5 7.5l3.5-1 3.5 12.5-3.5 1z",
  history: "M4 12a8 8 0 1 0 2.5-5.8L4 8.5M4 4v4.5h4.5M12 8v4.5l3 1.5",
  settings:
    "M4 7h9M17 7h3M4 17h3M11 17h9M13 7a2 2 0 1 0 4 0 2 2 0 1 0-4 0M7 17a2 2 0 1 0 4 0 2 2 0 1 0-4 0",
  check: "m5 12.5 4.5 4.5L19 7.5",
  warning: "M12 4 3 19.5h18zM12 10v4.5M12 17v.1",
  lock: "M6 11h12v9H6zM8.5 11V7.5a3.5 3.5 0 0 1 7 0V11",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0 6.5 6.5 0 1 0-13 0M15.5 15.5 20 20",
  back: "m14 6-6 6 6 6",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: PATHS[name] }));
