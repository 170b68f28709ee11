"""What we say that Codex loads is what the real program sends to its model."""

import re
import subprocess

import pytest

from memtend.hosts.find import locate
from tests.agents.codex_oracle import Codex

BOM = "\ufeff"
BUDGET, SUMMARY_CAP = 32_768, 10_000
MEMORIES_ON = "features.memories = true"
FALLBACKS = 'project_doc_fallback_filenames = ["docs/X.md", " TEAM.md ", "", "CLAUDE.md"]'


@pytest.fixture
def codex(tmp_path):
    return Codex(tmp_path)


def rules(size, tag="r", *, start="", end="\n", filler="x"):
    """A list of exactly this many bytes, in which no entry is a part of another."""
    lines, used = [start], len(start.encode())
    while size - used > 200:
        lines.append(f"- {tag}{len(lines)} {filler * 20}.{end}")
        used += len(lines[-1].encode())
    last = f"- {tag}-last "
    return "".join((*lines, last, "z" * (size - used - len(last) - 1), "."))


def lay_out(codex, files):
    for name, text in files.items():
        path = codex.config / name[2:] if name.startswith("~/") else codex.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)


def check(codex, folder=""):
    """Compare with a conversation that starts in a folder. Give the documents that it gets."""
    cwd = codex.project / folder
    sent = codex.talk(cwd=cwd)
    summary = re.sub(r"…\d+ tokens truncated…", "…", sent.summary)
    host = locate(codex.config, "codex", project=cwd)
    said, loaded = {"global": [], "project": [], "summary": []}, []
    for name, document in host.documents.items():
        if not cwd.is_relative_to(document.reach.folder or cwd):
            continue
        contents = host.read(name)
        loading = host.loading(name, contents)
        kind = "project" if document.reach.folder else "global"
        said["summary" if document.role == "memory" else kind] += loading.shown
        loaded += [name] if loading.shown else []
        for position, entry in enumerate(contents.entries):
            is_shown = not loading.why_not and position not in loading.hidden
            assert is_shown == (entry in sent.instructions + summary), (name, entry)
    parts = ("".join(said["global"]), "\n\n".join(said["project"]))
    assert sent.instructions == "\n\n--- project-doc ---\n\n".join(filter(None, parts))
    assert summary == "…".join(said["summary"])
    return loaded


@pytest.mark.parametrize("over", [-1, 0, 1])
@pytest.mark.parametrize("form", [{}, {"start": BOM, "end": "\r\n", "filler": "é"}], ids=str)
def test_files_around_each_cap(codex, over, form):
    heading = {"start": form.get("start", "") + "v1\n\n"}
    files = {
        "~/AGENTS.md": rules(BUDGET + 500, "g", **form) + "\n\n",
        "~/memories/memory_summary.md": rules(SUMMARY_CAP + over, "m", **form | heading) + "\n\n",
        "AGENTS.md": rules(20_000, "a", **form),
        "api/AGENTS.md": rules(BUDGET - 20_000 + over, "b", **form),
        "api/v2/AGENTS.md": "Deep rule.\n",
    }
    lay_out(codex, files | {"~/config.toml": MEMORIES_ON})

    assert ("api/v2/AGENTS.md" in check(codex, "api/v2")) == (over < 0)


@pytest.mark.parametrize("shift", range(4))
def test_a_cut_inside_a_character(codex, shift):
    files = {
        "~/config.toml": f"project_doc_max_bytes = {500 + shift}\n{MEMORIES_ON}",
        "~/memories/memory_summary.md": rules(
            15_000, "m", start=f"\n \nv1\n# {'t' * (shift + 1)}\n", filler="😀"
        )
        + "!" * shift,
        "AGENTS.md": rules(2000, filler="😀"),
    }
    lay_out(codex, files)

    assert check(codex) == ["AGENTS.md", "memory_summary.md"]


CASES = {
    "overrides": (
        {
            "~/AGENTS.md": "Global.",
            "~/AGENTS.override.md": "Mine.\n",
            "AGENTS.md": "Team.\n",
            "AGENTS.override.md": "Local.\n",
            "a/AGENTS.md": "Deep.",
        },
        ["global/AGENTS.override.md", "AGENTS.override.md", "a/AGENTS.md"],
    ),
    "empty overrides": (
        {
            "~/AGENTS.md": "Global.",
            "~/AGENTS.override.md": " \n",
            "AGENTS.md": "Team.",
            "AGENTS.override.md": "",
            "a/AGENTS.md": "Deep.",
        },
        ["global/AGENTS.md", "a/AGENTS.md"],
    ),
    "fallbacks": (
        {
            "~/config.toml": FALLBACKS,
            "~/TEAM.md": "Global.",
            "docs/X.md": "Path.",
            "TEAM.md": "Team.",
            "CLAUDE.md": "Other.",
            "a/AGENTS.md": "",
            "a/TEAM.md": "Deep.",
        },
        ["TEAM.md"],
    ),
    "a blank file costs nothing": (
        {"~/config.toml": "project_doc_max_bytes = 5", "AGENTS.md": " \n" * 9, "a/AGENTS.md": "Hi"},
        ["a/AGENTS.md"],
    ),
    "no budget": ({"~/config.toml": "project_doc_max_bytes = 0", "AGENTS.md": "Team."}, []),
    "a nested checkout": (
        {"AGENTS.md": "Outer.", "a/.git": "gitdir: ../.git", "a/AGENTS.md": "Inner."},
        ["AGENTS.md"],
    ),
    "another marker": (
        {
            "~/config.toml": 'project_root_markers = [".top"]',
            "../.top": "",
            "../AGENTS.md": "Above.",
            "AGENTS.md": "In a checkout.",
        },
        ["AGENTS.md", "project/AGENTS.md"],
    ),
    "no markers": (
        {"~/config.toml": "project_root_markers = []", "AGENTS.md": "Top.", "a/AGENTS.md": "Deep."},
        ["AGENTS.md"],
    ),
    "not UTF-8": (
        {
            "~/config.toml": MEMORIES_ON,
            "~/memories/memory_summary.md": b"v1\n\ncaf\xe9",
            "~/AGENTS.md": b"th\xe9",
            "AGENTS.md": b"caf\xe9 \xe2\x82",
        },
        ["global/AGENTS.md", "AGENTS.md"],
    ),
    "too large to parse": ({"AGENTS.md": rules(600_000)}, ["AGENTS.md"]),
    "memories off": ({"~/memories/memory_summary.md": "v1\n\nTea."}, []),
    "memories unused": (
        {
            "~/config.toml": f"{MEMORIES_ON}\nmemories.use_memories = false",
            "~/memories/memory_summary.md": "v1\n\nTea.",
        },
        [],
    ),
    "no version line": (
        {"~/config.toml": "features.memory_tool = true", "~/memories/memory_summary.md": "Tea."},
        ["memory_summary.md"],
    ),
    "the second form of memories": (
        {
            "~/config.toml": f'{MEMORIES_ON}\nmemories.version = "v2"',
            "~/memories/memory_summary.md": "v1\n\nTea.",
            "~/memories_v2/memory_summary.md": rules(11_000, start="v1\n\n"),
        },
        ["memory_summary.md"],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_which_files_load(codex, case):
    files, loaded = CASES[case]
    lay_out(codex, files | {"a/code.py": ""})

    assert check(codex, "a") == loaded


@pytest.mark.parametrize(
    ("level", "loaded"), [("trusted", ["AGENTS.md", "a/TEAM.md"]), ("untrusted", [])]
)
@pytest.mark.parametrize("is_worktree", [False, True])
def test_a_project_has_settings_of_its_own_once_it_is_trusted(codex, level, loaded, is_worktree):
    codex.configure(f'[projects."{codex.project}"]\ntrust_level = "{level}"')
    if is_worktree:
        git = ["git", "-C", codex.project, "-c", "user.name=t", "-c", "user.email=t@example.com"]
        subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty"], check=True)
        subprocess.run([*git, "worktree", "add", "-q", "../second"], check=True)
        codex.project = codex.project.with_name("second")
    files = {"AGENTS.md": "- One.\n", "a/TEAM.md": "- Two.\n- Three.\n"}
    settings = {".codex/config.toml": FALLBACKS, "a/.codex/config.toml": "project_doc_max_bytes=16"}
    lay_out(codex, files | settings)

    assert check(codex, "a") == loaded


def test_a_file_with_two_names_in_a_folder_loads_once(codex):
    lay_out(codex, {"~/config.toml": FALLBACKS, "CLAUDE.md": "Team."})
    (codex.project / "AGENTS.md").symlink_to("CLAUDE.md")

    assert check(codex) == ["AGENTS.md"]
