"""A collapse plan, in memhtml's shape, and the file that keeps one."""

from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.json_text import parse_json
from memtend.core.records import FORMAT, Record
from memtend.curate.collapse.rulings import read_input

Kind = Literal["archive", "fold", "keep"]
KINDS: tuple[Kind, ...] = ("archive", "fold", "keep")


class Tuning(Record, frozen=True):
    knn: int = 10
    similarity_floor: float = 0.5
    large_group: int = 30
    max_fold: int = 120
    home_default: str = "areas"
    seed: int = 42


class Member(Record, frozen=True, omit_defaults=True):
    path: str
    claim: str
    memory_type: str
    content_hash: str | None = None
    ruling: Any = None


class Cluster(Record, frozen=True):
    id: Annotated[str, msgspec.Meta(pattern=r"^[\w.-]{1,250}\Z")]
    kind: Kind
    cut: Literal["ruling", "frame-key", "similarity"]
    title: str
    home: str
    memory_type: str
    source: Any
    members: list[Member]
    anchor: str
    large: bool
    rationale: str


class Plan(Record, frozen=True):
    sha: str
    tag: str
    archive_year: str
    options: Tuning
    totals: dict[str, Any]
    clusters: list[Cluster]
    judge: str | None = None
    format: int = FORMAT


def read_plan(file: Path) -> Plan:
    """Read a bare plan, or the whole output of the dry run that made it."""
    try:
        fields = msgspec.convert(parse_json(read_input(file)), dict[str, Any])
        for wrapper in ("data", "plan"):
            fields = fields[wrapper] if isinstance(fields.get(wrapper), dict) else fields
        if msgspec.convert(fields.get("format", FORMAT), int, strict=False) > FORMAT:
            raise ValueError("a later release of memtend wrote it")
        return msgspec.convert(fields, Plan, strict=False)
    except ValueError as error:
        raise MemtendError(
            "ERR_STORAGE",
            f"{file} is no plan that can be read: {error}.",
            "Make one with: memtend curate collapse --dry-run > plan.json",
        ) from None
