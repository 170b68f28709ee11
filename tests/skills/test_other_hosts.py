"""Skills on a host that has none, and on one that has only folders of them."""

from datetime import timedelta

import pytest

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.hosts.library import Library
from memtend.hosts.markdown import Markdown
from memtend.hosts.staged import FOREGROUND
from memtend.skills import authoring, discover, invoke, lifecycle
from memtend.skills import discover as reading
from memtend.skills.heal.rounds import heal
from memtend.skills.sweep import sweep
from tests.harness import skill_text

NEW = skill_text("fresh", "Do it.")


class WithFolders(Markdown):
    @property
    def library(self):
        return Library(self.skills)


@pytest.fixture
def notes(tmp_path):
    """A folder that looks as if it held skills. No test may change it."""
    folder = tmp_path / "notes"
    for place in ("skills/deploy", "skills/.archive/old"):
        (folder / place).mkdir(parents=True)
        name = place.rpartition("/")[2]
        (folder / place / "SKILL.md").write_text(skill_text(name, "See [it](references/gone.md)."))
    (folder / "NOTES.md").write_text("- A note.\n")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}

    before = contents()
    yield folder
    assert contents() == before


def test_a_host_without_skills_lists_none(notes):
    host = Markdown(notes, "NOTES.md")
    assert discover.skill_list_docs(host, FOREGROUND, everything=True).skills == ()
    assert discover.skill_search(host, "deploy", FOREGROUND).skills == ()
    assert heal(host, None).skills == ()
    assert not sweep(host, clock.now(), force=True).ran


@pytest.mark.parametrize(
    "command",
    [
        lambda host: discover.show_skill(host, "deploy"),
        lambda host: reading.skill_load(host, "deploy", FOREGROUND),
        lambda host: invoke.skill_run(host, "deploy", {}),
        lambda host: invoke.skill_report(host, "deploy", None),
        lambda host: lifecycle.set_pinned(host, "deploy", is_pinned=True),
        lambda host: lifecycle.restore(host, "old"),
        lambda host: authoring.skill_edit(host, "deploy", "Other.", FOREGROUND),
        lambda host: authoring.skill_delete(host, "old", FOREGROUND, hard=True),
    ],
)
def test_a_host_without_skills_finds_none(notes, command):
    with pytest.raises(MemtendError, match="There is no skill"):
        command(Markdown(notes, "NOTES.md"))


def test_a_host_without_skills_takes_no_new_one(notes):
    with pytest.raises(MemtendError, match="has no skills"):
        authoring.skill_create(Markdown(notes, "NOTES.md"), "fresh", NEW, FOREGROUND)


def test_plain_folders_are_listed_and_read_with_nothing_counted(notes):
    host = WithFolders(notes, "NOTES.md")
    assert [skill.name for skill in discover.skill_list_docs(host, FOREGROUND).skills] == ["deploy"]
    loaded = reading.skill_load(host, "deploy", FOREGROUND)
    assert ("gone.md" in loaded.body, loaded.skill.view_count) == (True, None)
    assert "gone.md" in invoke.skill_run(host, "deploy", {}).output


def test_nothing_ages_where_use_is_not_recorded(notes):
    host = WithFolders(notes, "NOTES.md")
    swept = sweep(host, clock.now() + timedelta(days=999), force=True)
    assert (swept.ran, swept.changes) == (False, ())
    assert [link.link for link in swept.report.broken_links] == ["references/gone.md"]
    with pytest.raises(MemtendError, match="none ages"):
        lifecycle.set_pinned(host, "deploy", is_pinned=True)
