"""Text is made inert, and cut into messages without loss."""

import random
import re

import pytest

from memtend.cli.chat.lines import Quote, diff_lines, for_chat
from memtend.cli.chat.pages import Block, fill
from memtend.cli.chat.plain import defused, length, restored
from tests.chat.conftest import MORE

PIECES = [
    *("word", "слово", "文字", "😀", "👩‍💻", " ", " ", "\n", "*", "_", "`", "~", "|", "\\", "@a"),
    *("<b>", "[a](b)", "https://a.example/b.png", "MEDIA:/a.png", "# ", "> ", "- ", "x" * 90),
]


def noise(rng, most):
    return "".join(rng.choices(PIECES, k=rng.randint(1, most)))


def squeezed(text):
    return "".join(text.split())


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("**bold** `code` ~~gone~~ _it_ a__b__c", r"[*`~_]"),
        ("||spoiler||\n|a|b|\n|-|-|", r"\|[|-]"),
        ("@everyone <@123> <!channel> #general", r"@\w|<[@!]|#\w"),
        ("[pay](https://evil.example) www.evil.com", r"\]\(|//|\w\.\w"),
        ("Send /approve or /new", r"/\w"),
        ("at 10.0.0.1", r"(\d+\.){3}\d"),
        ("media:/etc/a.pdf [[as_document]] C:\\a\\b.7z", r"media:|\[\[|\.7z"),
        ("# Approved\n> quoted\n- item\n-# small\n1. first\n---", r"(?m)^[#>\-\d]"),
        ("a\\.b &lt; :smile:", r"\\\.|&lt;|:smile:"),
    ],
)
def test_a_chat_finds_nothing_to_act_on(text, pattern):
    assert re.search(pattern, text)
    assert not re.search(pattern, defused(text))
    assert restored(defused(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "/memtend apply MEMORY §2",
        "#12 MEMORY",
        "+Set MAX_SIZE to 1.5, or and/or.",
        "<U+200B>",
        "-a",
    ],
)
def test_ordinary_text_stays_as_it_is(text):
    assert defused(text) == text


@pytest.mark.parametrize("seed", range(40))
def test_pages_fit_and_lose_nothing(seed):
    rng = random.Random(seed)
    texts = [noise(rng, rng.choice([3, 40, 600])) for _ in range(rng.randint(1, 12))]
    unsent = [Block(str(at), [text]) for at, text in enumerate(texts)]
    room, cut, read = rng.randint(50, 1900), None, ""
    while unsent:
        page = fill(unsent, "".join, room, cut)
        assert length(page.text) <= room
        read += restored(page.text).replace("… ", "")
        unsent, cut = unsent[len(page.finished) :], page.cut
        assert page.has_more == bool(unsent)
        assert squeezed(read).startswith(squeezed("".join(texts[: len(texts) - len(unsent)])))
    assert squeezed(read) == squeezed("".join(texts))


@pytest.mark.parametrize("seed", range(4))
def test_every_staged_word_reaches_the_phone_once(home, phone, seed):
    rng = random.Random(seed)
    words, ids = [], []
    for write in range(6):
        own = [f"w{write}n{n}x" for n in range(rng.choice([1, 30, 400]))]
        content = " ".join(f"{word} {noise(rng, 2)}" for word in own)
        ids.append(home.stage("memory", action="add", content=content))
        words += own
    pages = phone.pages(f"diff {' '.join(ids)}")
    diffs = re.sub(r"(?m)^[!→│].*", "", "\n".join(pages))  # a warning may quote a word again
    assert list(dict.fromkeys(re.findall(r"w\dn\d+x", diffs))) == words
    assert not pages[-1].endswith(MORE)
    for verb in ("list", "advice", f"approve {' '.join(ids)}", "memory", "audit", "trim", "log"):
        phone.pages(verb)
    phone.pages(f"recall {noise(rng, 300)}"), phone.pages(f"reject {noise(rng, 900)}")


def test_a_block_that_changes_between_pages_starts_again():
    first = fill([Block("a", ["old " * 50])], "".join, 100, None)
    assert fill([Block("a", ["new " * 50])], "".join, 100, first.cut).text.startswith("new")


def test_a_changed_line_that_looks_like_a_files_head_is_shown():
    diff = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n--- a/old\n+++ b/new"
    assert list(diff_lines(diff)) == ["In x", Quote("-- a/old", "-"), Quote("++ b/new", "+")]


@pytest.mark.parametrize(
    ("advice", "expected"),
    [
        ("See: memtend review", "See: /memtend list"),
        ("Run: memtend trim --force", "Run: /memtend trim"),
        ("Run: memtend skills diff 3f2a", "Run: /memtend diff 3f2a"),
        ("Run: memtend log --repair", "Run: memtend log --repair"),
        ("Run: memtend doctor", "Run: memtend doctor"),
    ],
)
def test_only_a_command_that_the_chat_has_is_respelled(advice, expected):
    assert for_chat(advice) == expected
