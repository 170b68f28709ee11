import json
import sys

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from memtend.core.errors import MemtendError
from memtend.hosts.markdown_file import parse_markdown
from tests.harness import DETAIL, FACT, HISTORY, MIXED, MIXED_TRIMMED, RULE, TODAY, TOKEN, memtend

NOTES = f"""\
---
title: Notes
tags:
- {HISTORY}
---
# Notes

<!--
- {HISTORY}
-->

## Staging

- {RULE}
\t- Not even a hotfix.
- {HISTORY}
- Port: 8080.

Run this first:

```sh
- {HISTORY}
```

| Host | Note |
|---|---|
| tern | {HISTORY} |

## Production

1) {MIXED}
   * Ask Ana first.
2) Port: 8080.

{FACT}

[wiki]: https://wiki.example"""


class Notes:
    def __init__(self, folder):
        self.folder, self.file = folder, folder / "NOTES.md"
        self.home = self.file
        folder.mkdir()

    def text(self, *words):
        return memtend("--agent", "markdown", "--home", self.home, "--now", TODAY, *words)

    def run(self, *words):
        return self.text(*words, "--json")

    def propose(self, *flags):
        return self.run("trim", *flags).data


@pytest.fixture
def notes(tmp_path):
    return Notes(tmp_path / "my notes")


def parsed(text):
    return parse_markdown(text.encode(), "NOTES.md")


def test_entries_are_bullets_with_their_children_and_paragraphs():
    file = parsed(NOTES)
    assert file.entries == (
        f"{RULE}\n  - Not even a hotfix.",
        HISTORY,
        "Port: 8080.",
        f"{MIXED}\n* Ask Ana first.",
        "Port: 8080.",
        FACT,
    )
    assert [file.headings(at)[-1] for at in (2, 4)] == ["Staging", "Production"]


@pytest.mark.parametrize(
    ("line_end", "codec"),
    [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16"), ("\r", "utf-8")],
)
def test_a_trim_changes_its_own_lines_and_no_other_byte(notes, line_end, codec):
    def saved(text):
        return text.replace("\n", line_end).encode(codec)

    notes.file.write_bytes(saved(NOTES))
    assert notes.propose()["menu"][0] == "apply NOTES.md §2 and §4"

    assert notes.run("trim", "apply", "apply NOTES.md §2 and §4").status == 0

    trimmed = NOTES.replace(f"- {HISTORY}\n- Port", "- Port").replace(MIXED, MIXED_TRIMMED)
    assert notes.file.read_bytes() == saved(trimmed)
    assert list(notes.folder.iterdir()) == [notes.file]
    assert notes.run("undo").status == 0
    assert notes.file.read_bytes() == saved(NOTES)


def test_a_repeat_under_another_heading_is_left_to_the_owner(notes):
    notes.file.write_text(f"# A\n- {FACT}\n## B\n- {FACT}\n- {RULE}\n## C\n- {RULE}\n")

    entries = notes.propose()["entries"]

    assert [entry["verdict"] for entry in entries] == ["KEEP", "REMOVE", "KEEP", "REMOVE"]
    assert entries[1]["cautions"] == []
    assert "stands under “NOTES.md › A › B”" in entries[3]["cautions"][0]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- One.\n  ```\n  code\n  ```\n", "One."),
        ("- One. <!-- id: 7 -->\n", "One, reworded."),
        ("- [ ] One thing.\n", "One thing."),
        ("One thing.\n", "# A heading"),
        ("One thing.\n", "A label:"),
        ("- One thing.\n", "One.\n## A heading"),
        ("One thing.\n", "One.\n\nTwo."),
        ("One thing.\n\nNext.\n", "```\nopen fence"),
    ],
)
def test_a_rewording_cannot_change_the_structure(notes, old, new):
    notes.file.write_text(old)
    notes.propose()

    assert notes.run("trim", "apply", f"rewrite 1 as {new}").code == "ERR_INVALID_MEMORY"
    assert notes.file.read_text() == old


def test_a_removal_that_would_change_the_meaning_of_its_neighbours_is_refused(notes):
    text = f"{FACT}\n- {HISTORY}\n---\n"
    notes.file.write_text(text)
    notes.propose()

    assert notes.run("trim", "apply", "2").code == "ERR_INVALID_MEMORY"
    assert notes.file.read_text() == text


@given(st.data())
def test_an_entry_is_put_back_under_its_own_heading(data):
    before = parsed(NOTES)
    gone = data.draw(st.sets(st.integers(0, len(before.entries) - 1)))
    assume(gone)
    file = parsed(before.edited(dict.fromkeys(gone)).data.decode())

    for position in sorted(gone):
        file = file.inserted(position, before.entries[position], (before, position))

    assert file.data == before.data


def test_a_bullet_that_moves_under_another_heading_is_an_outside_change(notes):
    text = "# Always\n- Ask.\n# Never\n- Deploy.\n"
    notes.file.write_text(text)
    notes.run("status")
    notes.file.write_text("# Always\n- Ask.\n- Deploy.\n# Never\n")

    assert [drift["id"] for drift in notes.run("drift").data["drift"]] == ["NOTES.md"]
    notes.run("drift", "revert", "--all")
    assert notes.file.read_text() == text


def test_detail_moves_to_a_note_beside_the_file(notes):
    notes.file.write_text(f"- {RULE}\n- {DETAIL}\n")
    notes.run("config", "set", "memtend.budget", "200")
    notes.propose()

    assert notes.run("trim", "apply", "2").status == 0

    assert notes.file.read_text().endswith("see NOTES-details/archive-layout.md\n")
    assert (notes.folder / "NOTES-details/archive-layout.md").read_text() == f"{DETAIL}\n"
    assert notes.run("drift").data["drift"] == []
    notes.run("undo")
    assert list(notes.folder.rglob("*.md")) == [notes.file]


def test_a_model_is_told_the_files_and_headings_and_its_trim_applies(notes, tmp_path):
    notes.file.write_text("# Wiki\n- The address of the team wiki is https://wiki.example.\n")
    verdict = {
        "entries": ["notes 1"],
        "verdict": "TRIM",
        "text": "Team wiki: https://wiki.example.",
    }
    script = tmp_path / "model.py"
    script.write_text(
        f"import sys; open({str(tmp_path / 'asked')!r}, 'ab').write(sys.stdin.buffer.read())\n"
        f"print({json.dumps(verdict)!r})"
    )

    [entry] = notes.propose("--model", f"command:{sys.executable} {script}")["entries"]

    assert entry["decidedBy"] == "model"
    assert '"Wiki"' in (tmp_path / "asked").read_text().partition('"under"')[2]
    assert notes.run("trim", "apply", "NOTES.md §1").status == 0
    assert notes.file.read_text() == "# Wiki\n- Team wiki: https://wiki.example.\n"


def test_a_folder_has_every_markdown_file_but_hidden_ones_and_a_new_one_waits(notes):
    notes.home = notes.folder
    for name in ("keep.md", "skills/a/SKILL.md", ".git/x.md", "node_modules/y.md", "z.txt"):
        (notes.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (notes.folder / name).write_text(f"- {HISTORY}\n")
    assert list(notes.run("audit").data["stores"]) == ["keep.md", "skills/a/SKILL.md"]
    notes.propose()
    assert notes.run("trim", "apply", "remove keep.md 1, skills/a/skill.md §1").status == 0
    notes.file.write_text(f"- {RULE}\n")

    [drift] = notes.run("drift").data["drift"]

    assert drift["summary"] == "NOTES.md was added outside memtend"
    notes.run("drift", "revert", "--all")
    assert not notes.file.exists()
    notes.run("undo")
    assert notes.file.read_text() == f"- {RULE}\n"


def test_what_it_cannot_do_is_refused_and_leaves_no_file(notes):
    notes.file.write_text(f"- {RULE}\n")
    skill = ("skills", "create", "a", "--file", notes.file)

    for words in (("memory", "add", FACT), skill, ("trim", "--model", "hermes")):
        ran = notes.run(*words)
        assert ran.status == 1 or ran.data["warnings"]
    for words in (("init",), ("tick",), ("skills", "list"), ("prune",), ("status",)):
        assert notes.run(*words).status == 0

    assert list(notes.folder.iterdir()) == [notes.file]


def test_a_home_that_is_no_markdown_is_named(notes):
    assert notes.run("audit").code == "ERR_NOT_FOUND"
    notes.home = notes.folder
    assert "holds no Markdown file" in notes.run("audit").envelope["error"]
    notes.file.write_bytes(b"- caf\xe9\n")
    notes.home = notes.file
    assert "NOTES.md is not UTF-8" in notes.run("audit").envelope["error"]
    assert memtend("--agent", "markdown", "audit").status == 2


def test_lists_that_nest_without_end_are_refused():
    with pytest.raises(MemtendError, match="too tangled"):
        parsed("".join(f"{'  ' * depth}- a\n" for depth in range(100)))


def test_the_exact_name_wins_among_files_that_differ_in_case(notes):
    notes.home, other = notes.folder, notes.folder / "notes.md"
    notes.file.write_text(f"- {FACT}\n- {HISTORY}\n")
    if other.exists():
        pytest.skip("the file system ignores case")
    other.write_text(f"- Keep backups.\n- {RULE}\n")
    notes.propose()

    assert notes.run("trim", "apply", "remove Notes.md §2").code == "ERR_INVALID_FLAG"
    assert notes.run("trim", "apply", "remove NOTES.md §2").status == 0
    assert (notes.file.read_text(), RULE in other.read_text()) == (f"- {FACT}\n", True)


@pytest.mark.parametrize("heading", ["", "# Forbidden\n"])
def test_an_undo_does_not_put_a_bullet_under_another_heading(notes, heading):
    notes.file.write_text("# Always\n- run tests\n# Never\n- force push\n")
    notes.propose()
    notes.run("trim", "apply", "remove 2")
    notes.file.write_text(f"# Always\n- run tests\n{heading}")

    assert "heading" in notes.run("undo").data["held"][0]["reason"]
    assert "force push" not in notes.file.read_text()


@pytest.mark.parametrize(
    "moved",
    [f"# Staging\n- {RULE}\n# Prod\n- {RULE}\n", f"# Prod\n- {RULE}\n# Other\n- {RULE}\n"],
)
def test_a_repeat_that_has_moved_under_another_heading_is_held(notes, moved):
    notes.file.write_text(f"# Staging\n- {RULE}\n- {RULE}\n# Prod\n")
    notes.propose()
    notes.file.write_text(moved)

    assert notes.run("trim", "apply", "2").code == "ERR_HELD"
    assert notes.file.read_text() == moved


@pytest.mark.parametrize(
    "text",
    [
        "1. Run the tests.\n2. Bump the version.\n3. Run the tests.\n",
        "For Python.\n\n- Indent with four spaces.\n\nFor Go.\n\n- Indent with four spaces.\n",
        f"- {HISTORY}\n\nThis must never be reverted.\n",
        f"{HISTORY}\n\n- It needs a retry.\n",
        "**Always**\n- Ask first.\n**Never**\n- Ask first.\n",
    ],
)
def test_a_removal_that_the_layout_speaks_against_is_not_suggested(notes, text):
    notes.file.write_text(text)

    proposal = notes.propose()

    assert [bool(e["cautions"]) for e in proposal["entries"] if e["verdict"] == "REMOVE"] == [True]
    assert not proposal["menu"][0].startswith("apply")


def test_a_credential_in_a_code_block_is_warned_of(notes):
    notes.file.write_text(f"- {RULE}\n\n```\nexport GITHUB_TOKEN={TOKEN}\n```\n")
    ran = notes.run("audit")
    assert "holds a credential outside its entries" in ran.data["warnings"][0]
    assert TOKEN not in ran.out


def test_a_file_that_is_not_text_does_not_stop_the_rest_of_its_folder(notes):
    notes.home, bad = notes.folder, notes.folder / "old.md"
    notes.file.write_text(f"- {RULE}\n- {HISTORY}\n")
    bad.write_bytes(b"- caf\xe9\n")
    (notes.folder / "dead.md").symlink_to("nowhere")

    assert "old.md was skipped: it is not UTF-8" in notes.propose()["warnings"][0]
    assert notes.run("trim", "apply", "NOTES.md 2").status == 0
    assert bad.read_bytes() == b"- caf\xe9\n"


def test_accepting_the_removal_of_a_password_offers_to_purge_it(notes):
    notes.file.write_text(f"- {RULE}\n\n<!-- password: hunter2Xyz99 -->\n")
    notes.run("status")
    notes.file.write_text(f"- {RULE}\n")
    notes.run("drift")

    assert " purge " in notes.text("drift", "accept", "--all").err
