"""The panel with 1,000 staged writes, 2,000 skills and 10,000 records. Exits 1 unless each page
answers in under 200 ms warm.

python benchmarks/panel_speed.py

A page's time is that of all the requests that fill it, sent one after another over loopback to a
real server, while an event stream is open as it is in a browser.
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, Request, build_opener

import made_corpus
import skills_speed
from whole_process import MEMTEND

from memtend.cli.commands.demo import SAMPLE

WRITES, RECORDS, RUNS, TARGET_MS = 1000, 10_000, 11, 200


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
        "Inbox": ["inbox", "write?subsystem=skills&id=new00001"],
        "Memory": ["memory", "memory/sizes", "drift", "trim", "trim", ("trim/preview", choices)],
        "Skills": ["skills", f"skill?name={skill}"],
        "Corpus": ["corpus", "corpus", f"branch?ref={ref}"],
        "History": ["history"],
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
        write = {"subsystem": "skills", "id": "new00001"}
        digest = client.ask("write?subsystem=skills&id=new00001")["digest"]
        for name, request in {
            "an approval": ("write/approve", write | {"digest": digest}),
            "then the next diff": "write?subsystem=skills&id=new00003",
            "then the inbox": "inbox",
        }.items():
            print(f"{name:<20}{client.milliseconds(request):6.0f} ms")
    return max(warm.values()) < TARGET_MS


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        home, corpus = Path(folder, "home"), Path(folder, "corpus")
        build(home, corpus)
        command = [MEMTEND, "--home", home, "--repo", corpus, "serve", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                return 0 if measure(Client(server.stdout.readline().strip()), home) else 1
            finally:
                server.terminate()


if __name__ == "__main__":
    sys.exit(main())
