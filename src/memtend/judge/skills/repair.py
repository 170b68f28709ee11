"""Mend the faults of a skill's text that have one right answer."""

from collections.abc import Collection
from typing import NamedTuple

from memtend.judge.skills.faults import faults_in


class Repaired(NamedTuple):
    text: str
    mended: tuple[str, ...]
    """A phrase for each repair, such as "quote the description"."""


def repaired(text: str, secrets: Collection[str] = ()) -> Repaired:
    """Make every safe repair, and keep all other bytes. The text has LF line ends and no BOM."""
    mended: list[str] = []
    # One repair can uncover another, as when a section loses its last subsection.
    while mends := [fault.mend for fault in faults_in(text, secrets) if fault.mend]:
        changes: dict[int, str | None] = {}
        for mend in mends:
            if changes.keys().isdisjoint(mend.lines):
                changes |= mend.lines
                mended.append(mend.phrase)
        lines = (changes.get(at, line) for at, line in enumerate(text.split("\n")))
        text = "\n".join(line for line in lines if line is not None)
    return Repaired(text, tuple(dict.fromkeys(mended)))
