"""What an agent's own consolidation drops is reported, recalled and put back entry by entry."""

import pytest

from tests.harness import RULE, TOKEN, git, stored_in
from tests.setups import put, set_up

INDEX = "# Memory\n\n- [Deploys](deploys.md) — how we ship\n- [Team](team.md) — who owns what\n"
HEAD = "---\nname: deploys\ndescription: How we ship\ntype: project\n---\n"
TOPIC = f"{HEAD}\nReleases go out on Tuesdays.\n\nThe canary runs for an hour.\n"
PROMOTED = """\
# Memory

- Ada prefers short answers.

## Promoted From Short-Term Memory (2026-09-01)

<!-- openclaw-memory-promotion:a1 -->
- The boiler code is on the fridge. [score=0.91 source=memory/2026-08-30.md:3-3]
<!-- openclaw-memory-promotion:b2 -->
- The bins go out on Monday. [score=0.84 source=memory/2026-08-30.md:4-4]
"""


@pytest.fixture
def claude():
    setup = set_up("claude")
    put(setup.memory / "MEMORY.md", INDEX)
    put(setup.memory / "deploys.md", TOPIC)
    put(setup.memory / "team.md", "Noor owns billing.\n")
    setup.run("audit")
    return setup


@pytest.fixture
def openclaw():
    setup = set_up("openclaw")
    put(setup.project / "MEMORY.md", PROMOTED)
    put(
        setup.memory / "2026-08-30.md", "# Sunday\n\n- The boiler code is on the fridge.\n- Rain.\n"
    )
    setup.run("audit")
    return setup


@pytest.mark.parametrize(
    ("agent", "first"), [("claude", "audit"), ("openclaw", "log"), ("codex", "trim")]
)
def test_one_entry_goes_back_while_the_rest_of_the_change_stands(agent, first):
    setup = set_up(agent)
    setup.run(first)
    put(setup.instructions, "# Shop\n\n- Tabs are four wide.\n")

    [drift] = setup.drift().values()
    assert drift["summary"].endswith(": 2 entries were dropped, a rule among them")
    assert [part.get("isRule", False) for part in drift["parts"]] == [True, False]
    assert setup.run("drift", "revert", setup.lost("Friday")).status == 0
    assert setup.instructions.read_text() == f"# Shop\n\n- {RULE}\n- Tabs are four wide.\n"

    assert setup.run("undo").status == 0
    assert setup.instructions.read_text() == "# Shop\n\n- Tabs are four wide.\n"


def test_an_inner_bullet_goes_back_beside_a_new_one(claude):
    put(claude.instructions, f"- Shipping\n  - {RULE}\n  - From main.\n")
    claude.drift()
    claude.run("drift", "accept", "--all")
    after = put(claude.instructions, "- Shipping\n  - From main.\n  - Tag it.\n").read_text()

    assert claude.drift()["CLAUDE.md"]["summary"].endswith("1 entry was dropped, and it is a rule")
    claude.run("drift", "revert", claude.lost("Friday"))
    assert claude.instructions.read_text() == after.replace("  - F", f"  - {RULE}\n  - F")
    claude.run("undo")
    assert claude.instructions.read_text() == after


def test_a_loss_is_let_go_alone_and_waits_again_after_an_undo(claude):
    put(claude.instructions, "# Shop\n")

    assert claude.run("approve", claude.lost("wiki")).status == 0
    assert [part["text"] for part in claude.drift()["CLAUDE.md"]["parts"]] == [RULE]
    claude.run("undo")
    assert claude.run("drift", "accept", claude.lost("wiki"), claude.lost("Friday")).status == 0
    assert claude.drift() == {}
    assert claude.run("recall", "wiki").data["hits"][0]["state"] == "removed"


def test_an_earlier_put_back_is_undone_beside_a_later_one(claude):
    put(claude.memory / "deploys.md", f"{HEAD}\nAsk Noor.\n")
    first, second = claude.lost("canary"), claude.lost("Tuesdays")
    [event] = claude.run("drift", "revert", first).data["events"]
    claude.run("drift", "revert", second)

    assert claude.run("undo", event).status == 0
    text = (claude.memory / "deploys.md").read_text()
    assert text == f"{HEAD}\nReleases go out on Tuesdays.\n\nAsk Noor.\n"


@pytest.mark.parametrize("named", ["the line", "the file", "both"])
def test_a_topic_file_and_its_index_line_come_back_together(claude, named):
    (claude.memory / "deploys.md").unlink()
    short = put(claude.memory / "MEMORY.md", "# Memory\n\n- [Team](team.md) — who owns what\n")
    line = claude.lost("how we ship")
    words = {"the line": line, "the file": "deploys", "both": "--all"}[named]

    assert claude.run("drift", "revert", words).status == 0
    assert (short.read_text(), (claude.memory / "deploys.md").read_text()) == (INDEX, TOPIC)
    assert claude.drift() == {}

    assert claude.run("undo").status == 0
    assert "deploys" not in short.read_text() and not (claude.memory / "deploys.md").exists()


def test_one_entry_of_a_deleted_topic_file_brings_its_front_matter(claude):
    (claude.memory / "deploys.md").unlink()

    assert claude.run("recall", "canary").data["hits"][0]["state"] == "removed"
    claude.run("drift", "revert", claude.lost("canary"))
    assert (claude.memory / "deploys.md").read_text() == f"{HEAD}\nThe canary runs for an hour.\n"
    assert claude.run("recall", "canary").data["hits"] == []


def test_an_entry_that_came_and_went_is_recalled(claude):
    put(claude.memory / "team.md", "Noor owns billing.\n\nIvo is on call in March.\n")
    claude.run("status")
    put(claude.memory / "team.md", "Noor owns billing.\n")

    assert claude.drift() == {}
    assert claude.run("recall", "on call").data["hits"][0]["text"] == "Ivo is on call in March."


def test_an_entry_that_moved_to_another_file_is_not_dropped(claude):
    put(claude.instructions, f"# Shop\n\n- {RULE}\n")
    put(claude.memory / "wiki.md", "The wiki is at **wiki.example**\n")

    for _ in range(2):  # the new note is accepted at the first look
        [drift] = claude.drift().values()
        assert "1 entry moved to" in drift["summary"] and "parts" not in drift


def test_an_entry_that_lands_past_the_cap_is_warned_of(claude):
    lines = "".join(f"- Fact number {number}.\n" for number in range(200))
    put(claude.memory / "MEMORY.md", f"{lines}\n# Memory\n")

    [warning] = claude.run("drift", "revert", claude.lost("who owns")).data["warnings"]

    assert "Claude Code will not load it" in warning


def test_front_matter_that_the_agent_rewrote_is_no_drift(claude):
    own = "metadata:\n  type: project\n  node_type: memory\n  originSessionId: 1a\n"
    put(claude.memory / "deploys.md", TOPIC.replace("type: project\n", own))

    assert claude.drift() == {}


def test_a_file_that_starts_or_stops_loading_is_neither_added_nor_deleted(claude):
    guide, plain = put(claude.project / "docs/guide.md", "- Use pnpm.\n"), "# Shop\n"
    put(claude.instructions, plain)
    claude.drift()

    for text in (f"{plain}@docs/guide.md\n", plain):
        put(claude.instructions, text)
        assert list(claude.drift()) == ["CLAUDE.md"]
        claude.run("drift", "accept", "--all")
    assert guide.exists()


def test_the_deletion_of_an_imported_file_can_be_accepted_and_undone():
    setup = set_up("claude")
    put(setup.instructions, "@docs/guide.md\n")
    guide = put(setup.project / "docs/guide.md", "- Use pnpm.\n")
    setup.run("audit")
    guide.unlink()

    assert list(setup.drift()) == ["docs/guide.md"]
    setup.run("drift", "accept", "--all")
    assert setup.drift() == {}
    setup.run("undo")
    assert setup.run("drift", "revert", setup.lost("pnpm")).status == 0
    assert guide.read_text() == "- Use pnpm.\n"


def test_a_change_that_git_has_says_so_and_a_link_stays_a_link():
    setup = set_up("claude")
    shared = setup.instructions.rename(setup.project / "AGENTS.md")
    setup.instructions.symlink_to("AGENTS.md")
    git(setup.project, "init")
    setup.run("audit")
    put(shared, "# Shop\n")
    assert all("Git" not in one["summary"] for one in setup.drift().values())
    git(setup.project, "add", ".")
    git(setup.project, "commit", "-m", "Shorten the rules")

    [drift] = setup.drift().values()
    assert "Git has this version" in drift["summary"]
    [warning] = setup.run("drift", "revert", setup.lost("Friday")).data["warnings"]
    assert "tracked in git" in warning
    assert setup.instructions.is_symlink() and RULE in shared.read_text()


def test_a_promoted_entry_comes_back_with_its_marker_and_its_section(openclaw):
    file = put(openclaw.project / "MEMORY.md", "# Memory\n\n- Ada prefers short answers.\n")

    openclaw.run("drift", "revert", openclaw.lost("boiler"))
    assert file.read_text() == PROMOTED[: PROMOTED.index("<!-- openclaw-memory-promotion:b2")]
    openclaw.run("drift", "revert", openclaw.lost("bins"))
    assert (file.read_text(), openclaw.drift()) == (PROMOTED, {})


def test_a_daily_note_keeps_its_line_numbers(openclaw):
    note = put(openclaw.memory / "2026-08-30.md", "# Sunday\n\n- Rain.\n- Sun.\n")

    openclaw.run("drift", "revert", openclaw.lost("boiler"))

    assert note.read_text() == "# Sunday\n\n- Rain.\n- Sun.\n- The boiler code is on the fridge.\n"


def test_daily_notes_that_grow_and_reports_are_no_drift(openclaw):
    report = put(openclaw.memory / "dreaming/deep/2026-09-01.md", "- Promoted two.\n")
    openclaw.run("status")
    report.unlink()
    with open(openclaw.memory / "2026-08-30.md", "a") as note:
        note.write("- Sun.\n")
    put(openclaw.project / "DREAMS.md", "A dream.\n")

    assert openclaw.drift() == {}


def test_codex_is_asked_for_an_entry_and_its_raw_files_are_no_drift():
    setup = set_up("codex")
    summary = put(setup.memory / "memory_summary.md", f"v1\n\n## Tips\n\n- {RULE}\n- Tabs.\n")
    raw = put(setup.memory / "raw_memories.md", "- One.\n")
    setup.run("audit")
    put(summary, "v1\n\n## Tips\n\n- Tabs.\n")
    put(raw, "- Two.\n")

    assert len(setup.drift()) == 1
    assert setup.text("reject", setup.lost("Friday")).status == 0
    [request] = setup.memory.glob("extensions/ad_hoc/notes/*.md")
    assert RULE in request.read_text() and RULE not in summary.read_text()
    assert all("parts" not in one for one in setup.drift().values())


def test_a_dropped_credential_is_never_shown_and_leaves_our_state(claude):
    put(claude.memory / "team.md", f"Noor owns billing.\n\nHer token is {TOKEN}\n")
    claude.drift()
    claude.run("drift", "accept", "--all")
    put(claude.memory / "team.md", "Noor owns billing.\n")

    ran = [claude.text("drift"), claude.run("drift"), claude.run("recall", "token")]
    claude.run("drift", "accept", "--all")

    assert not any(TOKEN in one.out for one in ran)
    assert TOKEN.encode() not in stored_in(claude.host.state)
