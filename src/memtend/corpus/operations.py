"""The seven operations, and the ways in which they can be refused."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

import msgspec

KINDS = ("put", "archive", "link", "unlink", "label", "unlabel", "move")


class _Operation(msgspec.Struct, frozen=True, tag_field="kind", tag=str.lower):
    path: str

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class Put(_Operation, frozen=True):
    html: str


class Archive(_Operation, frozen=True):
    to: str = ""
    html: str = ""
    """It only identifies the article. What is written is the source, as it then is."""


class Move(_Operation, frozen=True):
    to: str
    html: str = ""


class Link(_Operation, frozen=True):
    rel: str
    href: str


class Unlink(_Operation, frozen=True):
    rel: str
    href: str


class Label(_Operation, frozen=True):
    entity: str


class Unlabel(_Operation, frozen=True):
    entity: str


Operation = Put | Archive | Move | Link | Unlink | Label | Unlabel
_Broken = Literal["batch-cap", "reserved-path", "format", "duplicate", "claim-edit", "write-bar"]
Fault = Literal[_Broken, "protected", "contradiction", "fact-loss", "fold"]
"""A rule of memhtml's that is broken, or one of the curator's guards."""


class Violation(msgspec.Struct, frozen=True, omit_defaults=True):
    kind: Fault
    path: str | None = None
    reasons: tuple[str, ...] = ()
    existing: str | None = None
    count: int | None = None
    cap: int | None = None

    def __str__(self) -> str:
        place = f"{self.path}: " if self.path else ""
        return f"{place}{'; '.join(self.reasons)} ({self.kind})"


def tally(operations: Iterable[Operation]) -> dict[str, int]:
    counts = Counter(operation.kind for operation in operations)
    return {kind: counts[kind] for kind in KINDS}
