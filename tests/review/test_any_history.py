"""Seeded histories of writes, approvals, trims, undos, outside edits, git and sweeps."""

import json
import random
import re
import subprocess
from contextlib import suppress
from unittest.mock import patch

import pytest

from memtend.core.text import digest
from memtend.store import copies
from memtend.store.copies import packs_in, read_pack
from tests.harness import git, runnable_text, skill_text

_MARK = re.compile(r"\bzq[a-z]+x\b")
_TOKEN = re.compile(r"ghp_\w{36}")
_HIDDEN = b"[REDACTED SECRET]"
NAMES = ("alpha", "beta", "rotate-db-creds")


def token_of(mark):
    return "gh" + "p_" + digest(mark)[:36]


def before_a_purge(data):
    """Each text that it may have been. A staged write's summary hides its token from the start."""
    start, hidden, rest = data.partition(_HIDDEN)
    if not hidden:
        return [data]
    tokens = [token_of(mark).encode() for mark in _MARK.findall(start.decode())[-1:]]
    return [start + value + end for value in (hidden, *tokens) for end in before_a_purge(rest)]


class History:
    """Each text carries a word of its own, by which it is followed."""

    def __init__(self, home, seed):
        self.home, self.rng = home.ceiling(600).gate(), random.Random(seed)
        self.allowed, self.remembered, self.in_skills, self.made = set(), set(), set(), 0
        self.approved, self.accepted = {}, set()
        git(home.path, "init", "-q")
        self.run("status")
        self.commit()

    def mark(self):
        self.made += 1
        return f"zq{''.join(chr(97 + int(digit)) for digit in str(self.made))}x"

    def entry(self):
        forms = (
            "Never paint the {} shed.",
            "Yesterday I fixed the {} test.",
            "The {} key is in box 4.",
            "The {} build uses {token} now.",
            "The {} password is rotate-db-creds",
            "The {} password is tea-kettle9",
        )
        mark = self.mark()
        return self.rng.choice(forms).format(mark, token=token_of(mark))

    def skill(self, name):
        return self.rng.choice([skill_text, runnable_text])(name, self.entry())

    def entries(self):
        return self.home.entries() if self.home.file().exists() else []

    def run(self, *words):
        ran = self.home.run(*words)
        assert ran.envelope.get("code") != "ERR_UNKNOWN"
        return ran

    def write_memory(self):
        old = self.rng.choice(_MARK.findall(" ".join(self.entries())) or ["nothing"])
        words = self.rng.choice(
            [("add", self.entry()), ("replace", old, self.entry()), ("remove", old)]
        )
        self.run("memory", *words)

    def write_skill(self):
        name, file = self.rng.choice(NAMES), self.home.path / "new.md"
        file.write_text(self.skill(name))
        words = self.rng.choice(
            [("create", "--file", file)] * 2
            + [("edit", "--file", file), ("delete",), ("delete", "--hard")]
        )
        self.run("skills", words[0], name, *words[1:])

    def decide(self):
        waiting = sorted(
            self.home.path.glob("pending/*/*.json"),
            key=lambda p: json.loads(p.read_text())["created_at"],
        )
        if waiting:
            record, verb = self.rng.choice(waiting), self.rng.choice(["approve"] * 3 + ["reject"])
            payload = json.loads(record.read_text())["payload"]
            ran = self.run(record.parent.name, verb, record.stem)
            if ran.status == 0 and verb == "approve":
                marks = _MARK.findall(payload.get("content", ""))
                self.allowed.update(marks)
                self.approved[ran.data["events"][0]] = marks

    def trim(self):
        # To cut an entry that is shown as a password would confirm that guess.
        entries = self.home.propose()["entries"]
        items = [i for i in entries if i["store"] == "MEMORY" and "password" not in i["current"]]
        if items:
            item = self.rng.choice(items)
            self.home.apply(
                f"{'remove' if item['verdict'] == 'KEEP' else 'apply'} MEMORY {item['index']}"
            )

    def undo(self):
        events = self.run("log").data["events"]
        self.run(
            "undo", *[self.rng.choice(events)["id"]] if events and self.rng.random() < 0.5 else []
        )

    def edit_outside(self):
        if self.rng.random() < 0.7:
            text = self.entry()
            self.home.write(*self.entries()[self.rng.randint(0, 1) :], text)
        else:
            text = self.skill(name := self.rng.choice(NAMES))
            self.home.put(f"skills/{name}/SKILL.md", text)
        self.allowed.update(_MARK.findall(text))
        self.run("status")  # only what memtend has once seen can be kept

    def settle_drift(self):
        shown, verb = self.run("drift").out, self.rng.choice(["accept", "revert"])
        if self.run("drift", verb, "--all").status == 0 and verb == "accept":
            self.accepted.update(_MARK.findall(shown.replace("\\n", " ")))

    def commit(self):
        git(self.home.path, "add", "-A")
        git(self.home.path, "commit", "-q", "--allow-empty", "-m", "A backup")
        assert "memtend" not in git(self.home.path, "ls-files")

    def go_back_with_git(self):
        commit = self.rng.choice(git(self.home.path, "rev-list", "HEAD").split())
        moves = (["stash", "-u"], ["reset", "--hard"], ["clean", "-fd"], ["checkout", commit, "."])
        with suppress(subprocess.CalledProcessError):  # there may be nothing to check out
            git(self.home.path, *self.rng.choice(moves))
        self.home.file().parent.mkdir(exist_ok=True)
        self.run("status")

    def prune(self):
        assert self.run("prune", "--now", "2099-01-01").status == 0

    def sweep(self):
        self.run("skills", "sweep", "--force", "--now", "2099-01-01")

    def restore(self):
        self.run("skills", "restore", self.rng.choice(NAMES))

    def check(self):
        theirs = self.home.theirs().items()
        files = {name: data.decode() for name, data in theirs if not name.startswith(".git/")}
        hot = set(_MARK.findall(files.get("memories/MEMORY.md", "")))
        skills = {
            m
            for name, text in files.items()
            if name.startswith("skills/")
            for m in _MARK.findall(text)
        }
        assert hot | skills <= self.allowed, "went live unapproved"
        for mark in self.remembered - hot:
            assert mark in self.run("recall", mark).data["hits"][0]["text"]
        assert self.in_skills - skills <= set(
            _MARK.findall(self.home.ours().decode(errors="replace"))
        )
        self.remembered |= hot
        self.in_skills |= skills
        self.check_purges(files)
        self.check_what_runs()

    def check_purges(self, files):
        """A purge changes nothing but the credential, and leaves none that has gone."""
        profile = self.home.profile
        packs = map(read_pack, packs_in(copies.pack_folder(profile)))
        loose = {key: copies.stored_copy(profile, key) for key, _ in copies.loose_copies(profile)}
        for key, data in (item for kept in (loose, *packs) for item in kept.items()):
            assert key in map(digest, before_a_purge(data)), data
        theirs = set(_TOKEN.findall("".join(t for n, t in files.items() if n != "new.md")))
        ours = set(_TOKEN.findall(self.home.ours().decode(errors="replace")))
        # A revert needs the accepted text of a skill that was changed outside.
        waiting = json.dumps(self.run("status").data["drift"]) if ours - theirs else ""
        assert ours <= theirs or "The skill" in waiting

    def check_what_runs(self):
        undone = self.run("log").data["undone"]
        standing = (marks for event, marks in self.approved.items() if event not in undone)
        may_run = self.accepted.union(*standing)
        for name in NAMES:
            live = self.home.path / f"skills/{name}/SKILL.md"
            if live.exists() and (ran := self.run("skills", "run", name)).status == 0:
                is_runnable = "template" in live.read_text()
                assert not is_runnable or set(_MARK.findall(ran.data["output"])) <= may_run


@pytest.mark.parametrize("seed", range(3))
def test_nothing_stored_is_lost_and_nothing_gated_goes_live_unapproved(home, seed):
    play(home, seed, steps=50)


@patch.object(copies, "_PACK_COPIES", 40)
def play(home, seed, steps):
    history = History(home, seed)
    moves = {
        history.write_memory: 4,
        history.write_skill: 3,
        history.decide: 7,
        history.trim: 1,
        history.undo: 3,
        history.edit_outside: 2,
        history.settle_drift: 1,
        history.sweep: 1,
        history.restore: 1,
        history.commit: 2,
        history.go_back_with_git: 2,
        history.prune: 1,
    }
    for move in history.rng.choices(list(moves), list(moves.values()), k=steps):
        move()
        history.check()
    assert history.remembered
    assert history.run("log", "--verify").status == 0
