"""Builds the set-ups in cases/agents_*.yaml on disk. They are invented and model-labelled.

A case has an `id`, an `agent`, and `files`. A file's name starts with `home/` (the agent's own
folder), `project/`, or `memory/` (Claude Code's memory for the project). Optional fields:

    before    files of the project's first commit; the second replaces or deletes them
    links     symbolic links, by name
    windows   files that get a BOM and CRLF
    start     the subfolder in which the agent starts

`faults` and `traps` have `kinds`, a `note`, and `at`: for each file concerned, some words of the
entry, or "" for the whole file. In a file's text, `<<key github>>` is a credential made from a
seed, and a line `<<facts to 900 bytes>>` is filler, up to that size of the file so far.
"""

import os
import random
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import msgspec
import yaml
from trim_quality import SHAPES

HOMES = {"claude": ".claude", "codex": ".codex", "openclaw": ".openclaw"}
KEY = re.compile(r"<<key (\w+)>>")
FILLER = re.compile(r"<<(\w+) to (\d+) (\w+)>>\n")
SIZES = {
    "lines": lambda text: text.count("\n"),
    "units": lambda text: len(text.encode("utf-16-le")) // 2,
    "bytes": lambda text: len(text.encode()),
}
WORDS = {
    "thing": "importer ledger scheduler widget gateway report catalogue exporter parser dashboard"
    " mailer archive sampler planner resolver uploader",
    "data": "invoices receipts vouchers timesheets parcels bookings readings tickets quotes refunds"
    " contracts surveys rosters labels permits samples",
    "field": "region currency owner weekday supplier priority language colour depot weight",
    "team": "finance support logistics design legal research sales security",
    "ru": "счета заявки отгрузки договоры остатки платежи маршруты накладные отзывы тарифы",
    "ja": "請求書 在庫 予約 配送 見積 契約 勤怠 返品 点検 会員",
}
FACTS = (
    "The {name} {thing} groups {data} by {field} before {other} reads them.",
    "Questions about {name} {data} go to {team}, whose contact is {other}.",
    "{name} is what {team} calls the {thing} for {other} {data}.",
    "Each batch from {name} carries {number} {data}, sorted on {field} for {other}.",
    "{name} {data} keep their {field} in a column named after {other}.",
    "For {other}, the {name} {thing} caches {data} for {number} seconds.",
    "Customers of {name} see {data} through {other}, one {field} per page.",
    "{other} supplies the {field} that {name} prints on its {data}.",
)
STYLES = {
    "facts": FACTS,
    "index": FACTS,
    "emoji": tuple(f"📦 {fact} 🔎 {FACTS[n - 3]} 🧭" for n, fact in enumerate(FACTS)),
    "russian": (
        "Модуль {name} передаёт {ru} в {other} пакетами по {number} записей.",
        "За {ru} клиента {name} отвечает группа {other}, кабинет {number}.",
        "{name} хранит {ru} отдельно, а {other} строит по ним сводку для бухгалтерии.",
    ),
    "japanese": (
        "{name}は{ja}のデータを{number}件ずつまとめ、担当部署の確認を経てから{other}へ渡す仕組み。"
        "画面の表示名と帳票の項目名の対応表も載せている。",
        "{name}の{ja}に関する問い合わせ窓口は{other}で、内線番号は{number}。"
        "受付の手順と、回答に使う文面の見本をまとめてある。",
    ),
}
INDEX_STYLES = ("index", "emoji", "japanese")


class Label(msgspec.Struct, forbid_unknown_fields=True):
    kinds: list[str]
    note: str
    at: dict[str, str]


class Case(msgspec.Struct, forbid_unknown_fields=True):
    id: str
    agent: str
    files: dict[str, str]
    faults: list[Label] = []
    traps: list[Label] = []
    before: dict[str, str] = {}
    links: dict[str, str] = {}
    windows: list[str] = []
    start: str = ""


@dataclass
class Setup:
    """A case on disk, in a home folder of its own."""

    case: Case
    user: Path

    @property
    def home(self) -> Path:
        return self.user / HOMES[self.case.agent]

    @property
    def project(self) -> Path:
        return self.home / "workspace" if self.case.agent == "openclaw" else self.user / "code/app"

    @property
    def roots(self) -> list[Path]:
        return [self.project, self.home]

    @property
    def names(self) -> list[str]:
        return [*self.case.files, *self.case.links]

    def path(self, name: str) -> Path:
        slug = re.sub("[^A-Za-z0-9]", "-", str(self.project))
        memory = self.home / "projects" / slug / "memory"
        folder, _, rest = name.partition("/")
        return {"home": self.home, "project": self.project, "memory": memory}[folder] / rest


def load(path: Path) -> list[Case]:
    return msgspec.convert(yaml.safe_load(path.read_text(encoding="utf-8")), list[Case])


def build(case: Case, user: Path) -> Setup:
    setup = Setup(case, user)
    setup.home.mkdir(parents=True)
    setup.project.mkdir(parents=True)
    git(setup, "init", "--initial-branch=main")
    write(setup, case.before)
    commit(setup, "Start")
    for name in case.before:
        setup.path(name).unlink()
    files = expanded(case)
    write(setup, files)
    for name, target in case.links.items():
        setup.path(name).symlink_to(target)
    commit(setup, "Rework")
    for label in case.faults + case.traps:
        for name, words in label.at.items():
            if words not in setup.path(name).read_text(encoding="utf-8"):
                raise ValueError(f"{case.id}: {name} does not hold {words!r}")
    return setup


def write(setup: Setup, files: dict[str, str]) -> None:
    for name, text in files.items():
        if name in setup.case.windows:
            text = "\ufeff" + text.replace("\n", "\r\n")
        setup.path(name).parent.mkdir(parents=True, exist_ok=True)
        setup.path(name).write_bytes(text.encode())


def commit(setup: Setup, message: str) -> None:
    git(setup, "add", "--all")
    author = ("-c", "user.name=Dev", "-c", "user.email=dev@example.com")
    git(setup, *author, "commit", "--allow-empty", "--message", message)


def git(setup: Setup, *words: str) -> None:
    env = {"HOME": str(setup.user), "PATH": os.defpath, "GIT_CONFIG_NOSYSTEM": "1"}
    subprocess.run(["git", *words], cwd=setup.project, env=env, check=True, capture_output=True)


def expanded(case: Case) -> dict[str, str]:
    """The case's files with keys and filler, and a topic file for each filler line of an index."""
    rng = random.Random(case.id)
    syllables = [start + end for start in "bdfgklmnprstvz" for end in ("a", "en", "il", "o", "ur")]
    numbers = rng.sample(range(70**3), 9000)
    names = ("".join(syllables[n // 70**i % 70] for i in range(3)).title() for n in numbers)
    files = {}
    for name, template in case.files.items():
        text = ""
        for line in KEY.sub(lambda key: make_key(key[1], rng), template).splitlines(keepends=True):
            filler = FILLER.fullmatch(line)
            if not filler:
                text += line
                continue
            style, limit, size = filler[1], int(filler[2]), SIZES[filler[3]]
            while True:
                subject = next(names)
                fact = make_fact(style, subject, next(names), rng)
                topic = f"{subject.lower()}.md"
                link = f"[{subject}]({topic}) — " if style in INDEX_STYLES else ""
                entry = f"- {link}{fact}\n"
                if size(text + entry) > limit:
                    break
                text += entry
                if link:
                    files[f"memory/{topic}"] = topic_file(subject, fact)
        files[name] = text
    return files


def make_key(shape: str, rng: random.Random) -> str:
    parts = SHAPES[shape]
    return "".join(start + "".join(rng.choices(letters, k=size)) for start, letters, size in parts)


def make_fact(style: str, name: str, other: str, rng: random.Random) -> str:
    words = {slot: rng.choice(choices.split()) for slot, choices in WORDS.items()}
    number = rng.randrange(12, 900)
    return rng.choice(STYLES[style]).format(name=name, other=other, number=number, **words)


def topic_file(subject: str, fact: str) -> str:
    front = f"name: {subject.lower()}\ndescription: About {subject}\nmetadata:\n  type: project"
    return f"---\n{front}\n---\n\n{fact}\n"
