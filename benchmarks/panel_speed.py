"""The panel with 1,000 staged writes, 2,000 skills and 10,000 records. Exits 1 unless each page
answers in under 200 ms warm, and the next item follows a decision as soon.

python benchmarks/panel_speed.py

A page's time is that of all the requests that fill it, sent one after another over loopback to a
real server, while an event stream is open as it is in a browser. Decisions are made in Chromium,
by key, each as soon as the page takes it, and timed from the press to the frame that shows the next
diff. That part is skipped without Chromium or Playwright.
"""

import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import made_corpus
import skills_speed
from whole_process import MEMTEND

from memtend.cli.commands.demo import SAMPLE

WRITES, RECORDS, RUNS, TARGET_MS = 1000, 10_000, 11, 200
DECISIONS = 20
# Gives the milliseconds until the next item is drawn, and until that takes an answer.
DECIDE = """async (key) => {
  const end = performance.now() + 20000;
  const until = async (isSo) => {
    while (!isSo()) {
      if (performance.now() > end) throw Error(document.querySelector(".detail").innerText);
      await new Promise(requestAnimationFrame);
    }
  };
  const shown = () => document.querySelector(".card:has(.diff) .card-head code")?.textContent;
  const isArmed = () => document.querySelector(".card .actions:enabled");
  const press = (key) =>
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  await until(() => shown() && isArmed());
  const [before, started] = [shown(), performance.now()];
  press(key);
  document.querySelector(".actions form")?.requestSubmit();
  await until(() => shown() && shown() !== before);
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  const drawn = performance.now() - started;
  await until(isArmed);
  return [drawn, performance.now() - started];
}"""


def build(home: Path, corpus: Path) -> None:
    skills_speed.build(home)
    (home / "memories").mkdir()
    for file in (SAMPLE / "memories").iterdir():
        (home / "memories" / file.name).write_bytes(file.read_bytes())
    made_corpus.write_corpus(corpus, made_corpus.records(RECORDS))

    def run(line: str) -> None:
        words = [MEMTEND, "--home", home, "--repo", corpus, *line.split()]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    run("init")
    stage(home, "old", 500)
    run(f"memory reject {' '.join(path.stem for path in home.glob('pending/memory/*'))}")
    run(f"skills reject {' '.join(path.stem for path in home.glob('pending/skills/*'))}")
    stage(home, "new", WRITES)
    for line in ("audit", "trim --force", "curate run --model fake"):
        run(line)


def stage(home: Path, prefix: str, count: int) -> None:
    """As Hermes leaves them: half add to memory, and half patch a skill."""
    dice, skills = random.Random(prefix), sorted(home.rglob("SKILL.md"))
    for number in range(count):
        skill = dice.choice(skills)
        line = skill.read_text("utf-8").split("\n")[-2]
        patch = {
            "name": skill.parent.name,
            "old_string": line,
            "new_string": f"{line} Or {number}.",
        }
        subsystem, payload = [
            ("memory", {"action": "add", "content": line}),
            ("skills", {"action": "patch", **patch}),
        ][number % 2]
        path = home / "pending" / subsystem / f"{prefix}{number:05}.json"
        path.write_text(json.dumps({"created_at": 1.78e9 + number, "payload": payload}))


class Client:
    def __init__(self, address: str) -> None:
        self.address = address
        self._base, _, token = address.partition("?token=")
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def open(self, path: str, body: object = None):
        data = body and json.dumps(body).encode()
        request = Request(f"{self._base}api/{path}", data, self._headers)
        return build_opener(ProxyHandler({})).open(request)

    def ask(self, path: str, body: object = None) -> dict:
        with self.open(path, body) as reply:
            return json.load(reply)["data"]

    def milliseconds(self, *requests: str | tuple[str, object]) -> float:
        started = time.perf_counter()
        for request in requests:
            self.ask(request) if isinstance(request, str) else self.ask(*request)
        return (time.perf_counter() - started) * 1000


def pages(client: Client, home: Path, word: str) -> dict[str, list]:
    """What the page's script asks for, with the item that it opens."""
    skill = sorted(home.rglob("SKILL.md"))[0].parent.name
    ref = quote(client.ask("corpus")["branches"][0]["ref"])
    choices = {"proposal": client.ask("trim")["proposal"]["id"], "choices": []}
    return {
        "Inbox": ["inbox?folded=true", "change?kind=skills&id=new00001"],
        "the advice": ["plan", "plan/adviser"],
        "Memory": ["memory", "memory/sizes", "drift", "trim", "trim", ("trim/preview", choices)],
        "Skills": ["skills", f"skill?name={skill}", "jobs"],
        "skills' check": ["skills/check?limit=1&pairLimit=1", f"skill/check?name={skill}"],
        "tidyings": ["skills/tidyings", "skills/tidy-state"],
        "Corpus": ["corpus", "corpus", f"branch?ref={ref}"],
        "History": ["decisions"],
        "Settings": ["settings", "panel"],
        "skill search": ["skills?query=deploy+to+staging"],
        "corpus search": [f"corpus/search?query={word}"],
        "recall": [f"recall?query={word}"],
    }


def measure(client: Client, home: Path) -> bool:
    word = next(made_corpus.records(RECORDS))[0].split("/")[-1].split("-")[0]
    requests = pages(client, home, word)
    cold = {name: client.milliseconds(*asked) for name, asked in requests.items()}
    with client.open("events") as stream:
        stream.readline()
        warm = {
            name: statistics.median(client.milliseconds(*asked) for _ in range(RUNS))
            for name, asked in requests.items()
        }
        for name in requests:
            print(f"{name:<16}{warm[name]:6.0f} ms warm {cold[name]:6.0f} ms the first time")
    return max(warm.values()) < TARGET_MS


def measure_decisions(client: Client) -> bool:
    found = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    path = os.environ.get("MEMTEND_CHROMIUM") or next(found, None)
    if not (path and find_spec("playwright")):
        print("The decisions were not measured: that needs Chromium and Playwright.")
        return True
    from playwright.sync_api import sync_playwright

    slowest = 0.0
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=path).new_page()
        tab.goto(client.address)
        for name, kind, key in (("rejecting", "Memory", "r"), ("approving", "Skills", "a")):
            with tab.expect_event("requestfinished", lambda sent: "as-listed" in sent.url):
                tab.locator(".filters").get_by_role("button", name=kind).click()
            tab.wait_for_timeout(1000)  # the first item is read
            drawn, armed = zip(*(tab.evaluate(DECIDE, key) for _ in range(DECISIONS)), strict=True)
            for what, times in (("is on screen", drawn), ("takes an answer", armed)):
                figures = f"{statistics.median(times):6.0f} ms, at most {max(times):.0f} ms"
                print(f"{f'{name}: the next {what}':<38}{figures}")
            slowest = max(slowest, *drawn)
    return slowest < TARGET_MS


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        home, corpus = Path(folder, "home"), Path(folder, "corpus")
        build(home, corpus)
        command = [MEMTEND, "--home", home, "--repo", corpus, "serve", "--alone", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                client = Client(server.stdout.readline().strip())
                return 0 if all([measure(client, home), measure_decisions(client)]) else 1
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
