"""Each cheap first check gives the same result as the full search that it spares."""

import random
import re

import pytest
import yaml

from memtend.core import limits
from memtend.hosts.hermes import memory_scan
from memtend.judge.verify import numbers
from memtend.text import threats, yaml_text
from memtend.text.search import terms
from memtend.text.secrets import labels, shapes, words
from memtend.text.secrets.redactor import spellings

GLUE = (
    *("", "", " ", " ", " ", ": ", "=", "_", "-", ".", "/", "@", "\n", "s", "X", "7", "“", "’"),
    *("é", "İ", "\u212a", "ж", "密", "ร", "한", "，", "\ud800", " 10.0.0.7 ", "Tundra88x!"),
)


def texts(pieces, count=4000):
    dice = random.Random(1)
    for _ in range(count):
        glue = GLUE if dice.random() < 0.3 else GLUE[:18]
        chosen = dice.choices(pieces, k=dice.randint(1, 4))
        cases = (str, str, str, str.upper, str.title, lambda word: word[:3] + word[3:].title())
        yield "".join(dice.choice(cases)(piece) + dice.choice(glue) for piece in chosen)


def test_no_label_is_skipped(monkeypatch):
    known = sorted(word.strip("*") for group in words.LABELS.values() for word in group)
    cases = [*texts(known), *texts([*filter(str.isascii, known), "Tundra88x!", "a@b.example"])]
    cases += texts(["key", "the key is", "x" * 44, "q7Rk2Lm9Xa4Tz8Wb", '"q7Rk2Lm9Xa4Tz8Wb"'])
    quick = [(labels._labels(text), list(labels.by_label(text))) for text in cases]
    everything = labels._spellings(only_ascii=False)
    monkeypatch.setattr(labels, "_possible_spellings", lambda *_: everything)
    monkeypatch.setattr(labels, "_is_spaced", lambda _: False)
    monkeypatch.setattr(labels, "_SHORTEST_RANDOM", 0)
    assert quick == [(labels._labels(text), list(labels.by_label(text))) for text in cases]
    for text, (found, _) in zip(cases, quick, strict=True):
        assert sum(label.kind == "host" for label in found) == len(re.findall(labels._HOST, text))


def test_no_long_word_is_skipped():
    for text in texts(["xoxb", "a1", "0123456789", "k:v.w"]):
        marks = text.encode("ascii", "replace").translate(shapes._WORD_BYTES)
        assert (b"\1" * 15 in marks) == bool(shapes._LONG_WORD.search(text))


def test_no_spelling_of_a_value_is_skipped(monkeypatch):
    values = [f"abc{chr(code)}123" for code in range(300)]
    quick = [set(spellings(value)) for value in values]
    monkeypatch.setattr("memtend.text.secrets.redactor._is_spelled_one_way", lambda _: False)
    assert quick == [set(spellings(value)) for value in values]


def test_a_pattern_without_unspaced_scripts_finds_the_same():
    whole = terms._WORD("密")
    for text in texts(["word", "it's", "слово", "かな", "→"]):
        assert terms._WORD(text).findall(text) == whole.findall(text)


def test_no_invisible_character_is_skipped():
    for character in threats._INVISIBLE.findall("".join(map(chr, range(0xF0000)))):
        assert threats.invisible_positions(f"a\n{character}") == [2]


def test_no_phrase_of_hermes_is_skipped():
    for phrase in memory_scan._PHRASES:
        assert [hint for hint, owner in memory_scan._HINTS if owner is phrase] in phrase.hints


def test_no_english_number_is_skipped():
    from unicode_rbnf import FormatPurpose

    dice = random.Random(1)
    for value in [
        *range(1, 130),
        *(dice.randrange(1, 10 ** dice.randint(3, 9)) for _ in range(200)),
    ]:
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
            forms = numbers._engine("en").format_number(value, purpose).text_by_ruleset.values()
            assert all(map(numbers._ENGLISH_NUMBER.match, forms))


@pytest.mark.parametrize(
    "nested",
    [
        lambda n: "- " * n + "a",
        lambda n: "? " * n + "a",
        lambda n: "[a: " * n + "b" + "]" * n,
        lambda n: "{a:\n" * n + " b" + "}" * n,
        lambda n: "".join(f"{' ' * at}a:\n{' ' * at}-\n" for at in range(n)),
        lambda n: "".join(f"{' ' * at}a:\u2028" for at in range(n)),
    ],
)
def test_no_deep_yaml_is_skipped(nested):
    for text in map(nested, range(1, limits.YAML_DEPTH + 5, 3)):
        depth = deepest = 0
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            deepest = max(deepest, depth)
        assert deepest <= limits.YAML_DEPTH or yaml_text._may_be_too_deep(text)
