"""What every host must do. A new host gets a `Kit` here, and then passes all of it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.hosts.claude.places import slug
from memtend.hosts.find import AGENTS, locate
from tests.harness import (
    DETAIL,
    FACT,
    HISTORY,
    MIXED,
    MIXED_TRIMMED,
    RULE,
    TODAY,
    TOKEN,
    memtend,
    stored_in,
)

LATER = "The staging database is called tern."


@dataclass(frozen=True)
class Kit:
    agent: str
    home: str
    """What --home names, below the test's folder."""
    file: str
    document: str
    stored: Callable[..., str]
    """Gives the text of a document with these entries."""
    project: str | None = None
    """What --project names, for an agent that has one."""


def sections(*entries):
    return "\n§\n".join(entries)


def bullets(*entries):
    lines = "".join(f"* {entry}\r\n" for entry in entries)
    return f"---\r\ntags: [a]\r\n---\r\n# Notes\r\n\r\n{lines}\r\n```\r\n* code\r\n```\r\n"


KITS = [
    Kit("hermes", "home", "home/memories/MEMORY.md", "MEMORY", sections),
    Kit("openclaw", "home", "home/workspace/MEMORY.md", "MEMORY.md", bullets),
    Kit("claude", "home", "project/CLAUDE.md", "CLAUDE.md", bullets, "project"),
    Kit("claude", "own", "own/projects/{slug}/memory/MEMORY.md", "MEMORY.md", bullets, "project"),
    Kit("codex", "home", "project/AGENTS.md", "AGENTS.md", bullets, "project"),
    Kit("codex", "own", "own/AGENTS.md", "global/AGENTS.md", bullets, "project"),
    Kit("markdown", "home/NOTES.md", "home/NOTES.md", "NOTES.md", bullets),
    Kit("markdown", "home", "home/work/my notes 2.md", "work/my notes 2.md", bullets),
]


class Place:
    def __init__(self, kit: Kit, folder: Path):
        self.kit, self.home = kit, folder / kit.home
        self.file = folder / kit.file.format(slug=slug(folder / "project"))
        self.file.parent.mkdir(parents=True)
        self.project = kit.project and folder / kit.project
        for needed in (self.home, self.project) if self.project else ():
            needed.mkdir(exist_ok=True)
        self.write(RULE)

    @property
    def host(self):
        return locate(self.home, self.kit.agent, project=self.project)

    def write(self, *entries):
        self.file.write_bytes(self.kit.stored(*entries).encode())

    def holds(self, *entries):
        return self.file.read_bytes() == self.kit.stored(*entries).encode()

    def run(self, *words):
        where = ("--home", self.home, *(("--project", self.project) if self.project else ()))
        return memtend("--agent", self.kit.agent, *where, "--now", TODAY, "--json", *words)

    def trim(self, verb, *numbers):
        assert self.run("trim", "--force").status == 0
        return self.answer(verb, *numbers)

    def answer(self, verb, *numbers):
        return self.run("trim", "apply", verb, self.kit.document, *(f"§{n}" for n in numbers))


@pytest.fixture(params=KITS, ids=lambda kit: f"{kit.agent} {kit.home}")
def place(request, tmp_path):
    return Place(request.param, tmp_path)


def test_every_agent_is_held_to_the_contract():
    assert {kit.agent for kit in KITS} == set(AGENTS)


LINES = st.sampled_from(
    [
        *("", " ", "§", " § ", "§ One.", "# Title", "## Part", "Title", "===", "---", "***"),
        *("- one", "* two", "+ [x] three", "1. four", "10) five", "-", "-\tsix", "  - child"),
        *("\t- tab", "    code", "lazy text", "Rules:", "> quote", "```", "  ~~~sh", "[a]: /b"),
        *("| a | b |", "|---|---|", "<!-- note", "-->", "<div>", "记住这个。", "a\u2028b\x0cc"),
    ]
)
TEXTS = st.lists(
    st.tuples(LINES, st.sampled_from(["\n", "\n", "\r\n", "\r", ""])), max_size=14
).map(lambda lines: "".join(line + end for line, end in lines))
SAVED = st.one_of(
    TEXTS.map(str.encode),
    st.builds(
        lambda text, codec: f"\ufeff{text}".encode(codec),
        TEXTS,
        st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]),
    ),
)


@given(data=SAVED)
def test_a_document_is_written_back_byte_for_byte(place, data):
    assert place.host.parse(place.kit.document, data).data == data


@given(data=st.data(), entries=st.lists(st.sampled_from([RULE, FACT, MIXED, DETAIL]), min_size=1))
def test_edits_change_only_their_own_entries(place, data, entries):
    host, name = place.host, place.kit.document
    positions = st.integers(0, len(entries) - 1)
    edits = data.draw(st.dictionaries(positions, st.sampled_from([None, LATER])))
    expected = list(filter(None, (edits.get(at, entry) for at, entry in enumerate(entries))))

    edited = host.parse(name, place.kit.stored(*entries).encode()).edited(edits)

    assert edited.data == place.kit.stored(*expected).encode()
    assert list(edited.entries) == expected == list(host.parse(name, edited.data).entries)


def test_an_audit_flags_entries_by_document_and_changes_nothing(place):
    place.write(RULE, HISTORY, FACT)

    report = place.run("audit").data

    assert [(f["store"], f["index"]) for f in report["flags"]] == [(place.kit.document, 2)]
    assert report["stores"][place.kit.document]["entries"] == 3
    assert place.holds(RULE, HISTORY, FACT)


def test_a_trim_is_applied_recalled_and_undone(place):
    place.write(RULE, HISTORY, MIXED, FACT)

    assert place.trim("apply", 2, 3).status == 0
    assert place.holds(RULE, MIXED_TRIMMED, FACT)
    assert place.run("drift").data["drift"] == []
    assert place.run("recall", "flaky login").data["hits"][0]["text"] == HISTORY

    assert place.run("undo").status == 0
    assert place.holds(RULE, HISTORY, MIXED, FACT)
    assert place.run("drift").data["drift"] == []
    assert place.run("log", "--verify").status == 0


def test_an_undo_keeps_what_was_written_since(place):
    place.write(RULE, HISTORY, MIXED)
    place.trim("apply", 2, 3)
    place.write(LATER, RULE, MIXED_TRIMMED, FACT)

    assert place.run("undo").status == 0
    assert place.holds(LATER, RULE, HISTORY, MIXED, FACT)


def test_an_entry_that_changed_since_the_proposal_is_held(place):
    place.write(RULE, HISTORY)
    place.run("trim", "--force")
    place.write(RULE, f"{HISTORY} Never skip it.")

    ran = place.answer("apply", 2)

    assert (ran.status, ran.code) == (1, "ERR_HELD")
    assert place.holds(RULE, f"{HISTORY} Never skip it.")


def test_an_outside_change_waits_is_recalled_and_can_be_reverted(place):
    place.write(RULE, FACT)
    place.run("status")
    place.write(FACT, LATER)

    [drift] = place.run("drift").data["drift"]
    assert drift["id"] == place.kit.document
    assert RULE in drift["diff"]
    assert [item["kind"] for item in place.run("review", "--list").data["items"]] == ["drift"]
    assert place.run("recall", "deploy Friday").data["hits"][0]["text"] == RULE

    assert place.run("reject", drift["id"]).status == 0
    assert place.holds(RULE, FACT)
    assert place.run("recall", "tern").data["hits"][0]["text"] == LATER
    assert place.run("undo").status == 0
    assert place.holds(FACT, LATER)


def test_an_accepted_change_waits_again_after_an_undo(place):
    place.run("status")
    place.write(RULE, LATER)
    place.run("drift")

    assert place.run("drift", "accept", "--all").status == 0
    assert place.run("drift").data["drift"] == []
    assert place.run("undo").status == 0
    assert len(place.run("drift").data["drift"]) == 1
    assert place.holds(RULE, LATER)


def test_a_revert_is_refused_if_the_file_changed_after_its_diff_was_read(place):
    place.run("status")
    place.write(FACT)
    place.run("drift")
    place.write(FACT, LATER)

    assert place.run("drift", "revert", "--all").code == "ERR_STALE"
    assert place.holds(FACT, LATER)


def test_a_trim_does_not_accept_an_outside_change_beside_it(place):
    place.write(HISTORY, RULE, FACT)
    place.run("status")
    place.write(HISTORY, RULE, FACT, LATER)
    place.trim("apply", 1)

    assert len(place.run("drift").data["drift"]) == 1
    assert place.run("drift", "revert", "--all").status == 0
    assert place.holds(RULE, FACT)


def test_a_deleted_document_can_be_put_back(place):
    place.run("status")
    place.file.unlink()

    assert len(place.run("drift").data["drift"]) == 1
    assert place.run("recall", "deploy Friday").data["hits"][0]["text"] == RULE
    assert place.run("drift", "revert", "--all").status == 0
    assert place.holds(RULE)


def test_a_removed_credential_is_never_shown_and_leaves_our_state(place):
    place.write(RULE, f"GitHub token: {TOKEN}")

    ran = [place.run("audit"), place.run("trim", "--force"), place.answer("apply", 2)]

    assert place.holds(RULE)
    assert not any(TOKEN in one.out for one in [*ran, place.run("recall", "GitHub token")])
    assert TOKEN.encode() not in stored_in(place.host.state)
