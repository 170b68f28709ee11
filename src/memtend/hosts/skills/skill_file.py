"""What Hermes demands of a SKILL.md before it writes one, and what we do of a runnable one."""

import re
from functools import lru_cache

from memtend.core import limits
from memtend.core.text import unix_lines
from memtend.hosts.skills.recipe import RecipeError
from memtend.hosts.skills.recipe_check import checked_recipe
from memtend.hosts.skills.skill_text import DESCRIPTION_CHARS, split_skill
from memtend.text.front_matter import split_front_matter
from memtend.text.yaml_text import load_yaml

_BARE_PLACEHOLDER = re.compile(r"(?:: |- |[\[,] ?)\{\{")
_PLAIN_FIELDS = re.compile(r"\nname: [a-z][\w.-]*\ndescription: [^\W\d][\w ,.'/()-]{0,1000}")


def skill_problem(text: str) -> str | None:
    text = text.lstrip("\ufeff")
    parts = split_front_matter(text)
    if not parts.is_closed:
        return "it must begin with front matter between two --- lines"
    if not parts.body.strip():
        return "it has no text after the front matter"
    if (problem := _front_matter_problem(parts.yaml)) or not may_be_runnable(parts.yaml):
        return problem
    try:
        checked_recipe(split_skill(unix_lines(text)))
    except RecipeError as error:
        return str(error)
    return None


def may_be_runnable(text: str) -> bool:
    """Spares most skills the cost of YAML. A backslash could spell the block's name."""
    return "memtend" in text or "\\" in text.partition("\n---")[0]


@lru_cache(maxsize=256)
def _front_matter_problem(text: str) -> str | None:
    if _PLAIN_FIELDS.fullmatch(text):  # a long queue would spend most of its time in YAML
        return None
    if len(text) > limits.FRONT_MATTER_CHARS:
        return f"its front matter is over {limits.FRONT_MATTER_CHARS:,} characters"
    try:
        fields = load_yaml(text)
    except ValueError as error:
        hint = '. A value that begins with a placeholder needs quotes: "{{ name }}"'
        return f"its front matter is {error}{hint if _BARE_PLACEHOLDER.search(text) else ''}"
    if not isinstance(fields, dict) or not {"name", "description"} <= fields.keys():
        return "its front matter needs a name and a description"
    if isinstance(fields["description"], list | dict):
        return "its description must be text"
    if len(str(fields["description"])) > DESCRIPTION_CHARS:
        return f"its description is over {DESCRIPTION_CHARS:,} characters"
    return None
