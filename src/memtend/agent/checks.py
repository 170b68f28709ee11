"""Run a doctor's checks, and gather what they find."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from memtend.client.setup import Finding, Level
from memtend.core.errors import MemtendError, explained
from memtend.core.records import Record

Part = Callable[[], Iterable[Finding]]


class Check(Record, frozen=True):
    name: str
    status: Level
    message: str
    fix: str | None


class Report(Record, frozen=True):
    profile: str
    healthy: bool
    checks: tuple[Check, ...]


def run_checks(profile: str, parts: Mapping[str, Part]) -> Report:
    """Run every check. One that fails hides no other."""
    checks = [
        Check(name, found.status, found.message, found.fix)
        for name, part in parts.items()
        for found in _caught(part)
    ]
    return Report(profile, all(check.status != "problem" for check in checks), tuple(checks))


def _caught(part: Part) -> Iterator[Finding]:
    try:
        yield from part()
    except (MemtendError, OSError) as error:
        cause = explained(error)
        yield Finding("problem", cause.message, " ".join(cause.suggestions))
