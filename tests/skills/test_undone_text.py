"""After an undo the undone text never runs, whatever was put back by hand."""

import shutil

import pytest

from tests.gate.test_drift import drift
from tests.harness import runnable_text


class TestUndoneTextNeverRuns:
    @pytest.fixture(autouse=True)
    def _patched(self, home):
        self.home = home
        self.path = home.runnable("greet", "OLD\n1\n2\n3\ntail\n")
        self.old = self.path.read_text()
        self.event = self.patch("OLD", "BAD")
        self.bad = self.path.read_text()

    def patch(self, old, new):
        staged = self.home.run("skills", "patch", "greet", "--find", old, "--replace", new)
        return self.home.run("skills", "approve", staged.data["id"]).data["events"][0]

    def delete(self, *flags):
        ran = self.home.run("skills", "delete", "greet", *flags)
        ran = self.home.run("skills", "approve", ran.data["id"]) if ran.data["id"] else ran
        return ran.data["events"][0]

    def undo(self, event):
        ran = self.home.run("undo", event)
        assert ran.status == 0, ran.out
        return ran.data["events"][0]

    def accept(self):
        self.home.run("drift")
        return self.home.run("drift", "accept", "--all").data["events"][0]

    def runs(self, name="greet"):
        ran = self.home.run("skills", "run", name)
        return ran.code if ran.status else " ".join(ran.data["output"].split())

    @pytest.mark.parametrize("is_seen", [False, True])
    @pytest.mark.parametrize(("first", "last"), [("OLD", "tail"), ("OLD", "mine"), ("BAD", "mine")])
    def test_after_hand_edits(self, first, last, is_seen):
        self.path.write_text(self.old.replace("OLD", first).replace("tail", last))
        if is_seen:
            self.home.run("status")
        self.undo(self.event)
        assert self.runs() == "OLD 1 2 3 tail"
        assert list(drift(self.home)) == ([] if last == "tail" else ["greet"])

    @pytest.mark.parametrize(
        ("later", "left"),
        [(("tail", "fin"), "OLD 1 2 3 fin"), (("BAD", "BADLY"), "OLD 1 2 3 tail")],
    )
    def test_under_a_later_patch(self, later, left):
        self.patch(*later)
        self.path.write_text(self.old)
        self.undo(self.event)
        assert self.runs() == left

    def test_through_undos_of_the_undo(self):
        self.path.write_text(self.old)
        redo = self.undo(self.undo(self.event))
        assert (self.runs(), list(drift(self.home))) == ("BAD 1 2 3 tail", ["greet"])
        self.undo(redo)
        assert (self.runs(), list(drift(self.home))) == ("OLD 1 2 3 tail", [])

    @pytest.mark.parametrize("last", ["tail", "fin"])
    @pytest.mark.parametrize("way", ["undo", "restore", "hard"])
    def test_when_it_returns_from_a_deletion(self, way, last):
        if last != "tail":
            self.patch("tail", last)
        deletion = self.delete("--hard") if way == "hard" else self.delete()
        self.home.put("skills/greet/SKILL.md", self.old)
        self.undo(self.event)
        shutil.rmtree(self.path.parent)
        if way == "restore":
            self.home.run("skills", "restore", "greet")
        else:
            self.undo(deletion)
        assert self.path.read_text() == self.bad.replace("tail", last)
        # A restore on top of an accepted text changes nothing of what is accepted.
        assert self.runs() == f"OLD 1 2 3 {'tail' if way == 'restore' else last}"

    def test_when_it_is_restored_to_an_empty_place(self):
        self.patch("tail", "fin")
        self.delete()
        self.home.put("skills/greet/SKILL.md", self.old)
        self.undo(self.event)
        shutil.rmtree(self.path.parent)
        self.accept()
        self.home.run("skills", "restore", "greet")
        assert self.runs() == "OLD 1 2 3 fin"

    def test_when_a_later_edit_is_undone(self):
        self.patch("tail", "fin")
        later = self.patch("BAD\n1\n2\n3\nfin", "Other")
        other = self.path.read_text()
        self.path.write_text(self.old)
        self.undo(self.event)
        self.path.write_text(other)
        self.undo(later)
        assert self.runs() == "OLD 1 2 3 fin"

    def test_but_runs_once_the_undo_is_undone(self):
        self.patch("tail", "fin")
        self.undo(self.undo(self.event))
        assert (self.runs(), list(drift(self.home))) == ("BAD 1 2 3 fin", [])

    def test_but_runs_once_it_is_approved_again(self):
        self.patch("tail", "fin")
        self.undo(self.event)
        self.patch("OLD", "BAD")
        self.undo(self.patch("fin", "end"))
        assert (self.runs(), list(drift(self.home))) == ("BAD 1 2 3 fin", [])
        self.undo(self.delete("--hard"))
        assert (self.runs(), list(drift(self.home))) == ("BAD 1 2 3 fin", [])

    def test_after_a_trip_through_the_archive(self):
        self.delete()
        self.home.run("skills", "restore", "greet")
        self.undo(self.event)
        shutil.rmtree(self.path.parent)
        self.home.put("skills/other/greet/SKILL.md", self.bad)
        assert self.runs() == "ERR_NOT_APPROVED"

    def test_of_an_accepted_change(self):
        self.path.write_text(self.bad.replace("tail", "mine"))
        self.home.put("skills/new/SKILL.md", runnable_text("new", "Planted."))
        self.accept()
        assert (self.runs(), self.runs("new")) == ("BAD 1 2 3 mine", "Planted.")
        self.home.run("undo")
        assert (self.runs(), self.runs("new")) == ("BAD 1 2 3 tail", "ERR_NOT_APPROVED")

    def test_of_an_accepted_change_under_a_later_patch(self):
        self.path.write_text(self.bad.replace("tail", "mine"))
        accepted = self.accept()
        self.patch("BAD", "NEW")
        self.undo(accepted)
        assert self.runs() == "NEW 1 2 3 tail"
