"""What a model or the agent says should become of entries, and how to find it in a reply."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta

from memtend.core import limits
from memtend.core.records import Record
from memtend.core.text import printable
from memtend.models.chat import Reply
from memtend.trim.entry import entry_name, spellings

Tier = Literal["user", "memory", "skill", "topic", "project", "todo", "none"]

_NAME = re.compile(r"(.{1,300}?)[\s§#]{0,9}(\d{1,8})")
_DECODER = json.JSONDecoder(strict=False)  # models leave real line breaks in strings


class Drop(Record, frozen=True):
    text: str
    """A passage of the old text, word for word."""
    held_by: str | None = None
    """The entry, skill or note that says it too."""


class Advice(Record, frozen=True):
    entries: Annotated[tuple[str, ...], Meta(min_length=1)]
    verdict: Literal["KEEP", "TRIM", "MERGE", "MOVE", "REMOVE"]
    reason: str = ""
    text: str = ""
    dropped: tuple[Drop, ...] = ()
    held_by: str | None = None
    """For a REMOVE: what says it too."""
    tier: Tier = "topic"
    destination: str = ""
    confidence: Annotated[float, Meta(ge=0, le=1)] = 0.9


_KEYS = ("entry", *Advice.__struct_encode_fields__)
_START = re.compile(rf'\{{\s*"(?:{"|".join(_KEYS)})"\s*:')


class Refused(NamedTuple):
    entries: tuple[str, ...]
    reason: str
    """Its author is told, so it says what to mend."""


def canonical_name(name: str, documents: Collection[str]) -> str:
    """Spell an entry's name as a proposal does. Any other name stays as it is."""
    found = _NAME.fullmatch(name.strip())
    if found:
        store = found[1] if found[1] in documents else spellings(documents).get(found[1].lower())
        if store:
            return entry_name(store, int(found[2]))
    return printable(name.strip())


def read_advice(reply: Reply, documents: Collection[str]) -> tuple[list[Advice], list[Refused]]:
    """Read each verdict on its own, so that a bad one or a cut reply does not spoil the rest."""
    answer = reply.text.rpartition("</think>")[2].partition("<think>")[0]
    advice, refused = [], []
    for fields in _verdicts("\n".join([*(call.arguments for call in reply.calls), answer])):
        tidied = _tidied(fields, documents)
        try:
            one = msgspec.convert(tidied, Advice, strict=False)
        except ValueError as error:
            refused.append(Refused(tidied["entries"], f"it does not fit the format ({error})"))
            continue
        if one.verdict in ("TRIM", "MERGE"):
            advice.append(one)
        else:
            advice += [msgspec.structs.replace(one, entries=(name,)) for name in one.entries]
    return advice, refused


def _verdicts(text: str) -> Iterator[dict[str, Any]]:
    """Find the JSON objects that have a verdict, whatever is wrapped round them."""
    position = 0
    for _ in range(limits.TRIM_VERDICTS_READ):
        start = _START.search(text, position)
        if start is None:
            return
        position = start.end()
        try:
            fields, end = _DECODER.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            continue
        if "verdict" in fields:
            position = end
            yield fields


def _tidied(fields: dict[str, Any], documents: Collection[str]) -> dict[str, Any]:
    """Accept the spellings that can mean only one thing."""
    tidied = {name: value for name, value in fields.items() if value is not None}
    names = _listed(tidied.get("entries", tidied.get("entry", [])))
    tidied["entries"] = tuple(canonical_name(n, documents) for n in names if isinstance(n, str))
    drops = _listed(tidied.get("dropped", []))
    tidied["dropped"] = [{"text": drop} if isinstance(drop, str) else drop for drop in drops]
    if isinstance(fields["verdict"], str):
        tidied["verdict"] = fields["verdict"].strip().upper()
    return tidied


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
