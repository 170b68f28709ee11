"""An audit of several files, of which some load together, some at times, and some never."""

import pytest

from memtend.hosts.find import locate
from tests.harness import FACT, HISTORY, RULE, TOKEN, skill_text
from tests.hosts.project import Project, bullets

PORT = "The database listens on port"
ONE_PORT, OTHER_PORT = "The staging port is 8080.", "The staging port is 9090."


@pytest.fixture
def claude(tmp_path):
    return Project(tmp_path, "claude")


@pytest.fixture
def codex(tmp_path):
    return Project(tmp_path, "codex")


def memory_of(project):
    host = locate(agent="claude", project=project.root)
    return host.home / host.note_folders[0]


def verdicts(project):
    entries = project.run("trim", "--force", "--json").data["entries"]
    return {entry["store"]: entry["verdict"] for entry in entries}


def test_a_rule_that_is_cut_comes_first_and_is_quoted(claude):
    claude.put("CLAUDE.md", bullets(HISTORY))
    claude.put(memory_of(claude) / "MEMORY.md", "# Top\n" * 200 + bullets(FACT, RULE))

    first, *others = claude.run("audit", "--json").data["flags"]
    shown = claude.run("audit").out

    assert (first["store"], first["index"], first["isLostRule"]) == ("MEMORY.md", 2, True)
    assert {flag["category"] for flag in others} == {"dated", "unloaded"}
    assert shown.index("202 / 200 lines") < shown.index(RULE) < shown.index(FACT)


def test_a_file_that_never_loads_is_flagged_once_and_only_for_what_it_alone_holds(codex):
    codex.put("AGENTS.override.md", bullets(FACT))
    codex.put("AGENTS.md", bullets(FACT))
    assert codex.flags() == []

    codex.put("AGENTS.md", bullets(FACT, HISTORY, RULE))
    [flag] = codex.run("audit", "--json").data["flags"]
    assert (flag["store"], flag["index"], flag["category"]) == ("AGENTS.md", 0, "unloaded")
    assert RULE in flag["quote"]


def test_files_that_never_load_together_are_not_compared(codex):
    codex.put("api/AGENTS.md", bullets(RULE, ONE_PORT))
    codex.put("web/AGENTS.md", bullets(RULE, OTHER_PORT))

    assert codex.flags() == []


def test_of_two_copies_the_one_that_loads_less_often_goes(codex):
    for name in ("api/AGENTS.md", "AGENTS.md", "web/AGENTS.md"):
        codex.put(name, bullets(RULE))

    assert verdicts(codex) == {
        "AGENTS.md": "KEEP",
        "api/AGENTS.md": "REMOVE",
        "web/AGENTS.md": "REMOVE",
    }


def test_a_personal_file_and_a_teams_file_cannot_stand_in_for_each_other(claude):
    claude.put("global/CLAUDE.md", bullets(RULE, ONE_PORT))
    claude.put("CLAUDE.md", bullets(RULE, OTHER_PORT))

    assert sorted(category for *_, category in claude.flags()) == ["duplicate", "outdated"]
    entries = claude.run("trim", "--force", "--json").data["entries"]
    assert {entry["verdict"] for entry in entries} == {"KEEP"}


def test_a_copy_that_is_cut_does_not_stand_in_for_one_that_loads(claude):
    claude.put("CLAUDE.local.md", bullets(RULE))
    claude.put(memory_of(claude) / "MEMORY.md", "# Top\n" * 200 + bullets(RULE))

    assert verdicts(claude)["CLAUDE.local.md"] == "KEEP"


def test_a_credential_in_a_note_or_a_code_block_is_flagged_and_not_shown(claude):
    claude.put("CLAUDE.md", f"```sh\nexport GH_TOKEN={TOKEN}\n```\n")
    claude.put(memory_of(claude) / "MEMORY.md", bullets("[Access](access.md) — who may push"))
    claude.put(memory_of(claude) / "access.md", f"The bot pushes.\n\nIts token is {TOKEN}\n")

    ran = claude.run("audit")

    assert sorted(claude.flags()) == [("CLAUDE.md", 0, "secret"), ("memory/access.md", 0, "secret")]
    assert "line 3" in ran.out
    assert TOKEN not in ran.out + ran.err


PROSE = (
    "Never commit directly to main; open a pull request instead.",
    "Each commit on main must pass the browser tests, and gets a preview site.",
    "Send one thoughtful reply instead of several fragments.",
    "Never send half-finished replies to a customer.",
    "Sockets are closed in the task that opened them, callbacks included (#158).",
    "Test handlers through an in-memory client, without starting a server.",
)


@pytest.mark.parametrize(
    "other",
    ["If pnpm is missing, use npm.", "The package is published on npm.", "Use npm in production."],
)
def test_naming_what_another_rule_turns_down_is_no_conflict(codex, other):
    codex.put("AGENTS.md", bullets("Always use pnpm, never npm.", other))

    assert "conflict" not in [category for *_, category in codex.flags()]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (f"## Staging\n- {PORT} 5433.\n## Production\n- {PORT} 5432.\n", 0),
        (
            "## Bath\n- The till is at bath.example.\n## Wells\n- The till is at wells.example.",
            0,
        ),
        ("## Shop\n- Listens on: port 3000\n## Worker\n- Listens on: port 4000\n", 0),
        (f"## Set-up\n- {PORT} 5433.\n## Notes\n- {PORT} 5432.\n", 1),
    ],
)
def test_sections_about_different_things_do_not_conflict(codex, text, flags):
    codex.put("AGENTS.md", text)

    assert len(codex.flags()) == flags


def test_a_stock_phrase_in_many_lines_is_no_repeat(codex):
    phrase = "Its owner keeps the runbook and the dashboards up to date."
    services = (
        "Billing charges cards.",
        "Search ranks shops.",
        "Mail sends receipts.",
        "Maps draws routes.",
    )
    codex.put("AGENTS.md", bullets(*(f"{service} {phrase}" for service in services)))

    assert codex.flags() == []


def test_instructions_that_share_a_few_words_raise_no_question(codex):
    codex.put("AGENTS.md", bullets(*PROSE, "Keep this file under a hundred lines."))
    codex.put("api/AGENTS.md", bullets("Keep this file under a hundred lines."))

    assert codex.flags() == []


@pytest.mark.parametrize(
    ("one", "other", "category"),
    [
        (
            "Run the linter before every push.",
            "Before you push, always run the linter.",
            "duplicate",
        ),
        ("Do not log email addresses.", "Emails must never appear in logs.", "duplicate"),
        ("Always squash commits when merging.", "Never squash commits when merging.", "conflict"),
        ("Always use pnpm, never npm.", "Use npm to install packages.", "conflict"),
        ("Indent with tabs.", "Indent scripts with two spaces, not tabs.", "conflict"),
        ("Use named exports rather than default exports.", "Use default exports.", "conflict"),
        ("Always use pnpm, never npm.", "Install packages with pnpm rather than npm.", "duplicate"),
    ],
)
def test_a_rewording_or_a_conflict_is_found_among_them(codex, one, other, category):
    codex.put("AGENTS.md", bullets(*PROSE, one))
    codex.put("api/AGENTS.md", bullets(other))

    assert [found for *_, found in codex.flags()] == [category]


STEPS = "Release: bump VERSION, then run ./ship.sh --tag, then post the notes to #releases."


@pytest.mark.parametrize(
    ("file", "skills", "goes"),
    [
        ("CLAUDE.md", ".claude/skills", True),
        ("global/CLAUDE.md", "global/skills", True),
        ("CLAUDE.md", "global/skills", False),
        ("CLAUDE.md", "api/.claude/skills", False),
        ("global/CLAUDE.md", ".claude/skills", False),
    ],
)
def test_steps_go_only_if_their_skill_is_there_wherever_they_load(claude, file, skills, goes):
    claude.put(file, bullets(STEPS))
    claude.put(f"{skills}/release/SKILL.md", skill_text("release", STEPS))

    [entry] = claude.run("trim", "--force", "--json").data["entries"]

    assert (entry["verdict"], not entry["cautions"]) == ("REMOVE", goes)


def test_a_file_with_no_cap_is_not_called_full(claude):
    claude.put("CLAUDE.md", bullets(RULE) + "```\n" + "example\n" * 4000 + "```\n")

    ran = claude.run("audit")

    assert ("loads whole: 32,036 characters" in ran.out, ran.err) == (True, "")
