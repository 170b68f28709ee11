"""Try the limits, and see how cost grows. Each command is a process, capped in memory and time.

    python benchmarks/limits.py [past] [awkward] [growth]

Exits 1 unless an input just past a limit is refused with its cause, an awkward one just inside it
is answered, and ten times the size costs at most 12 times the processor time and memory.
The times shown are processor time.
"""

import json
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from pydoc_data.topics import topics
from typing import NamedTuple

from made_corpus import page, write_corpus
from msgspec.structs import replace
from whole_process import MEMTEND

from memtend.core import limits
from memtend.core.files import locked
from memtend.core.text import digest
from memtend.hosts.hermes.host import Hermes
from memtend.store import ledger
from memtend.store.copies import jot_copy

MEMORY_CAP = 1024**3
PROCESSOR_SECONDS_CAP = 60
SECONDS_CAP = 300
MOST_GROWTH = 12  # linear is 10 and quadratic 100
MEMORY = "memories/MEMORY.md"
SKILL = "skills/a/SKILL.md"
RECORD = "areas/a.html"
ROOMY = "memory: {memory_char_limit: 1000000}\n"
PROSE = [s for s in " ".join(" ".join(topics.values()).split()).split(". ") if 60 < len(s) < 200]

Files = dict[str, str | int]
"""A number stands for a file of that many bytes."""


class Ran(NamedTuple):
    status: int
    said: str
    processor_seconds: float
    megabytes: float


class Case(NamedTuple):
    name: str
    files: Files
    command: str
    cause: str = ""


def run(home: Path, command: str) -> Ran:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        resource.setrlimit(resource.RLIMIT_CPU, (PROCESSOR_SECONDS_CAP,) * 2)
        signal.alarm(SECONDS_CAP)

    places = {"HERMES_HOME": str(home), "MEMHTML_ROOT": str(home / "corpus")}
    words = [sys.executable, "-c", command] if "\n" in command else [MEMTEND, *command.split()]
    with tempfile.TemporaryFile() as out:
        process = subprocess.Popen(
            words,
            cwd=home,
            env={**os.environ, **places, "MEMTEND_JUDGE": "rules"},
            stdout=out,
            stderr=out,
            preexec_fn=cap,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        said = " ".join(out.read(100_000).decode(errors="replace").split())
    megabytes = usage.ru_maxrss / (1024**2 if sys.platform == "darwin" else 1024)
    spent = usage.ru_utime + usage.ru_stime
    return Ran(process.returncode, said, spent, megabytes)


@contextmanager
def profile_of(files: Files) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        home, files = Path(folder), {MEMORY: "The wiki is on port 80."} | files
        if RECORD in files:
            write_corpus(home / "corpus", iter([(RECORD, str(files.pop(RECORD)))]))
        for name, content in files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(content if isinstance(content, str) else "", "utf-8")
            if isinstance(content, int):
                os.truncate(home / name, content)
        yield home


def skill(body: str = "Text.", fields: str = "", name: str = "a") -> str:
    return f"---\nname: {name}\ndescription: Does a job.\n{fields}---\n{body}"


def runnable(body: str = "Text.", name: str = "a", **block: object) -> str:
    kind = "composed" if "steps" in block else "template"
    return skill(body, f"metadata: {json.dumps({'memtend': {'kind': kind, **block}})}\n", name)


def staged(number: int = 0, subsystem: str = "memory", **payload: str) -> Files:
    return {f"pending/{subsystem}/{number:08x}.json": json.dumps({"payload": payload})}


def nested(depth: int) -> str:
    return "[" * depth + "]" * depth


class Excessive(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        name, _, hops = self.path[1:].partition("/")
        bodies = {"large": "x" * (limits.REPLY_BYTES + 1), "deep": nested(limits.REPLY_DEPTH + 2)}
        time.sleep((limits.REQUEST_SECONDS + 1) * (name == "slow"))
        with suppress(OSError):
            self.send_response(302 if hops.strip("0") else 200)
            self.send_header("Location", f"/moved/{int(hops or 0) - 1}")
            self.end_headers()
            self.wfile.write(bodies.get(name, "{}").encode())

    def log_message(self, *_: object) -> None:
        pass


def past_cases(base: str) -> Iterator[Case]:
    corpus, collapse = {RECORD: page("A", "A claim.")}, "curate collapse --dry-run"
    for name, path, limit, command in (
        ("memory file", MEMORY, limits.MEMORY_FILE_BYTES, "audit"),
        ("config.yaml", "config.yaml", limits.CONFIG_BYTES, "config get memory"),
        ("skill", SKILL, limits.DOCUMENT_BYTES, "skills load a"),
        ("note", "notes/a.md", limits.DOCUMENT_BYTES, "audit"),
        ("staged write", "pending/memory/a.json", limits.PENDING_BYTES, "memory pending"),
        ("pairs", "f", limits.PAIRS_BYTES, "compare --pairs f"),
        ("file of ours", "memtend/choices.json", limits.STATE_FILE_BYTES, "pin"),
        ("charter", "f", limits.DOCUMENT_BYTES, f"{collapse} --charter f"),
        ("rulings", "f", limits.PLAN_BYTES, f"{collapse} --rulings f"),
        ("plan", "f", limits.PLAN_BYTES, f"{collapse} --plan f"),
        ("corpus settings", "corpus/memhtml.config.json", limits.CONFIG_BYTES, collapse),
    ):
        yield Case(name, corpus | {path: limit + 1}, command, "larger than the limit")
    repeats = f"a: &a {'x' * 1000}\nb: [{'*a,' * (limits.YAML_ALIAS_CHARS // 1000 + 2)}]\n"
    values = f"metadata: {{memtend: {{kind: template, expect: [{'a,' * limits.RECIPE_VALUES}]}}}}"
    for name, text, cause in (
        ("skill written", skill("x" * limits.SKILL_CHARS), "100,000 characters"),
        ("front matter", skill(fields=f"a: {'x' * limits.FRONT_MATTER_CHARS}\n"), "20,000"),
        ("YAML depth", skill(fields=f"a: {nested(limits.YAML_DEPTH)}\n"), "too deeply"),
        ("YAML aliases", skill(fields=repeats), "aliases"),
        (
            "block values",
            skill(fields=f"{values}\n"),
            "too large",
        ),
        ("block depth", runnable(expect=json.loads(nested(limits.RECIPE_DEPTH + 1))), "deeply"),
        (
            "steps",
            runnable(steps=[{"id": "s", "skill": "b"}] * (limits.SKILL_CALLS + 1)),
            "1 to 50",
        ),
    ):
        yield Case(name, {"f": text}, "skills create a --file f", cause)
    entries = "\n§\n".join("x" * (limits.AUDITED_ENTRIES + 1))
    yield Case("entries audited", {MEMORY: entries}, "audit", "10,000")
    deep = f"skills/{'d/' * limits.FOLDER_DEPTH}a/SKILL.md"
    yield Case("folder depth", {deep: skill()}, "skills show a", "no skill")
    chain: Files = {
        f"skills/s{n}/SKILL.md": runnable(name=f"s{n}", steps=[{"id": "s", "skill": f"s{n + 1}"}])
        for n in range(limits.SKILL_DEPTH)
    } | {f"skills/s{limits.SKILL_DEPTH}/SKILL.md": runnable(name=f"s{limits.SKILL_DEPTH}")}
    yield Case("skills nested", chain, "skills run s0", "past the depth")
    loud = runnable("{{x}}" * 1001, parameters={"required": ["x"]})
    word = "x" * (limits.SKILL_OUTPUT_CHARS // 1000)
    yield Case("skill output", {SKILL: loud}, f"skills run a --arg x={word}", "1,000,000")
    for name, path, cause in (
        ("reply size", "large", "over the limit"),
        ("reply depth", "deep", "nested over"),
        ("redirects", f"moved/{limits.REDIRECTS + 1}", "redirects more than"),
        ("request time", "slow", "timed out"),
    ):
        files: Files = {"config.yaml": f"skills: {{allowed_hosts: ['{base}']}}"}
        files[SKILL] = runnable(request={"url": f"{base}/{path}"}, expect=["a"])
        yield Case(name, files, "skills run a", cause)
    for name, body in (
        ("record size", "x" * limits.RECORD_CHARS),
        ("record tags", "<br>" * limits.RECORD_TAGS),
    ):
        yield Case(name, {RECORD: page("A", "A claim.", body)}, "corpus check", "more than")
    hook = {"config.yaml": f"memtend: {{governor_hook: sleep {limits.HOOK_SECONDS + 1}}}"}
    yield Case("governor hook", {**hook}, "memory add Tea.", "no answer in")
    for name, script, cause in (
        ("script memory", f"x = 'x' * {limits.SCRIPT_MEMORY_BYTES + 1}", "MemoryError"),
        ("script writing", f"put('a', 'x' * {limits.SCRIPT_WRITTEN_CHARS + 1})", "may write"),
        ("script time", "while True: pass", "stopped after"),
    ):
        program = (
            "from memtend.curate.sandbox import ScriptFiles, run_script\n"
            f"print(run_script({script!r}, ScriptFiles(None), {limits.SCRIPT_SECONDS}, str))"
        )
        yield Case(name, {}, program, cause)
    yield Case("lock", {}, "memory add Tea.", "has held")


def past() -> Iterator[bool]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Excessive) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for case in past_cases(f"http://127.0.0.1:{server.server_port}"):
            lock = "memtend/lock" if case.name == "lock" else "idle"
            with profile_of(case.files) as home, locked(home / lock):
                ran = run(home, case.command)
            yield report(case.name, ran, case.cause in ran.said)
        server.shutdown()


def awkward_cases() -> Iterator[Case]:
    for unit in ("a", " ", "\n", "a ", "1.", "(", "`", "a=", "A is 1. ", "第", f"\n§\n{'x' * 49}"):
        text = "x" + unit * ((limits.MEMORY_FILE_BYTES - 2) // len(unit.encode())) + "x"
        yield Case(f"memory of {unit[:8]!r}", {MEMORY: text}, "trim --force")
    keys = "".join(f"k{n:05}: [1]\n" for n in range(limits.CONFIG_BYTES // 12 - 10))
    yield Case("config of keys", {"config.yaml": keys}, "config set memory.memory_char_limit 9")
    for unit in ("\n", "\n--- ", "{{", "a "):
        text = skill("x" + unit * ((limits.DOCUMENT_BYTES - 100) // len(unit)))
        yield Case(f"skill of {unit!r}", {SKILL: text}, "audit")
    dice, size = random.Random(1), limits.SKILL_CHARS - 100
    for name, letters in (
        ("line", "abcdefgh "),
        ("lines", "abcdefgh " * 9 + "\n"),
        ("script", [chr(0x4E00 + n) for n in range(200)]),
    ):
        one, other = ("".join(dice.choices(letters, k=size)) for _ in range(2))
        patch = staged(
            0,
            "skills",
            action="patch",
            name="a",
            old_string=f"A\n{other[: size // 2]}\nZ" if name == "lines" else other,
            new_string="x",
        )
        yield Case(f"patch, unlike {name}", {SKILL: skill(one)} | patch, "skills pending")
    head = "".join(f'<meta name="memhtml-entity" content="a:{n}">\n' for n in range(19_000))
    for name, text in (
        ("entities", page("A", "A claim.", head=head)),
        ("nesting", page("A", "A claim.", "<em>" * (limits.RECORD_TAGS - 50))),
        ("one word", page("A", "a" * (limits.RECORD_CHARS - 1000))),
    ):
        yield Case(f"record of {name}", {RECORD: text}, "curate run --model fake")


def awkward() -> Iterator[bool]:
    for case in awkward_cases():
        with profile_of(case.files) as home:
            ran = run(home, case.command)
        yield report(case.name, ran, ran.status == 0)


def report(name: str, ran: Ran, is_right: bool) -> bool:
    verdict = "" if is_right else f"FAILED, exit {ran.status}: {ran.said[:200]}"
    print(
        f"{name:<30}{ran.processor_seconds:6.2f} s {ran.megabytes:5.0f} MB  {verdict}", flush=True
    )
    return is_right


def sentences(count: int, seed: int = 0) -> list[str]:
    return [f"{text}." for text in random.Random(seed).sample(PROSE, count)]


def with_entries(count: int) -> Files:
    return {MEMORY: "\n§\n".join(sentences(count)), "config.yaml": ROOMY}


def with_skills(count: int) -> Files:
    return with_entries(20) | {
        f"skills/s{n}/SKILL.md": skill("\n".join(sentences(30, n + 1)), name=f"s{n}")
        for n in range(count)
    }


def with_pending(count: int) -> Files:
    files = with_entries(20)
    for number, text in enumerate(sentences(count, 1)):
        files |= staged(number, action="add", content=text)
    return files


def with_patches(count: int) -> Files:
    files: Files = {f"skills/s{n}/SKILL.md": skill(name=f"s{n}") for n in range(count)}
    for n in range(count):
        files |= staged(
            n, "skills", action="patch", name=f"s{n}", old_string="Text", new_string="Go"
        )
    return files


def fill_ledger(home: Path, count: int) -> None:
    """Each event removed an entry of its own, which recall has to search."""
    profile = Hermes(home)
    run(home, "memory remove wiki")
    model, events = ledger.read_events(profile)[0], []
    for number in range(count - 1):
        text = f"{PROSE[number % len(PROSE)]} ({number})."
        jot_copy(profile, digest(text), text.encode())
        entries = (replace(model.entries[0], before=digest(text)),)
        events.append(replace(model, id=f"{number:08x}", approval=str(number), entries=entries))
    ledger.append(profile, *ledger.chain(profile, events))


def growth() -> Iterator[bool]:
    of_ledger = (
        "status",
        "log",
        "log --verify --json",
        "recall loop",
        "memory add Tea.",
        "undo",
        "audit",
    )
    subjects: tuple[tuple[str, int, Callable[[int], Files], tuple[str, ...]], ...] = (
        ("entries", 20, with_entries, ("audit", "trim --force", "memory add Tea.")),
        ("entries", 150, with_entries, ("audit", "trim --force", "memory add Tea.")),
        (
            "skills",
            100,
            with_skills,
            ("skills list", "skills search loop", "trim --force", "skills sweep --force", "status"),
        ),
        ("pending", 100, with_pending, ("memory pending", "status", "review --list")),
        ("patches", 100, with_patches, ("skills pending", "skills approve --clean", "undo")),
        ("events", 10_000, lambda _: {}, of_ledger),
    )
    for subject, usual, files_of, commands in subjects:
        runs = []
        for count in (usual, 10 * usual):
            with profile_of(files_of(count)) as home:
                if subject == "events":
                    fill_ledger(home, count)
                runs.append([run(home, command) for command in commands])
        print(f"{usual:,} and {10 * usual:,} {subject}")
        for command, small, large in zip(commands, *runs, strict=True):
            times = large.processor_seconds / small.processor_seconds
            is_linear = max(times, large.megabytes / small.megabytes) <= MOST_GROWTH
            is_done = small.status == large.status == 0
            yield report(f"  {command:<23}x{times:<4.1f}", large, is_linear and is_done)


def main() -> int:
    parts = {part.__name__: part for part in (past, awkward, growth)}
    results = []
    for name in sys.argv[1:] or parts:
        results += (found := list(parts[name]()))
        print(f"{name}: {sum(found)} of {len(found)}\n")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
