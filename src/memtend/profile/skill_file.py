"""What Hermes demands of a SKILL.md before it writes one."""

import re
from functools import lru_cache

from memtend.profile.config import load_yaml

_END = re.compile(r"\n---\s*\n")
_PLAIN_FIELDS = re.compile(r"\nname: [a-z][\w.-]*\ndescription: [^\W\d][\w ,.'/()-]{0,1000}")
_LONGEST_DESCRIPTION = 1024
_LONGEST_FRONT_MATTER = 20_000


def skill_problem(text: str) -> str | None:
    text = text.lstrip("\ufeff")
    end = _END.search(text, 3)
    if not text.startswith("---") or not end:
        return "it must begin with front matter between two --- lines"
    if not text[end.end() :].strip():
        return "it has no text after the front matter"
    return _front_matter_problem(text[3 : end.start()])


@lru_cache(maxsize=256)
def _front_matter_problem(text: str) -> str | None:
    if _PLAIN_FIELDS.fullmatch(text):  # a long queue would spend most of its time in YAML
        return None
    if len(text) > _LONGEST_FRONT_MATTER:
        return f"its front matter is over {_LONGEST_FRONT_MATTER:,} characters"
    try:
        fields = load_yaml(text)
    except ValueError as error:
        return f"its front matter is {error}"
    if not isinstance(fields, dict) or not {"name", "description"} <= fields.keys():
        return "its front matter needs a name and a description"
    if isinstance(fields["description"], list | dict):
        return "its description must be text"
    if len(str(fields["description"])) > _LONGEST_DESCRIPTION:
        return f"its description is over {_LONGEST_DESCRIPTION:,} characters"
    return None
