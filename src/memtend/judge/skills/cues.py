"""Give the words that the checks of a skill know, from `lexicon/skills.toml`."""

import re
from functools import cache
from pathlib import Path

_LETTER = r"[^\W\d_\u3040-\u9fff]"
"""Of a script that puts spaces between its words."""


@cache
def phrases(name: str) -> frozenset[str]:
    lists = (table[name] for table in _languages().values() if name in table)
    return frozenset(phrase.strip() for listed in lists for phrase in listed.split(","))


@cache
def cue(name: str) -> re.Pattern[str]:
    """Give a pattern that finds the phrases of a list in lower-case text, as whole words."""
    ordered = sorted(phrases(name), key=lambda phrase: (-len(phrase), phrase))
    spaced = "|".join(re.escape(phrase) for phrase in ordered if phrase[0] < "\u2000")
    unspaced = [re.escape(phrase) for phrase in ordered if phrase[0] >= "\u2000"]
    return re.compile("|".join([f"(?<!{_LETTER})(?:{spaced})(?!{_LETTER})", *unspaced]))


@cache
def _languages() -> dict[str, dict[str, str]]:
    import tomllib

    return tomllib.loads((Path(__file__).parents[1] / "lexicon/skills.toml").read_text("utf-8"))
