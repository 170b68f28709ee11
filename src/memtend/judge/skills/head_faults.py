"""Find the faults of a skill's front matter."""

import re
from collections.abc import Iterator
from typing import Any

from memtend.core import limits
from memtend.core.patterns import lazy_pattern
from memtend.judge.skills.fault import Fault, Mend
from memtend.judge.skills.quoting import PLAIN_FIELDS, Unquoted, is_yaml, unquoted_values
from memtend.judge.structure import Shape
from memtend.text.front_matter import FENCE, Parts, split_front_matter
from memtend.text.yaml_text import YamlError, load_yaml

KIND = "front_matter"
_FIELD_START = lazy_pattern(r"^(?=[^\s#-])", re.MULTILINE)


def head_faults(text: str, shape: Shape) -> Iterator[Fault]:
    parts = split_front_matter(text)
    if not parts.head:
        problem = "has no closing --- line" if text.startswith(FENCE) else "is missing"
        way_out = "Begin the file with a name and a description between two --- lines."
        yield Fault(KIND, f"Its front matter {problem}. {way_out}", 1)
    elif len(parts.yaml) > limits.FRONT_MATTER_CHARS:
        size = f"{limits.FRONT_MATTER_CHARS:,} characters"
        yield Fault(KIND, f"Its front matter is over {size}. Move text into the body.", 1)
    else:
        doubled = list(_doubled(parts, shape))
        if not PLAIN_FIELDS.fullmatch(parts.yaml):
            yield from _misread(parts.yaml, needs_description=not doubled)
        yield from doubled


def _misread(source: str, *, needs_description: bool) -> Iterator[Fault]:
    values = list(unquoted_values(source))
    do_quotes_help = bool(values) and is_yaml(_with_quotes(source, values))
    for value in values:
        problem = f"Its front matter is not valid YAML. Put the value of {value.key} in quotes."
        if value.is_cut:
            problem = "A # cuts its description short, as YAML reads a comment. Put it in quotes."
        line, mend = source.count("\n", 0, value.start), None
        if value.quoted and do_quotes_help:
            stop = source.count("\n", 0, value.end) + 1
            quoted = _with_quotes(source, [value]).split("\n")
            mend = Mend(f"quote the {value.key}", {at: quoted[at] for at in range(line, stop)})
        yield Fault(KIND, problem, line + 1, mend)
    if values:
        return
    try:
        fields = load_yaml(source)
    except YamlError as error:
        yield Fault(KIND, f"Its front matter is {error}. Mend it by hand.", error.line or 1)
        return
    if needs_description and not (isinstance(fields, dict) and fields.get("description")):
        yield Fault(KIND, "It has no description, by which the agent chooses a skill. Add one.", 1)


def _with_quotes(source: str, values: list[Unquoted]) -> str:
    for value in reversed(values):
        if value.quoted:
            source = source[: value.start] + value.quoted + source[value.end :]
    return source


def _doubled(parts: Parts, shape: Shape) -> Iterator[Fault]:
    message = "It has a second front matter, which the agent reads as text. Make the two one."
    second = split_front_matter(parts.body)
    if re.search(r"^(?:name|description):", second.yaml, re.MULTILINE):
        yield Fault(KIND, message, shape.body_start + 1, _joined(parts, second))
        return
    for at, line in shape.prose:
        if line.startswith("name:") and shape.lines[at - 1] == FENCE:
            yield Fault(KIND, message, at)
            return


def _joined(first: Parts, second: Parts) -> Mend | None:
    """Move the fields that only the second block has into the first, unless the two disagree."""
    ours, theirs = _fields(first.yaml), _fields(second.yaml)
    if ours is None or theirs is None or not second.is_closed:
        return None
    if any(ours[key] != theirs[key] for key in ours.keys() & theirs.keys()):
        return None
    own_lines = set(first.yaml.split("\n"))
    added = ""
    for field in _FIELD_START.split(second.yaml.removeprefix("\n")):
        if not (_fields(field) or {}).keys() & ours.keys():
            added += field
        elif "#" in field and not own_lines.issuperset(field.splitlines()):
            return None  # a comment would be lost
    added = added.removesuffix("\n")
    if _fields(f"{first.yaml}\n{added}") != ours | theirs:
        return None
    closing = first.yaml.count("\n") + 1
    second_closing = first.head.count("\n") + second.yaml.count("\n") + 1
    lines: dict[int, str | None] = dict.fromkeys(range(closing, second_closing))
    return Mend("join the two front matters", lines | {closing: added or None})


def _fields(source: str) -> dict[Any, Any] | None:
    try:
        fields = load_yaml(source) if len(source) <= limits.FRONT_MATTER_CHARS else None
    except YamlError:
        return None
    return fields if isinstance(fields, dict) else None
