"""What memtend says that Claude Code loads is what the real program's request holds."""

import random
import re
from pathlib import Path

import pytest

from memtend.hosts.claude.instructions import CLAUDE_ONLY
from memtend.hosts.claude.projects import known_projects
from memtend.hosts.loading import PERSONAL
from tests.agents.server import Call
from tests.hosts.claude.folders import Folders

SETTINGS, LOCAL_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"


@pytest.fixture
def folders(claude, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(claude.config))
    return Folders(claude.config, claude.project)


def said(host, *, with_deeper=False):
    """The text that we say is loaded at the start, or also later, by the file's real path."""
    found = {}
    for name, document in host.documents.items():
        folder, conditions = document.reach
        has_paths = conditions - {PERSONAL, CLAUDE_ONLY}
        is_at_start = host.root.is_relative_to(folder or host.root) and not has_paths
        shown = host.loading(name, host.read(name)).shown
        if shown and (is_at_start or with_deeper):
            [found[document.path.resolve()]] = shown
    return found


def held(conversation):
    return {path.resolve(): text for path, text in conversation.files.items()}


def lines(count, end="\n"):
    return "".join(f"- line{number}.{end}" for number in range(count))


def filling(units, last="- last.", end="\n"):
    """An index of emoji whose line `last` ends at that many UTF-16 units."""
    room = units - len(f"- first.{end}{last}")
    return f"- first.{'😀' * (room // 2)}{'x' * (room % 2)}{end}{last}{end}"


FREE = "\ufeff---\nname: index\n---\n\n<!-- A comment\nof two lines. -->\n\n"
INDEXES = {
    "199 lines": (lines(199), 0),
    "200 lines": (lines(200), 0),
    "201 lines": (lines(201), 1),
    "what is free": (FREE + lines(100) + "<!-- more -->\n\n\n" + lines(100) + "\n\n", 0),
    "what is free, and one more": ((FREE + lines(201)).replace("\n", "\r\n"), 1),
    "blank lines": (lines(101, "\n\n"), 1),
    "a nested comment": ("- a.\n  <!-- counts -->\n" + lines(199), 1),
    "an entry across the cap": (lines(199) + "- start\n  and end.\n- next.\n", 2),
    "lone returns": (lines(205, "\r"), 0),
    "24,999 units": (filling(24_999), 0),
    "25,000 units": (filling(25_000), 0),
    "25,000 units and more": (filling(25_000) + "- next.\n", 1),
    "25,001 units": (filling(25_001), 1),
    "a return counts": (filling(25_000, end="\r\n") + "- next.\r\n", 2),
    "but not beside a comment": (
        "<!-- c -->\r\n" + filling(25_001, end="\r\n") + "- next.\r\n",
        1,
    ),
    "one huge line": ("x" + "😀" * 12_600 + " end.\n\n- next.\n", 2),
    "both caps": (lines(300).replace("- ", "- " + "x" * 120), 109),
}


@pytest.mark.parametrize("case", INDEXES)
def test_the_index_is_cut_where_we_say(claude, folders, case):
    text, missed = INDEXES[case]
    host = folders.put({"memory/MEMORY.md": text}).host()
    contents = host.read("MEMORY.md")

    [quoted] = claude.talk().files.values()

    loading = host.loading("MEMORY.md", contents)
    unquoted = re.sub(r"(?m)^> ", "", quoted.partition("\n\n")[2])
    real, warning, _ = unquoted.partition("\n\nWARNING: ")
    assert [real.rstrip()] == [re.sub(r"\r\n?", "\n", shown).rstrip() for shown in loading.shown]
    absent = [at for at, entry in enumerate(contents.entries) if entry[-12:] not in real]
    assert list(loading.hidden) == absent
    assert len(absent) == missed
    assert any(gauge.used > gauge.cap for gauge in loading.gauges) == bool(warning)


PARTS = [
    *("", "", "", "# Title", "Text.", "- item", "  more", "1. step", "> quote", "---", "```"),
    *("<!-- note -->", "<!-- a --> b <!-- c -->", "<!-- open", "shut -->", "  <!-- inner -->"),
    *("text <!-- inline -->", "    code", "name: 记忆 😀"),
]


def test_comments_and_front_matter_are_left_out_where_we_say(claude, folders):
    choose = random.Random(1)
    for number in range(200):
        start, end = choose.choice(["", "", "\ufeff", "---\n"]), choose.choice(["\n", "\r\n"])
        text = start + end.join(choose.choices(PARTS, k=8)) + f"{end}{end}End {number}.{end}"
        folders.put({f".claude/rules/{number}.md": text})

    assert said(folders.host()) == held(claude.talk())


MENTIONS = [
    *(
        "@{}",
        "\ufeff@{}",
        "See @{}.",
        "See @{}, then",
        "(@{})",
        "@{})",
        "me@{}",
        "**@{}**",
        "_@{}_",
        '"@{}"',
    ),
    *("`@{}`", "`x @{} y`", "`c`@{}", "[@{}](u)", "![@{}](u)", "<b>@{}</b>", "\\@{}", "@./{}"),
    *("@{}#part", "@{}'s", "见 @{}。", "见@{}", "a\u3000@{}", "# @{}", "> @{}", "    @{}"),
    *("| a |\n|---|\n| @{} |", "```\n@{}\n```", "<!-- @{} -->", "<!-- c --> @{}", "a <!-- @{} -->"),
    *("<div>\n@{}\n</div>", "- @{}", "- a\n  - [ ] @{}", "- `@{}`", "- `x @{} y`", "Read:\r\n@{}"),
    *("- a <!-- @{} -->", "- ```\n  @{}\n  ```", "- a\n\n      @{}", "---\nsee: @{}\n---"),
]


def test_imports_are_followed_where_we_say(claude, folders):
    for number, mention in enumerate(MENTIONS):
        name = f"to_the_{number}.md"
        folders.put({f".claude/rules/{number}.md": mention.format(f"../{name}")})
        folders.put({f".claude/{name}": f"Imported by {number}."})
    odd = ["a b.md", "文.md", "d/文.md", "a&b.md", "X.MD", "x.mdc", "x.markdown", "-x.md"]
    folders.put({name: name for name in odd})
    folders.put({"CLAUDE.md": "\n".join("@" + name.replace(" ", "\\ ") for name in odd)})

    assert said(folders.host()) == held(claude.talk())


def mode(value):
    return {"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": value}}}}


CHAIN = {f"{number}.md": f"@{number + 1}.md" for number in range(1, 6)}
LAYOUTS = {
    "every place": {
        **dict.fromkeys(["global/CLAUDE.md", "global/rules/a/b.md", "global/AGENTS.md"], "Mine."),
        **dict.fromkeys(["../CLAUDE.md", "../CLAUDE.local.md", "../.claude/rules/a.md"], "Up."),
        **dict.fromkeys(["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"], "Here."),
        **dict.fromkeys([".claude/rules/.a.md", ".claude/rules/b.mdc", "api/CLAUDE.md"], "More."),
        **dict.fromkeys(["AGENTS.md", "../AGENTS.md", ".claude/CLAUDE.local.md"], "Not."),
    },
    "the fallback": {
        "global/CLAUDE.md": "Mine.",
        "CLAUDE.md": "<!-- nothing -->\n",
        ".claude/rules/a.md": "Rule.",
        "../AGENTS.md": "Up.",
        "AGENTS.md": "@1.md\n<!-- free -->\n",
        ".claude/AGENTS.md": "Dot.",
        "AGENTS.override.md": "Not.",
        **CHAIN,
    },
    "shadowed by a local file": {"CLAUDE.local.md": "Mine.", "AGENTS.md": "Not."},
    "shadowed from above": {"../CLAUDE.md": "Up. @up.md", "../up.md": "Not.", "AGENTS.md": "Not."},
    "imported": {"CLAUDE.md": "@AGENTS.md", "AGENTS.md": "@CLAUDE.md @1.md @3.md", **CHAIN},
    "linked": {
        "CLAUDE.md": Path("docs/AGENTS.md"),
        "AGENTS.md": Path("docs/AGENTS.md"),
        "docs/AGENTS.md": "@a.md",
        "docs/a.md": "Beside the real file.",
        "a.md": "Not.",
        ".claude/rules/inside": Path("../../shared"),
        ".claude/rules/outside.md": Path("../../../outside.md"),
        "shared/b.md": "Shared.",
        "../outside.md": "Not.",
        "global/rules/mine.md": Path("../../mine.md"),
        "../user/mine.md": "@~/more.md",
        "../user/more.md": "More.",
    },
    "excluded": {
        SETTINGS: {"claudeMdExcludes": ["**/CLAUDE.md", "**/{a,b}.md", "**/old/**", "c.md"]},
        "global/settings.json": {"claudeMdExcludes": ["**/rules/[d].*", "**/2.md"]},
        **{f".claude/rules/{name}.md": name for name in ("a", "b", "c", "d", "e", "old/f")},
        **dict.fromkeys(["CLAUDE.md", "global/CLAUDE.md"], "Not."),
        "AGENTS.md": "@1.md",
        **CHAIN,
    },
    "paths": {
        **{
            f".claude/rules/{number}.md": f"---\n{head}\n---\nRule."
            for number, head in enumerate(
                [
                    *("paths: src/**", 'paths: "**"', "paths: []", "paths:", "globs: a"),
                    *("paths: **/*.ts", "paths:\n  - **/*.ts", "paths:\n  - a\nsee: a: b"),
                ]
            )
        },
        ".claude/rules/a.md": "---\npaths: a\n---\n@../../always.md",
        ".claude/rules/b.md": "@../../later.md",
        "always.md": "Always.",
        "later.md": "---\npaths: a\n---\nLater.",
        "CLAUDE.md": "---\npaths: a\n---\nAlways.",
    },
    "both kinds": {
        "global/settings.json": mode("claude-md-and-agents-md"),
        "CLAUDE.md": "One.",
        "AGENTS.md": "Two.",
        ".claude/AGENTS.md": "One.",
    },
    "no fallback": {"global/settings.json": mode("claude-md"), "AGENTS.md": "Not."},
    "a project has no say": {SETTINGS: mode("claude-md"), "AGENTS.md": "Loads."},
    "managed only": {"global/settings.json": mode("managed-only"), "CLAUDE.md": "Not."},
    "too large": {"CLAUDE.md": "x" * (4 * 1024 * 1024 + 1), "AGENTS.md": "Loads."},
    "not for us to parse": {"CLAUDE.md": b"Caf\xe9 @1.md", "claude.md": "Not.", **CHAIN},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_files_that_load_are_those_that_we_name(claude, folders, layout):
    folders.make_repository().put(LAYOUTS[layout])

    assert said(folders.host()) == held(claude.talk())


def test_files_from_outside_load_once_they_are_allowed(claude, folders):
    answer = {str(claude.project): {"hasClaudeMdExternalIncludesApproved": True}}
    folders.put({"global/.claude.json": {"projects": answer}, "CLAUDE.md": "@../a.md"})
    folders.put({".claude/rules/b.md": Path("../../../b.md"), "../a.md": "A.", "../b.md": "B."})

    loaded = held(claude.talk())

    assert said(folders.host()) == loaded
    assert len(loaded) == 3


@pytest.mark.parametrize("top", ["CLAUDE.md", "AGENTS.md"])
def test_deeper_files_load_once_a_file_there_is_read(claude, folders, top):
    names = ["a/AGENTS.md", "a/CLAUDE.md", "a/b/AGENTS.md", "c/.claude/CLAUDE.md"]
    names += ["c/CLAUDE.local.md", "c/.claude/rules/d.md", top]
    folders.put({name: f"Of {name}" for name in names} | {"a/b/f.ts": "", "c/f.ts": ""})
    folders.put({".claude/rules/ts.md": "---\npaths: ['**/*.ts']\n---\nTypes."})
    reads = [Call("Read", {"file_path": str(claude.project / f)}) for f in ("a/b/f.ts", "c/f.ts")]

    sent = claude.talk(reads).requests[-1].text

    ours = said(folders.host(), with_deeper=True).values()
    assert sorted(ours) == sorted(re.findall(r"(?m)^(?:Of \S+|Types\.)$", sent))


def test_a_worktree_inside_the_checkout_shares_its_memory_but_not_its_instructions(claude, folders):
    tree = ".claude/worktrees/fix"
    folders.make_repository().git("worktree", "add", tree)
    names = ["CLAUDE.md", "CLAUDE.local.md", ".claude/rules/a.md", f"{tree}/CLAUDE.md"]
    host = folders.put({name: name for name in names}).host(tree)

    conversation = claude.talk(cwd=claude.project / tree)

    assert said(host) == held(conversation)
    assert host.config.memory_folder == conversation.memory_folder == folders.memory


LONG = "/".join(["été 😀 " + "x" * 60] * 3).rstrip()
OFF = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
MEMORY_PLACES = {
    "a long path": (LONG, {}, []),
    "a subfolder": ("api", {}, [["init"]]),
    "a bare repository": (
        "../tree",
        {},
        [
            ["init"],
            ["commit", "--allow-empty", "-m", "Start"],
            ["clone", "--bare", ".", "../bare.git"],
            ["-C", "../bare.git", "worktree", "add", "../tree"],
        ],
    ),
    "the layers": (
        ".",
        {
            "global/settings.json": {"autoMemoryDirectory": "~/a", "autoMemoryEnabled": False},
            SETTINGS: '\ufeff{"autoMemoryDirectory": "~/b/", "autoMemoryEnabled": true}',
            LOCAL_SETTINGS: {"autoMemoryDirectory": "~/c", "claudeMdExcludes": "wrong"},
        },
        [],
    ),
    "a relative folder": (".", {SETTINGS: {"autoMemoryDirectory": "memory"}}, []),
    "off": (".", {LOCAL_SETTINGS: {"autoMemoryEnabled": False}}, []),
    "off by a variable": (".", {SETTINGS: {"env": {OFF: 1}}}, []),
    "on by a variable": (".", {SETTINGS: {"env": {OFF: "0"}, "autoMemoryEnabled": False}}, []),
}


@pytest.mark.parametrize("case", MEMORY_PLACES)
def test_memory_is_where_we_say(claude, folders, case):
    start, files, commands = MEMORY_PLACES[case]
    for command in commands:
        folders.git(*command)
    (claude.project / start).mkdir(parents=True, exist_ok=True)
    host = folders.put(files).host(start)

    real = claude.talk(cwd=claude.project / start).memory_folder

    assert real == (None if host.config.memory_switch else host.config.memory_folder)
    assert known_projects(claude.config) == [host.root]


TOPICS = [
    '---\nname: Deploy Notes\ndescription: How: "fast"\ntype: project\ntags: [a]\n---\nBody.\n',
    "---\r\nname: a_b\r\nmetadata:\r\n  type: user\r\n---\r\n\r\n\r\nOne.\r\nTwo.\r\n",
    "---\nname: 记忆 Été\ndescription: >\n  Two\n  lines\ncreated: 2026-01-02\n---\nBody.",
    "---\ndescription: See PR #12 😀\ntype: user\n---\nBody.",
]


def test_its_rewriting_of_a_topic_is_known_as_its_own(claude, folders):
    paths = {folders.memory / f"{number}.md": text for number, text in enumerate(TOPICS)}

    claude.talk([Call("Write", {"file_path": str(p), "content": t}) for p, t in paths.items()])

    host = folders.host()
    for path, text in paths.items():
        name, saved = host.name_of(path), path.read_bytes()
        assert b"originSessionId" in saved
        assert host.is_own_rewrite(name, text.encode(), saved), saved
        assert not host.is_own_rewrite(name, text.encode(), saved + b"More.")
