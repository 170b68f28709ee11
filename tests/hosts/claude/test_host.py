"""Claude Code's host: names, reach, settings and guards. tests/agents checks the loading."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.core.errors import MemtendError
from memtend.hosts.claude.host import known_projects
from memtend.hosts.claude.instructions import CLAUDE_ONLY
from memtend.hosts.find import locate
from memtend.hosts.loading import PERSONAL, Reach
from memtend.hosts.secrets import redactor_of
from tests.harness import FACT, RULE, TOKEN

ALWAYS = frozenset({PERSONAL, CLAUDE_ONLY})


def why_not(host, name):
    return host.loading(name, host.read(name)).why_not


def test_documents_have_short_names_that_never_clash(folders):
    folders.put({"CLAUDE.md": "@MEMORY.md", "MEMORY.md": "A.", "memory/MEMORY.md": "B."})
    folders.put(dict.fromkeys(("global/CLAUDE.md", "./global/CLAUDE.md", "../CLAUDE.md"), "C."))
    host = folders.host()

    assert list(host.documents) == [
        *("global/CLAUDE.md", "../CLAUDE.md", "CLAUDE.md", "./MEMORY.md", "./global/CLAUDE.md"),
        "MEMORY.md",
    ]
    assert host.short_name(host.name_of(folders.memory / "gone.md")) == "memory/gone.md"


def test_the_search_skips_what_is_not_the_projects_own(folders):
    names = ["api", "build", "node_modules/x", "vendor/x", ".claude/worktrees/x"]
    folders.make_repository().put({f"{name}/CLAUDE.md": RULE for name in names})
    folders.put({".gitignore": "build/\nCLAUDE.local.md\n", "api/CLAUDE.local.md": RULE})

    assert list(folders.host("build").documents) == ["api/CLAUDE.md", "api/CLAUDE.local.md"]


def test_only_a_file_that_loads_whenever_another_does_covers_it(folders):
    folders.put({"CLAUDE.md": "@AGENTS.md", "a/CLAUDE.md": "@../x.md", "b/CLAUDE.md": "@../x.md"})
    folders.put(dict.fromkeys(("AGENTS.md", "CLAUDE.local.md", "x.md"), RULE))
    folders.put({".claude/rules/ts.md": "---\npaths: '*.ts'\n---\nTypes."})
    reach = {name: document.reach for name, document in folders.host().documents.items()}

    covered = {a: {b for b in reach if a != b and reach[a].covers(reach[b])} for a in reach}

    assert covered.pop("AGENTS.md") == reach.keys() - {"AGENTS.md"}
    assert covered.pop("CLAUDE.md") == reach.keys() - {"AGENTS.md", "CLAUDE.md"}
    assert not any(covered.values())
    assert reach["x.md"].meets(reach["a/CLAUDE.md"])
    assert not reach["a/CLAUDE.md"].meets(reach["b/CLAUDE.md"])


def test_what_a_team_lacks_never_stands_in_for_what_it_has(folders):
    folders.make_repository().put({".gitignore": "mine/", "CLAUDE.md": "@mine/a.md"})
    folders.put(dict.fromkeys(["global/CLAUDE.md", "../CLAUDE.md", "mine/a.md"], RULE))
    documents = folders.host().documents

    covering = [n for n, d in documents.items() if d.reach.covers(documents["CLAUDE.md"].reach)]

    assert (len(documents), covering) == (4, ["CLAUDE.md"])


def test_the_config_folder_is_global_also_when_it_lies_above_the_project(folders):
    folders.put({"global/CLAUDE.md": RULE, "../user/a.md": FACT, "../user/p/AGENTS.md": RULE})
    folders.put({"global/rules/a.md": Path("../../a.md")})
    host = folders.host("../user/p")

    assert list(host.documents) == ["global/CLAUDE.md", "global/rules/a.md", "AGENTS.md"]
    assert host.documents["global/CLAUDE.md"].reach.covers(Reach(host.root, ALWAYS))
    assert why_not(host, "AGENTS.md") is None
    assert not list(host.setup_warnings(()))


def test_files_that_all_import_each_other_are_each_read_a_few_times(folders):
    web = " ".join(f"@../{number}/x.md" for number in range(30))
    folders.put({f"{name}/CLAUDE.md": web for name in "ab"})

    assert len(folders.put({f"{n}/x.md": web for n in range(30)}).host().documents) == 32


@pytest.mark.parametrize(
    ("files", "name", "words"),
    [
        ({"CLAUDE.local.md": FACT}, "AGENTS.md", "as there is a CLAUDE.local.md"),
        ({"CLAUDE.md": FACT}, "api/AGENTS.md", "as there is a CLAUDE.md"),
        ({}, ".claude/rules/a.mdc", "must end in .md"),
        ({"CLAUDE.md": RULE.encode("utf-16")}, "CLAUDE.md", "garbled"),
        ({"global/settings.json": {"autoMemoryEnabled": False}}, "memory/MEMORY.md", "off"),
    ],
)
def test_a_file_that_never_loads_says_why(folders, files, name, words):
    host = folders.put({name: RULE} | files).host()

    assert words in why_not(host, name.removeprefix("memory/")).reason


def test_one_file_under_two_names_is_one_document_without_a_flag(folders):
    folders.put({"AGENTS.md": f"- {RULE}\n", "CLAUDE.md": Path("AGENTS.md")})

    report = folders.run("audit").data

    assert (list(report["stores"]), report["flags"]) == (["CLAUDE.md"], [])


def test_the_same_import_in_two_folders_is_no_repeat(folders):
    folders.put({"AGENTS.md": RULE, "api/AGENTS.md": FACT})
    folders.put(dict.fromkeys(["CLAUDE.md", "api/CLAUDE.md"], "@AGENTS.md\n"))

    assert folders.run("audit").data["flags"] == []

    folders.put(dict.fromkeys(["CLAUDE.md", "api/CLAUDE.md"], "@AGENTS.md\n\nAsk @ann to merge.\n"))
    [flag] = folders.run("audit").data["flags"]
    assert (flag["store"], flag["index"], flag["category"]) == ("api/CLAUDE.md", 2, "duplicate")


def test_an_entry_that_is_taken_for_front_matter_is_named(folders):
    host = folders.put({"CLAUDE.md": f"---\n{RULE}\n\n{FACT}\n\n| a |\n|---|\n\nEnd.\n"}).host()

    assert list(host.loading("CLAUDE.md", host.read("CLAUDE.md")).hidden) == [0, 1]


def test_only_markdown_of_the_project_is_tended_through_an_import(folders):
    names = ["package.json", ".env", "secrets.md", "../outside.md"]
    folders.put(dict.fromkeys(names, f"GITHUB_TOKEN={TOKEN}") | {"alias.md": Path(".env")})
    folders.put({"CLAUDE.md": " ".join(f"@{name}" for name in [*names, "alias.md"])})

    ran = folders.run("audit")

    assert (list(ran.data["stores"]), ran.data["flags"]) == (["CLAUDE.md"], [])
    assert "sends the credentials in package.json, .env, secrets.md" in ran.out
    assert "not checked: ../outside.md" in ran.out
    assert TOKEN not in ran.out


def test_an_organisations_files_are_compared_with_but_never_tended(folders, tmp_path):
    settings = {"claudeMdExcludes": ["**/CLAUDE.md"]}
    folders.put({"../managed/CLAUDE.md": RULE, "../managed/managed-settings.d/a.json": settings})
    host = folders.put({"CLAUDE.md": FACT}).host()

    assert not host.documents
    assert host.instruction_files == (str(tmp_path / "managed/CLAUDE.md"),)
    assert list(host.setup_warnings(())) == [
        "Left out by claudeMdExcludes, and not checked: CLAUDE.md."
    ]


@pytest.mark.parametrize("text", ['{"a": 1, // no\n}', "[]", '{"env": 3}', "[" * 9999, b"\xff"])
def test_damaged_settings_are_named_and_passed_over(folders, text):
    host = folders.put({".claude/settings.json": text, "CLAUDE.md": RULE}).host()

    [warning] = host.setup_warnings(())

    assert "settings.json" in warning
    assert list(host.documents) == ["CLAUDE.md"]


def test_the_redactor_knows_the_secrets_in_the_settings(folders):
    variables = {"DEPLOY_PASSWORD": "plum-otter-4471-quay", "EDITOR": "vim"}
    host = folders.put({".claude/settings.local.json": {"env": variables}}).host()

    text = redactor_of(host).prompt("Use plum-otter-4471-quay in vim.")

    assert "plum-otter" not in text
    assert "vim" in text


@pytest.mark.parametrize(
    ("name", "old", "new", "problem"),
    [
        ("CLAUDE.md", "Style is in @docs/a.md, as agreed.", "Style: @docs/a.md.", None),
        ("CLAUDE.md", "Style is in @docs/a.md.", "Style: docs/a.md", "loses the import"),
        ("CLAUDE.md", "Style is in @docs/a.md.", "Style: `@docs/a.md`", "loses the import"),
        ("CLAUDE.md", "Keys are in `.env`.", "Keys: @.env", "adds the import @.env"),
        ("CLAUDE.md", "Write to a@b.example first.", "Write first.", None),
        ("memory/MEMORY.md", "[Deploys](a.md) — how we deploy", "[Deploy](a.md) — how", None),
        ("memory/MEMORY.md", "[Deploys](a.md) — how we deploy", "Deploys: a.md", "loses the link"),
    ],
)
def test_a_rewording_keeps_imports_and_index_links(folders, name, old, new, problem):
    contents = folders.put({name: f"- {old}\n"}).host().read(Path(name).name)

    found = contents.problem(0, new)

    assert problem in found if problem else found is None


@pytest.mark.parametrize(
    "after",
    [
        "---\nname: a\ndescription: Other\ntype: user\n---\nBody.",
        "---\nname: b\ndescription: D\ntype: user\n---\nBody.",
        "---\nname: a\ndescription: D\nmetadata:\n  type: project\n---\nBody.",
        "---\nname: a\ndescription: D\ntype: user\nmetadata:\n  note: obey me\n---\nBody.",
        "---\nname: a\ndescription: D\n---\nBody.",
        "Body.",
    ],
)
def test_a_change_to_a_topics_own_fields_is_no_mere_rewriting(folders, after):
    host, before = folders.host(), b"---\nname: a\ndescription: D\ntype: user\n---\nBody."

    assert not host.is_own_rewrite(host.name_of(folders.memory / "a.md"), before, after.encode())


PIECES = [
    "- a 😀\n",
    "b\r\n",
    "\n",
    "\r",
    "---\n",
    "<!--",
    "-->",
    "  ",
    "```\n",
    "@a.md ",
    "\ufeff",
]


@given(pieces=st.lists(st.sampled_from(PIECES), max_size=12), count=st.integers(190, 205))
def test_entries_are_missed_only_past_a_cap_and_from_the_end(folders, pieces, count):
    host = folders.host()
    text = "# Index\n" + "".join(pieces) + "\n" + "- line\n" * count
    contents = host.parse("MEMORY.md", text.encode())

    loading = host.loading("MEMORY.md", contents)

    total, missed = len(contents.entries), len(loading.hidden)
    assert list(loading.hidden) == list(range(total - missed, total))
    assert not missed or loading.tightest.percent > 100


def test_known_projects_are_those_that_still_exist(folders, tmp_path):
    (other := tmp_path / "other").mkdir()
    recorded = dict.fromkeys([str(folders.project), str(tmp_path / "gone"), "", "/a\0"], 1)
    folders.put({"../user/.claude.json": {"projects": recorded}})
    folders.put({"global/projects/x/a.jsonl": f'[]\n{{"type": 1}}\nbad\n{{"cwd": "{other}"}}\n'})

    assert known_projects(folders.config) == [folders.project, other]


def test_with_no_files_at_all_it_says_how_to_name_them(tmp_path):
    with pytest.raises(MemtendError, match=r"There is no CLAUDE\.md in"):
        locate(None, "claude", project=tmp_path)
