import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtend.text.markdown import TangledMarkdownError, read_outline, without_code

NOTES = """\
---
name: notes
# a YAML comment
---
# Deploys

- Use `make ship`.
  - Never on Fridays.

    ~~~sh
    # not a heading
    ~~~

7. A step.

Hosts
-----
| name | port |
|---|---|
| db | 5432 |

    indented

<!-- a comment -->
> # quoted

[link]: notes.md
"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_blocks_are_found_with_their_places(line_end, mark):
    text = mark + NOTES.replace("\n", line_end)
    outline = read_outline(text)
    assert [(block.kind, block.lines) for block in outline.top_level] == [
        ("heading", range(4, 5)),
        ("item", range(6, 12)),
        ("item", range(13, 14)),
        ("heading", range(15, 17)),
        ("table", range(17, 20)),
        ("code", range(21, 22)),
        ("html", range(23, 24)),
        ("quote", range(24, 25)),
        ("paragraph", range(26, 27)),
    ]
    assert [(h.level, h.label) for h in outline.headings] == [(1, "Deploys"), (2, "Hosts")]
    assert [(block.label, block.depth) for block in outline.code] == [("sh", 2), ("", 0)]
    assert outline.top_level[2].label == "7"
    lines = text.splitlines(keepends=True)
    for block in outline.blocks:
        assert text[block.start : block.end] == "".join(lines[at] for at in block.lines)


@pytest.mark.parametrize(
    ("text", "is_unclosed"),
    [
        ("```\n```", False),
        ("```\n\n```\n", False),
        ("````\n```\n````\n", False),
        ("```", True),
        ("```\na", True),
        ("```\na\n\n", True),
        ("```\na\n  ", True),
        ("````\na\n```\n", True),
        ("- ```\n  a\nb", True),
    ],
)
def test_a_fence_knows_whether_it_is_closed(text, is_unclosed):
    assert [block.is_unclosed for block in read_outline(text).code] == [is_unclosed]


def test_code_is_left_out():
    assert without_code("a\n~~~\n```\n~~~\nb\n\n    c\n") == "a\nb\n\n"


PIECES = ["\n", "\n", "\r\n", "\r", " ", "    ", "\t", "- ", "1. ", "> ", "# ", "```", "---", "a"]
PIECES += ["|a|b|", "|-|-|", "<!--", "-->", "[a]: b", "\0", "\u2028", "\x0c"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_top_level_blocks_hold_all_of_the_text_once(text):
    text, end = f"\n{text}", 0
    for block in read_outline(text).top_level:
        assert end <= block.start < block.end
        assert not text[end : block.start].strip()
        end = block.end
    assert not text[end:].strip()


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(">" * 5000 + " a", id="deep quotes"),
        pytest.param("- " * 5000 + "a", id="deep lists"),
        pytest.param("> # a\nb\n" * 5000, id="quotes that each look to the end"),
        pytest.param("|a" * 250 + "\n" + "|-" * 250 + "\n" + "a\n" * 250, id="padded table"),
    ],
)
def test_tangled_text_is_refused(text):
    with pytest.raises(TangledMarkdownError):
        read_outline(text)


def test_deep_but_plausible_nesting_is_read():
    text = "".join(f"{'  ' * depth}- level\n" for depth in range(15))
    assert read_outline(text).blocks[-1].depth == 15


def test_the_parser_is_imported_only_to_parse():
    code = "import sys, memtend.text.markdown; print('markdown_it' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
