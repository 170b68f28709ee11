"""Seeded histories of writes, approvals, trims, undos, outside edits and sweeps."""

import json
import random
import re

import pytest

from tests.harness import skill_text

_MARK = re.compile(r"\bzq[a-z]+x\b")
NAMES = ("alpha", "beta", "gamma")


class History:
    """Each text carries a word of its own, by which it is followed."""

    def __init__(self, home, seed):
        self.home, self.rng = home.ceiling(600).gate(), random.Random(seed)
        self.allowed, self.remembered, self.in_skills, self.made = set(), set(), set(), 0

    def mark(self):
        self.made += 1
        return f"zq{''.join(chr(97 + int(digit)) for digit in str(self.made))}x"

    def entry(self):
        forms = (
            "Never paint the {} shed.",
            "Yesterday I fixed the {} test.",
            "The {} key is in box 4.",
        )
        return self.rng.choice(forms).format(self.mark())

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
        file.write_text(skill_text(name, f"About {self.mark()}."))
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
            if self.run(record.parent.name, verb, record.stem).status == 0 and verb == "approve":
                self.allowed.update(_MARK.findall(payload.get("content", "")))

    def trim(self):
        items = [item for item in self.home.propose()["entries"] if item["store"] == "MEMORY"]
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
        entries, text = self.entries(), self.entry()
        self.allowed.update(_MARK.findall(text))
        if self.rng.random() < 0.7:
            self.home.write(*entries[self.rng.randint(0, 1) :], text)
        else:
            self.home.skill(self.rng.choice(NAMES), text)
        self.run("status")  # only what memtend has once seen can be kept

    def settle_drift(self):
        self.run("drift")
        self.run("drift", self.rng.choice(["accept", "revert"]), "--all")

    def sweep(self):
        self.run("skills", "sweep", "--force", "--now", "2099-01-01")

    def restore(self):
        self.run("skills", "restore", self.rng.choice(NAMES))

    def check(self):
        files = {name: data.decode() for name, data in self.home.theirs().items()}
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


@pytest.mark.parametrize("seed", range(3))
def test_nothing_stored_is_lost_and_nothing_gated_goes_live_unapproved(home, seed):
    play(home, seed, steps=50)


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
    }
    for move in history.rng.choices(list(moves), list(moves.values()), k=steps):
        move()
        history.check()
    assert history.remembered
    assert history.run("log", "--verify").status == 0
