"""Codex as a host. tests/agents/test_codex_loading.py holds its loading to the real program."""

import json
import subprocess
from pathlib import Path

import pytest

from memtend.hosts.codex.host import known_projects
from memtend.hosts.find import locate
from memtend.hosts.secrets import redactor_of
from memtend.review.entry_edits import ShownEntry, edit_entry
from memtend.trim.snapshot import read_entries
from tests.harness import FACT, HISTORY, MIXED, MIXED_TRIMMED, RULE, TODAY, TOKEN, memtend

SUMMARY = "memory_summary.md"


def bullets(*entries):
    return "".join(f"- {entry}\n" for entry in entries)


class Place:
    def __init__(self, folder):
        self.home, self.project = folder / "codex", folder / "project"
        subprocess.run(["git", "init", "-q", self.project], check=True)
        self.put("~/config.toml", "features.memories = true\n")

    @property
    def host(self):
        return locate(self.home, "codex", project=self.project)

    def put(self, name, text):
        path = self.home / name[2:] if name.startswith("~/") else self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def remember(self, *entries):
        return self.put(f"~/memories/{SUMMARY}", f"v1\n\n## Tips\n\n{bullets(*entries)}")

    def run(self, *words):
        where = ("--agent", "codex", "--home", self.home, "--project", self.project)
        return memtend(*where, "--now", TODAY, "--json", *words)

    def flags(self, category="unloaded"):
        flags = self.run("audit").data["flags"]
        return {(f["store"], f["index"]): f["reason"] for f in flags if f["category"] == category}

    def requests(self):
        notes = sorted((self.home / "memories/extensions/ad_hoc/notes").glob("*"))
        return [note.read_text(encoding="utf-8") for note in notes]

    def verdicts(self):
        return [item["verdict"] for item in self.run("trim", "--force").data["entries"]]


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path)


def test_every_instruction_file_of_the_project_is_found_but_no_other(place):
    place.put(".gitignore", "build/\nAGENTS.override.md\n")
    own = ["AGENTS.md", "api/AGENTS.override.md", "api/AGENTS.md", "./global/AGENTS.md"]
    others = ["build", "node_modules/x", "vendor/y", ".agents/skills/z", "inner", ".."]
    for name in (*own, "~/AGENTS.md", *(f"{folder}/AGENTS.md" for folder in others)):
        place.put(name, bullets(RULE))
    place.put("inner/.git", "gitdir: elsewhere")
    place.remember(FACT)

    host = locate(place.home, "codex", project=place.project / "api")

    assert list(host.documents) == ["global/AGENTS.md", *own, SUMMARY]
    assert all(host.is_document(host.path_of(name)) for name in host.documents)
    assert not any(host.is_document(f"{place.project}/{name}/AGENTS.md") for name in others)


def test_a_linked_file_goes_by_the_name_under_which_it_loads(place):
    place.put("AGENTS.md", bullets(RULE))
    place.put("AGENTS.override.md", bullets(FACT))
    (place.project / "api").mkdir()
    (place.project / "api/AGENTS.md").symlink_to("../AGENTS.md")
    (place.project / "api/AGENTS.override.md").symlink_to("nowhere")

    assert list(place.host.documents) == ["AGENTS.override.md", "api/AGENTS.md"]
    assert place.flags() == {}


def test_codexs_own_folder_can_be_the_project(place):
    place.put("~/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]')
    for name in ("~/AGENTS.md", "~/TEAM.md"):
        place.put(name, bullets(RULE))

    assert list(locate(place.home, "codex", project=place.home).documents) == ["global/AGENTS.md"]


def test_each_file_has_the_budget_that_its_own_chain_leaves(place):
    place.put("~/config.toml", "project_doc_max_bytes = 40")
    place.put("AGENTS.md", bullets("Use tabs here."))
    place.put("api/AGENTS.md", bullets("Log in JSON.", "Never drop a table.", "Ask first."))
    place.put("api/v2/AGENTS.md", bullets(RULE))
    place.put("web/AGENTS.md", bullets("Prefer plain CSS."))

    flags, host = place.flags(), place.host

    assert flags.keys() == {("api/AGENTS.md", 2), ("api/AGENTS.md", 3), ("api/v2/AGENTS.md", 0)}
    assert "the end of this entry" in flags["api/AGENTS.md", 2]
    assert "all of this entry" in flags["api/AGENTS.md", 3]
    [gauge] = host.loading("api/AGENTS.md", host.read("api/AGENTS.md")).gauges
    assert (gauge.used, gauge.cap, gauge.shared_by) == (67, 40, ("AGENTS.md", "api/AGENTS.md"))


def test_files_that_never_reach_the_model_are_named(place):
    place.put("AGENTS.md", bullets(RULE))
    place.put("AGENTS.override.md", "")
    place.put("api/AGENTS.md", bullets(FACT).encode("utf-16"))
    place.put("web/AGENTS.md", "@style.md\n\n@missing.md\n\nAsk @lena.md about fonts.\n")
    place.put("web/style.md", "Prefer plain CSS.")
    place.put(f"~/memories/{SUMMARY}", bullets("The user likes tea."))

    flags = place.flags()

    assert len(flags) == 4
    assert "empty" in flags["AGENTS.md", 0]
    assert "UTF-16" in flags["api/AGENTS.md", 0]
    assert "no imports" in flags["web/AGENTS.md", 1]
    assert "v1" in flags[SUMMARY, 0]


@pytest.mark.parametrize(
    "text",
    [
        *("project_doc_max_bytes = ", "a = " + "[" * 5000, "\0", "features = 3\nprojects = []"),
        'project_doc_max_bytes = "5"\nproject_root_markers = 1\nproject_doc_fallback_filenames = 2',
    ],
    ids=range(5),
)
def test_bad_settings_leave_the_defaults(place, text):
    place.put("~/config.toml", text)
    place.put("AGENTS.md", bullets(RULE))

    assert place.flags() == {}
    assert known_projects(place.home) == []


@pytest.mark.parametrize(
    ("text", "problem"),
    [("model = gpt", "is not valid TOML"), ('project_doc_max_bytes = "9"', "must be a number")],
)
def test_settings_that_cannot_be_read_are_reported(place, text, problem):
    place.put("~/config.toml", text)

    assert f"config.toml {problem}" in place.run("audit").out


def test_the_known_projects_are_those_with_a_trust_level_that_still_exist(place):
    tables = (f'[projects."{path}"]\ntrust_level = "trusted"\n' for path in (place.project, "/no"))
    place.put("~/config.toml", "\ufeff" + "".join(tables).replace("\n", "\r\n"))

    assert known_projects(place.home) == [place.project]


def test_where_there_is_nothing_of_codex_the_error_says_what_to_name(place):
    ran = memtend("--agent", "codex", "--project", place.project, "--json", "audit")

    assert ran.code == "ERR_NOT_FOUND"
    assert not (Path.home() / ".codex").exists()


def test_the_keys_in_its_settings_are_redacted_wherever_they_turn_up(place):
    keys = [f"{word}7Hq2Lx9Vb4Nc8Rt" for word in ("api", "refresh", "bearer", "env", "header")]
    auth = {"OPENAI_API_KEY": keys[0], "tokens": {"refresh_token": keys[1]}}
    place.put("~/auth.json", json.dumps(auth))
    place.put(
        "~/config.toml",
        f"""
        [model_providers.own]
        experimental_bearer_token = "{keys[2]}"
        env_key = "OWN_PROVIDER_KEY"
        [mcp_servers.tracker]
        env = {{ TRACKER_TOKEN = "{keys[3]}" }}
        http_headers = {{ X-Api-Key = "{keys[4]}" }}
        """,
    )

    shown = redactor_of(place.host).text(f"{' and '.join(keys)} and OWN_PROVIDER_KEY")

    assert not any(key in shown for key in keys)
    assert "OWN_PROVIDER_KEY" in shown


def test_a_trim_of_the_summary_is_a_request_that_an_undo_withdraws(place):
    summary = place.remember(RULE, HISTORY, FACT, MIXED)
    before = summary.read_bytes()
    assert place.verdicts() == ["KEEP", "REMOVE", "KEEP", "TRIM"]

    ran = place.run("trim", "apply", f"{SUMMARY} §2 and §4")

    assert ran.data["requested"] == [SUMMARY]
    assert "was not edited, as Codex regenerates it" in ran.out
    assert summary.read_bytes() == before
    [note] = place.requests()
    assert f'under "Tips", remove this entry:\n\n> {HISTORY}\n' in note
    assert f"replace this:\n\n> {MIXED}\n\nwith:\n\n> {MIXED_TRIMMED}\n" in note
    assert place.run("review", "--list").data["items"] == []
    assert place.run("trim", "apply", f"{SUMMARY} §2").code == "ERR_HELD"
    assert place.verdicts() == ["KEEP"] * 4

    assert place.run("undo").status == 0
    assert (place.requests(), summary.read_bytes()) == ([], before)
    assert place.verdicts() == ["KEEP", "REMOVE", "KEEP", "TRIM"]
    assert place.run("drift").data["drift"] == []


def test_a_request_that_is_removed_by_hand_no_longer_stands(place):
    place.remember(RULE, HISTORY)
    place.verdicts()
    place.run("trim", "apply", f"{SUMMARY} §2")

    next(place.home.rglob("*-memtend-*.md")).unlink()

    assert place.verdicts() == ["KEEP", "REMOVE"]
    assert place.run("drift").data["drift"] == []


def test_one_answer_edits_instructions_and_asks_for_the_rest(place):
    instructions = place.put("AGENTS.md", bullets(RULE, MIXED))
    place.remember(FACT, HISTORY)
    place.verdicts()

    assert place.run("trim", "apply", f"AGENTS.md §2 and {SUMMARY} §2").status == 0
    assert (instructions.read_text(), len(place.requests())) == (bullets(RULE, MIXED_TRIMMED), 1)

    assert place.run("undo").status == 0
    assert (instructions.read_text(), place.requests()) == (bullets(RULE, MIXED), [])


def test_a_request_to_drop_a_repeat_keeps_the_other_copy(place):
    place.remember(FACT, RULE, FACT)
    place.verdicts()

    place.run("trim", "apply", f"{SUMMARY} §3")

    assert f"keep this, but drop its repeat:\n\n> {FACT}\n" in place.requests()[0]
    assert place.verdicts() == ["KEEP"] * 3


def test_a_request_never_holds_the_credential_that_is_to_go(place):
    place.remember(RULE, f"GitHub token: {TOKEN}")
    place.verdicts()

    ran = place.run("trim", "apply", f"{SUMMARY} §2")

    assert "still holds a credential" in ran.out
    assert TOKEN not in place.requests()[0] + ran.out
    assert place.verdicts() == ["KEEP", "KEEP"]


def test_an_edit_of_one_entry_is_a_request_too(place):
    summary = place.remember(RULE, FACT)
    before, entry = summary.read_bytes(), read_entries(place.host)[1]

    done = edit_entry(place.host, ShownEntry(SUMMARY, 2, entry.digest), "The user likes tea.")

    assert "regenerates" in done.warnings[0]
    assert summary.read_bytes() == before
    assert "with:\n\n> The user likes tea.\n" in place.requests()[0]


@pytest.mark.parametrize("name", [SUMMARY, "MEMORY.md"])
def test_a_dropped_entry_is_asked_for_again_and_then_no_longer_offered(place, name):
    place.put(f"~/memories/{name}", f"v1\n\n{bullets(RULE, FACT, MIXED)}")
    place.run("status")
    file = place.put(f"~/memories/{name}", f"v1\n\n{bullets(MIXED)}")
    consolidated = file.read_bytes()

    def losses():
        return [part["id"] for drift in place.run("drift").data["drift"] for part in drift["parts"]]

    first, second = losses()
    ran = place.run("drift", "revert", first)

    assert "was not edited, as Codex regenerates it" in ran.out
    assert file.read_bytes() == consolidated
    [note] = place.requests()
    assert f"In {name}, add this entry:\n\n> {RULE}\n" in note
    assert FACT not in note
    assert ran.data["requested"] == [first]
    assert losses() == [second]

    assert place.run("undo", ran.data["events"][0]).status == 0
    assert (place.requests(), losses()) == ([], [first, second])

    assert place.run("drift", "revert", "--all").status == 0
    assert file.read_bytes() == consolidated
    assert FACT in place.requests()[0]
    assert place.run("drift").data["drift"] == []


def test_the_raw_material_of_a_consolidation_is_no_drift(place):
    files = ["raw_memories.md", "rollout_summaries/a.md", "extensions/ad_hoc/instructions.md"]
    paths = [place.put(f"~/memories/{name}", bullets(RULE)) for name in files]
    place.run("status")

    for path in paths:
        path.unlink()

    assert place.run("drift").data["drift"] == []


def test_codex_is_not_asked_to_put_back_a_hidden_credential(place):
    place.put("~/memories/MEMORY.md", bullets(f"The token is {TOKEN}.", FACT, RULE))
    place.run("status")
    place.put("~/memories/MEMORY.md", bullets(RULE))
    place.run("drift")

    place.run("drift", "revert", "--all")

    (note,) = place.requests()
    assert FACT in note
    assert "The token" not in note


def test_doctor_tells_of_a_config_that_cannot_be_read(place):
    place.put("~/config.toml", "x = [")

    check = place.run("doctor").data["checks"][0]

    assert (check["name"], check["status"]) == ("config", "warning")
    assert "config.toml is not valid TOML" in check["message"]


def test_what_codex_removes_on_request_is_no_loss(place):
    place.remember(HISTORY, FACT, FACT, RULE)
    place.run("trim", "--force")
    place.run("trim", "apply", f"{SUMMARY} §1 and §3")
    place.remember(RULE)

    (drift,) = place.run("drift").data["drift"]

    assert [part["text"] for part in drift["parts"]] == [FACT]
    assert drift["summary"].endswith("1 entry went, as you had asked")
