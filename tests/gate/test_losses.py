"""What a Markdown file lost, and where one entry goes back."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.gate.drift_losses import find_losses, text_of
from memtend.gate.drift_places import with_entry, without_entry
from memtend.hosts.markdown_file import parse_markdown


def parsed(text):
    return parse_markdown(text if isinstance(text, bytes) else text.encode(), Path("x.md"))


def fates(old, new):
    losses = find_losses(parsed(old), parsed(new))
    return {loss.text: loss.successor and text_of(loss.successor) for loss in losses}


def put_back(old, new, word, at_end=False):
    [loss] = [one for one in find_losses(parsed(old), parsed(new)) if word in one.text]
    return with_entry(parsed(old), parsed(new), loss, at_end=at_end).decode()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# A\n- One.\n- Two.\n# B\n", "# A\n- Two.\n# B\n- One.\n"),
        ("- Use `pnpm`, *never* npm.\n", "1. use pnpm - **never** npm\r\n"),
        ("Deploy from the\nmain branch.\n", "* Deploy from the main branch\n"),
        ("- Tabs.\n- No emoji.\n", "Tabs. No emoji.\n"),
        ("Tabs; no emoji.\n", "- Style:\n  - Tabs\n  - No emoji\n"),
        ("- Port 80. <!-- importance: 2 -->\n", "- Port 80. <!-- importance: 5 -->\n"),
        ("- 周五不要部署。先跑测试。\n", "- 先跑测试\n- 周五不要\n  部署\n"),
        ("- Same.\n- Same.\n", "- Same.\n"),
        ("|a|b|\n|-|-|\n|1|2|\n", "| a | b |\n|---|---|\n| 1 | 2 |\n| 3 | 4 |\n"),
    ],
)
def test_what_only_moved_or_was_reformatted_is_not_lost(old, new):
    assert fates(old, new) == {}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Deploy on Friday.", "Never deploy on Friday."),
        ("The port is 80.", "The port is 8080."),
        ("Keep the queue < 5.", "Keep the queue > 5."),
        ("The offset is 5.", "The offset is -5."),
        ("Use tabs. Never force a push to a branch that others have.", "Use tabs."),
        ("Style\n- tabs\n- no emoji", "Style\n- tabs"),
    ],
)
def test_a_change_of_meaning_is_a_rewording(old, new):
    before, after = (f"- {text}\n".replace("\n-", "\n  -") for text in (old, new))

    assert fates(before, after) == {old: new}


def test_a_merge_or_another_topic_is_no_rewording():
    merged = fates(
        "- Backups run at two.\n- Backups run for 30 days.\n", "- Backups run at two for 30 days.\n"
    )
    other = fates("- [Notes](a.md) — on the build\n", "- [Notes](b.md) — on the build\n")

    assert [*merged.values(), *other.values()] == [None, None, None]


@pytest.mark.parametrize(
    ("old", "new", "dropped", "back"),
    [
        ("- Tabs. Never lost.\n", "- Tabs.\n", "Never lost.", "- Tabs. Never lost.\n"),
        ("- Git\n  - lost\n", "- Git\n  - new\n", "lost", "- Git\n  - lost\n  - new\n"),
        ("|a|\n|-|\n|lost|\n", "|a|\n|-|\n|new|", "|lost|", "|a|\n|-|\n|lost|\n|new|"),
        ("- Git\n  - lost at 5\n", "- Git\n  - lost at 6\n", "", "- Git\n  - lost at 5\n"),
    ],
)
def test_a_part_of_an_entry_is_dropped_and_goes_back_beside_what_is_new(old, new, dropped, back):
    [loss] = find_losses(parsed(old), parsed(new))

    assert (loss.dropped, put_back(old, new, "lost")) == (dropped, back)


def test_code_and_tables_are_lost_too():
    assert list(fates("Run it.\n\n```\nmake\n```\n", "Run it.\n")) == ["```\nmake\n```"]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        pytest.param(
            "# A\n\n- a\n- lost\n- b\n",
            "# B\n\n- c\n\n# A\n\n- new\n- a\n- b\n",
            "# B\n\n- c\n\n# A\n\n- new\n- a\n- lost\n- b\n",
            id="behind its neighbour",
        ),
        pytest.param(
            "# A\n- a\n- lost\n# B\n- b\n",
            "# A\n- c\n# B\n- b\n- a\n",
            "# A\n- lost\n- c\n# B\n- b\n- a\n",
            id="not behind a neighbour that moved",
        ),
        pytest.param(
            "# T\n\n## A\n\n- lost\n- x\n\n## B\n\n- b\n",
            "# T\n\n## B\n\n- b\n- c\n",
            "# T\n\n## A\n\n- lost\n\n## B\n\n- b\n- c\n",
            id="with its heading",
        ),
        pytest.param(
            "# A\n- a\n\n# B\n\n- x\n- lost\n",
            "# A\n- a\n",
            "# A\n- a\n\n# B\n\n- lost\n",
            id="with the blank line below its heading",
        ),
        pytest.param(
            "## Testing\n\n- a\n- lost\n",
            "## Tests\n\n- a\n\n## More\n",
            "## Tests\n\n- a\n- lost\n\n## More\n",
            id="under its renamed heading",
        ),
        pytest.param(
            "# A\n\nNever:\n- lost\n\n## B\n- b\n",
            "# A\n\nAlways:\n- test\n\n## B\n- b\n",
            "# A\n\nNever:\n- lost\n\nAlways:\n- test\n\n## B\n- b\n",
            id="with the line that leads it",
        ),
        pytest.param(
            "# Prod\n## Deploy\n- lost\n# Test\n## Deploy\n- t\n",
            "# Test\n## Deploy\n- t\n- u\n",
            "# Prod\n## Deploy\n- lost\n\n# Test\n## Deploy\n- t\n- u\n",
            id="not under a namesake",
        ),
        pytest.param(
            "# P\n\n<!-- k:1 -->\n- a\n<!-- k:2 -->\n- lost\n<!-- k:3 -->\n- c\n",
            "# P\n\n<!-- k:1 -->\n- a\n<!-- k:4 -->\n- d\n",
            "# P\n\n<!-- k:1 -->\n- a\n<!-- k:2 -->\n- lost\n<!-- k:4 -->\n- d\n",
            id="with its marker",
        ),
        pytest.param(
            "- lost\n  child\n- a\n",
            "\ufeff---\r\nx: 1\r\n---\r\n- a\r\n- b",
            "\ufeff---\r\nx: 1\r\n---\r\n- lost\r\n  child\r\n- a\r\n- b",
            id="in the file's own form",
        ),
        pytest.param(
            "- a\n- The lost key is in the top drawer.\n",
            "- a\n- The key is in the drawer.\n- b\n",
            "- a\n- The lost key is in the top drawer.\n- b\n",
            id="in the place of its rewording",
        ),
    ],
)
def test_an_entry_goes_back(old, new, expected):
    assert put_back(old, new, "lost") == expected


def test_at_the_end_no_line_moves():
    old, new = "# Day\n\n## 9:00\n- lost\n\n## 11:00\n- b\n", "# Day\n\n## 11:00\n- b"

    assert put_back(old, new, "lost", at_end=True) == f"{new}\n\n## 9:00\n- lost\n"


SHAPES = ["- {}", "- {}", "* {}\n  - in {}", "\n{}.\n", "\n## {}", "\n### {}\n", "\n{}:"]
SHAPES += ["<!-- {} -->\n- {}", "\n```\n{}\n```\n", "1. {}"]


@given(
    rows=st.lists(st.tuples(st.sampled_from(SHAPES), st.booleans()), max_size=12),
    line_end=st.sampled_from(["\n", "\r\n"]),
    order=st.randoms(use_true_random=False),
)
def test_each_loss_goes_back_or_is_let_go_alone(rows, line_end, order):
    blocks = [shape.replace("{}", f"w{at}") + "\n" for at, (shape, _) in enumerate(rows)]
    staying = [block for block, (_, stays) in zip(blocks, rows, strict=True) if stays]
    old, new = (parsed("".join(some).replace("\n", line_end)) for some in (blocks, staying))
    losses = find_losses(old, new)
    order.shuffle(losses)

    for done, loss in enumerate(losses, 1):
        rest = find_losses(parsed(without_entry(old, new, loss)), new)
        before, new = new, parsed(with_entry(old, new, loss, at_end=False))

        assert {one.text for one in rest} == {one.text for one in losses[done:]}
        assert {*map(text_of, new.blocks), ""} == {*map(text_of, before.blocks), loss.text, ""}
