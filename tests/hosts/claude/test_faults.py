"""Failed imports, broken index links and omitted topics, and what only looks like them."""

from pathlib import Path

import pytest

from tests.harness import RULE

CHAIN = {f"{number}.md": f"@{number + 1}.md" for number in range(1, 5)} | {"5.md": RULE}


def found(folders):
    return [fault[:3] for fault in folders.host().faults()]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("@docs/gone.md", "no such file"),
        ("Follow @docs/gone.md, always.", "no such file"),
        ("@~/gone.md", "no such file"),
        ("@./conventions", "no such file"),
        ("@config/gone.json", "no such file"),
        ("@./docs", "a folder"),
        ("See @/docs/a.md", "Write it as @docs/a.md"),
        ("见 @docs/a.md。", "Put a space there"),
        ("@规则.md", "Write it as @./规则.md"),
        ("@docs/b.mdc", "imports no .mdc file"),
    ],
)
def test_an_import_that_fails_is_explained_on_its_entry(folders, line, words):
    folders.put(dict.fromkeys(["docs/a.md", "docs/b.mdc", "规则.md"], RULE))
    folders.put({"CLAUDE.md": f"\ufeff---\r\na: b\r\n---\r\n# A\r\n\r\n- One.\r\n- {line}\r\n"})

    [fault] = folders.host().faults()

    assert fault[:3] == ("CLAUDE.md", 2, "unloaded")
    assert words in fault.reason


def test_an_at_sign_in_prose_is_no_fault(folders):
    lines = [
        *("Use @tanstack/react-query and @types/node.", "@scope/package", "@alice", "@docs-team"),
        *("Ask @john.doe or @docs, or ops@example.md.", "@pytest.mark.slow", "@app.route('/a')"),
        *("Import from @/lib/utils.ts, or @components/Button.tsx.", "Meet @ 10, as @3.5 says."),
        *("Write `@gone.md`, or `see @gone.md there`.", "Import with @path/to/file.md."),
        *("Extend @tsconfig/node20/tsconfig.json.", "@personal.md", "@docs/<name>.md", "@.", "@"),
        *("a <!-- @gone.md -->", "\n```\n@gone.md\n```", f"@{'x' * 5000}", "@~nobody/a"),
    ]
    folders.make_repository().put({".gitignore": "personal.md", "docs/a.md": RULE})
    folders.put({"CLAUDE.md": "".join(f"- {line}\n" for line in lines)})

    assert found(folders) == []


def test_an_import_is_too_deep_only_if_nothing_else_loads_the_file(folders):
    assert found(folders.put(CHAIN | {"CLAUDE.md": "@1.md"})) == [("4.md", 1, "unloaded")]
    assert found(folders.put({"CLAUDE.local.md": "@5.md"})) == []


def test_an_import_from_outside_fails_once_the_owner_has_declined(folders):
    answer = {str(folders.project): {"hasClaudeMdExternalIncludesWarningShown": True}}

    assert found(folders.put({"CLAUDE.md": "@../a.md", "../a.md": RULE})) == []
    folders.put({"../user/.claude.json": {"projects": answer}})
    assert found(folders) == [("CLAUDE.md", 1, "unloaded")]


def test_a_link_to_nothing_is_named(folders):
    assert found(folders.put({"CLAUDE.md": Path("AGENTS.md")})) == [("CLAUDE.md", 0, "unloaded")]


def test_a_broken_index_link_and_an_omitted_topic_are_named(folders):
    index = "- [A](a.md) — a\n- [B](old-b.md) — b\n\n<!-- - [C](c.md) -->\n"
    folders.put({"memory/MEMORY.md": index, "memory/a.md": "See [[b]], [[gone]] and [c](c.md)."})
    folders.put(dict.fromkeys(["memory/b.md", "memory/c.md", "memory/work/a.md"], RULE))

    assert found(folders) == [
        ("MEMORY.md", 2, "broken_link"),
        *((f"memory/{name}.md", 0, "orphan") for name in ("b", "c", "work/a")),
    ]


def test_topics_without_an_index_are_all_omitted(folders):
    assert found(folders.put({"memory/a.md": RULE})) == [("memory/a.md", 0, "orphan")]


def test_a_topic_may_be_named_in_any_way(folders):
    lines = [
        *('[A](./a.md#top "Title")', "[B](b%20b.md), [C](c c.md) and [D](<d (old).md>)"),
        *("详见e.md。", "`f.md`", "[[g]], [[own-name|H]] and [[dangling]]", "All in people/"),
        *("[More](more.md)", "[Guide](docs/guide.md)", "[Web](https://a.example/b.md)"),
        "Write `[Title](file.md)`, one a line.\n\n```\n- [X](x.md)\n```",
    ]
    names = ["a", "b b", "c c", "d (old)", "e", "f", "g", "i", "people/j", "archive/k", "parked/l"]
    folders.put({f"memory/{name}.md": RULE for name in names} | {"docs/guide.md": RULE})
    folders.put({"memory/h.md": "---\nname: own-name\n---\nH.", "memory/more.md": "- [I](i.md)"})
    folders.put({"memory/MEMORY.md": "".join(f"- {line}\n" for line in lines)})

    assert found(folders) == []
