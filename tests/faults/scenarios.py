"""What is interrupted, and what must hold afterwards."""

import json
import re

from tests.corpus.repo import REF, Repo, record
from tests.harness import DETAIL, HISTORY, RULE, SCRATCH, TOKEN, Home, skill_text

_TIME = re.compile(rb"\d{4}-\d\d-\d\dT[\d:.+Z]+")


class OnProfile:
    def __init__(self, folder):
        self.home = Home(folder / "profile")

    def run(self):
        return self.home.run(*self.words)

    again = run

    def recover(self):
        """Any command would do. Gives the state, of which the ledger is a part."""
        log = self.home.run("log", "--verify")
        assert log.status == 0, log.out
        files = {name: _TIME.sub(b"", data) for name, data in self.home.theirs().items()}
        assert self.home.run("status").data["drift"] == []
        return repr((sorted(files.items()), [event["action"] for event in log.data["events"]]))


class TrimApply(OnProfile):
    words = ("trim", "apply", "MEMORY 2, MEMORY 3, USER 2")

    def prepare(self):
        self.home.write(RULE, HISTORY, DETAIL).write(
            "Prefers short answers.", SCRATCH, store="USER"
        )
        assert self.home.ceiling(250).verdicts("--target", "50") == [
            "KEEP",
            "REMOVE",
            "MOVE",
            "KEEP",
            "REMOVE",
        ]


class Undo(TrimApply):
    words = ("undo",)

    def prepare(self):
        super().prepare()
        self.home.run(*TrimApply.words)


class Approve(OnProfile):
    words = ("skills", "approve", "10000000", "20000000")

    def prepare(self):
        self.home.skill("notes", "Old text.")
        self.home.stage("skills", action="patch", name="notes", old_string="Old", new_string="New")
        self.home.stage("skills", action="create", name="more", content=skill_text("more", "Text."))
        self.home.gate().run("status")


class Sweep(OnProfile):
    words = ("skills", "sweep", "--force")

    def prepare(self):
        self.home.put("skills/ops/old/SKILL.md", skill_text("old", "Text."))
        self.home.put("skills/ops/old/references/a.md", "More.")
        usage = {"old": {"created_by": "agent", "created_at": "2020-01-01T00:00:00+00:00"}}
        self.home.put("skills/.usage.json", json.dumps(usage))
        self.home.run("status")


class Restore(Sweep):
    words = ("skills", "restore", "old")

    def prepare(self):
        super().prepare()
        self.home.run(*Sweep.words)


class ArchiveAndCreate(Sweep):
    """A file is written in the place that a folder has just left."""

    words = ("skills", "approve", "10000000", "20000000")

    def prepare(self):
        super().prepare()
        stage, text = self.home.stage, skill_text("old", "Another text.")
        stage("skills", "background_review", action="delete", name="old")
        stage("skills", action="create", name="old", category="ops", content=text)


class UndoArchiveAndCreate(ArchiveAndCreate):
    """A folder returns to a place that has just been emptied."""

    words = ("undo",)

    def prepare(self):
        super().prepare()
        self.home.run(*ArchiveAndCreate.words)


class UndoHardDelete(Sweep):
    words = ("undo",)

    def prepare(self):
        super().prepare()
        (self.home.path / "skills/ops/old/output").mkdir(0o750)
        self.home.run("skills", "delete", "old", "--hard")

    def recover(self):
        state, empty = super().recover(), self.home.path / "skills/ops/old/output"
        return state + repr(empty.exists() and empty.stat().st_mode)


class OnCorpus:
    def __init__(self, folder):
        self.repo = Repo(folder / "corpus", "--template=")

    def prepare(self):
        claims = ("The colour of the gate is red.", "The owner of the shed is Ada.")
        files = {
            f"areas/x/{n}{copy}.html": record(claims[n], copy) for n in (0, 1) for copy in "ab"
        }
        self.repo.commit(files).run("corpus", "search", "gate")

    def run(self):
        return self.repo.run(*self.words)

    again = run

    def recover(self):
        log, repo = self.repo.run("log"), self.repo
        assert log.status == 0, log.out
        assert repo.git("status", "--porcelain") == ""
        repo.git("fsck", "--connectivity-only", "--no-dangling")
        assert repo.run("corpus", "search", "gate").data["hits"]
        return repr((self.contents(), [event["action"] for event in log.data["events"]]))

    def contents(self, refs=("main", REF)):
        present = self.repo.git("for-each-ref", "--format=%(refname:short)").split()
        texts = (self.repo.git("grep", "", ref) for ref in refs if ref in present)
        return [_TIME.sub(b"", text.encode()) for text in texts]


class Run(OnCorpus):
    words = ("curate", "run", "--model", "fake", "--ref", REF)

    def again(self):
        ran = self.run()
        return self.repo.run(*self.words, "--resume") if "session.exists" in ran.out else ran


class Merge(OnCorpus):
    words = ("curate", "merge", REF)

    def prepare(self):
        super().prepare()
        self.repo.curate()


class Replay(Merge):
    def prepare(self):
        super().prepare()
        self.repo.commit({"areas/later.html": record("Later.")})

    def contents(self):
        """git moves two refs one after the other. The branch follows when the merge is repeated."""
        return super().contents(["main"])


class UndoLanding(Merge):
    words = ("undo",)

    def prepare(self):
        super().prepare()
        self.repo.merge()


class Discard(Merge):
    words = ("curate", "discard", REF)


class UndoDiscard(Merge):
    words = ("undo",)

    def prepare(self):
        super().prepare()
        self.repo.run("curate", "discard", REF)


class Collapse(OnCorpus):
    words = ("curate", "collapse", "--model", "fake", "--ref", REF)


class Purge(OnProfile):
    """A removal that purges a pack and loose copies."""

    words = ("memory", "remove", "CI uses")

    def prepare(self):
        self.home.write(RULE, f"CI uses {TOKEN}")
        writes = [self.home.stage("memory", action="add", content=f"Box {n}.") for n in range(15)]
        self.home.run("memory", "approve", *writes)
        assert list(self.home.profile.state.glob("packs/*"))

    def recover(self):
        state, ours = super().recover(), self.home.ours()
        assert all(f"Box {n}.".encode() in ours for n in range(15))
        assert (TOKEN.encode() in ours) == (TOKEN in self.home.file().read_text())
        return state


SCENARIOS = {
    "purge": Purge,
    "trim apply": TrimApply,
    "approve": Approve,
    "undo": Undo,
    "sweep": Sweep,
    "restore": Restore,
    "archive and create": ArchiveAndCreate,
    "undo of archive and create": UndoArchiveAndCreate,
    "undo of a hard delete": UndoHardDelete,
    "curate run": Run,
    "merge": Merge,
    "merge by replay": Replay,
    "undo of a landing": UndoLanding,
    "discard": Discard,
    "undo of a discard": UndoDiscard,
    "collapse": Collapse,
}
