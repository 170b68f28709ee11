import { guardAim } from "./aim.js";
import { get } from "./api.js";
import { fill, h, oneAtATime } from "./dom.js";
import { follow } from "./live.js";
import { corpusPage } from "./pages/corpus.js";
import { historyPage } from "./pages/history.js";
import { inboxPage } from "./pages/inbox.js";
import { memoryPage } from "./pages/memory.js";
import { settingsPage } from "./pages/settings.js";
import { skillsPage } from "./pages/skills.js";
import { icon } from "./parts/icons.js";
import { empty, problem } from "./parts/notes.js";
import { listenToKeys, showShortcuts } from "./parts/shortcuts.js";
import { here, link } from "./place.js";
import { capital, number, setNow, setOwnModel } from "./words.js";

// A page is {node, refresh}, and may have visit(params), onUndone(events) and keys.
const PAGES = new Map([
  ["inbox", inboxPage],
  ["memory", memoryPage],
  ["skills", skillsPage],
  ["corpus", corpusPage],
  ["history", historyPage],
  ["settings", settingsPage],
]);
const byId = (id) => document.getElementById(id);
const badge = h("span.count");
let current = null;
let waiting = 0;

function showPage() {
  const { page: wanted, params } = here();
  const name = PAGES.has(wanted) ? wanted : "inbox";
  if (current?.name !== name) {
    const isFirst = !current;
    const page = PAGES.get(name)();
    // Looks that queue up behind a slow listing would leave no connection free for a decision.
    current = { name, ...page, refresh: oneAtATime(page.refresh) };
    fill(byId("main"), current.node);
    if (!isFirst) byId("main").focus();
    for (const a of byId("nav").children) a.ariaCurrent = a.hash === link(name) ? "page" : null;
    current.refresh();
  }
  current.visit?.(params);
  showCount();
}

function showCount() {
  document.title = `${waiting ? `(${waiting}) ` : ""}${capital(current.name)} · memtend`;
  fill(badge, waiting > 0 && number(waiting));
}

function onNews(news) {
  const trouble =
    news.problem === "ERR_UNAUTHORIZED"
      ? "The server has a new token. Open the address that it printed."
      : news.problem && "Not connected to memtend serve, so this may be out of date. Trying again…";
  if (byId("offline").textContent !== (trouble ?? "")) fill(byId("offline"), trouble);
  if (trouble) return;
  waiting = news.waiting;
  showCount();
  current.refresh();
}

function showRefusal(error) {
  document.body.classList.add("locked");
  const advice = "Open the address that memtend serve printed. It ends in the token.";
  const isLocked = error.code === "ERR_UNAUTHORIZED";
  const back = location.search && h("p", h("a", { href: "./" }, "Go to the first agent"));
  fill(
    byId("main"),
    h("h1.unshown", "memtend"),
    isLocked ? empty("This panel is locked", advice, "lock") : h("div.page", problem(error), back),
  );
}

function start(panel) {
  setNow(panel.now);
  setOwnModel(panel.ownModel);
  if (!panel.hasSkills) PAGES.delete("skills");
  const tab = (name) =>
    h("a", { href: link(name) }, icon(name), h("span", capital(name)), name === "inbox" && badge);
  fill(byId("nav"), [...PAGES.keys()].map(tab));
  const place = panel.places.find(({ name }) => name === panel.current);
  if (place && (place.project || panel.places.length > 1)) {
    const isAlone = panel.places.every(({ agent }) => agent === "hermes");
    const kind = isAlone ? "Profile" : place.title;
    fill(byId("profile"), `${kind} `, h("b", place.label)).hidden = false;
  }
  byId("help").addEventListener("click", showShortcuts);
  addEventListener("hashchange", showPage);
  addEventListener("memtend:acted", () => current.refresh());
  addEventListener("memtend:undone", ({ detail }) => current.onUndone?.(detail));
  listenToKeys([...PAGES.keys()], () => current.keys ?? {});
  guardAim();
  showPage();
  follow(onNews);
}

get("panel").then(start, showRefusal);
