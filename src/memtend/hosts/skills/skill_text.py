"""Split a SKILL.md into its fields and its body, as leniently as Hermes does."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from memtend.core import limits
from memtend.hosts.library import Flaw
from memtend.text.front_matter import FENCE, split_front_matter
from memtend.text.yaml_text import YamlError, load_yaml

_METADATA = re.compile(r"^metadata:.*(?:\n(?:[ \t#].*)?$)*", re.MULTILINE)
_NAME_CHARS = 64
DESCRIPTION_CHARS = 1024


class SkillText(NamedTuple):
    head: str
    """The front matter with its --- lines. `head + body` is the file."""
    body: str
    fields: Mapping[Any, Any]
    flaw: Flaw | None = None

    def name(self, folder_name: str) -> str:
        name = self.fields.get("name")  # YAML turns a name such as off or 1.10 into something else
        return (name.strip()[:_NAME_CHARS] if isinstance(name, str) else "") or folder_name

    @property
    def description(self) -> str:
        lines = (line.strip() for line in self.body.split("\n"))
        prose = (line for line in lines if line and not line.startswith("#"))
        return (_scalar(self.fields.get("description")) or next(prose, ""))[:DESCRIPTION_CHARS]

    def line_of(self, key: str) -> int:
        """Give the line on which a field is first named, or 1."""
        found = re.search(rf"(?<![\w-]){re.escape(key)}[\"']?\s*:", self.head)
        return self.head.count("\n", 0, found.start()) + 1 if found else 1


def split_skill(text: str) -> SkillText:
    if not text.startswith(FENCE):
        return SkillText("", text, {}, Flaw(1, "it does not begin with front matter"))
    parts = split_front_matter(text)
    if not parts.head:
        return SkillText("", text, {}, Flaw(1, "its front matter has no closing --- line"))
    return SkillText(parts.head, parts.body, *_fields(parts.yaml))


def _fields(text: str) -> tuple[Mapping[Any, Any], Flaw | None]:
    if len(text) > limits.FRONT_MATTER_CHARS:
        problem = f"its front matter is over {limits.FRONT_MATTER_CHARS:,} characters"
        return _by_lines(text[: limits.FRONT_MATTER_CHARS]), Flaw(1, problem)
    try:
        fields = load_yaml(text)
    except YamlError as error:
        flaw = Flaw(error.line or 1, "its front matter is not valid YAML")
        return _by_lines(text) | _metadata_alone(text), flaw
    if not isinstance(fields, dict):
        return {}, Flaw(2, "its front matter is not a mapping of fields")
    return fields, None


def _by_lines(text: str) -> dict[str, Any]:
    pairs = (line.partition(":") for line in text.split("\n") if not line[:1].isspace())
    return {key.strip(): value.strip().strip("\"'") for key, colon, value in pairs if colon}


def _metadata_alone(text: str) -> dict[str, Any]:
    """Parse only the metadata, so that a colon in the description does not cost the request."""
    block = _METADATA.search(text)
    try:
        fields = load_yaml(block[0]) if block else None
    except YamlError:
        return {}
    return fields if isinstance(fields, dict) else {}


def _scalar(value: object) -> str:
    return "" if isinstance(value, list | dict | set | None) else str(value).strip()
