"""The owner's verdicts on single records, as JSON lines."""

from pathlib import Path
from typing import Literal

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.corpus import paths


class Ruling(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str
    verdict: Literal["archive", "trace", "fold", "keep"]
    theme: str | None = None
    reason: str | None = None


def read_rulings(file: Path) -> dict[str, Ruling]:
    """By path. Of two lines on one record, the later counts."""
    rulings = {}
    for number, line in enumerate(read_input(file).split("\n"), 1):
        try:
            if line.strip():
                ruling = _parsed(line)
                rulings[ruling.path] = ruling
        except (ValueError, RecursionError) as error:
            raise MemtendError(
                "ERR_STORAGE",
                f"{file}, line {number}: {error}.",
                'Write each line as {"path": "areas/a.html", "verdict": "archive"}.',
                "A verdict is archive, trace, keep, or fold with a theme.",
            ) from None
    return rulings


def read_input(file: Path) -> str:
    try:
        text = read_text(file, limits.PLAN_BYTES)
    except MemtendError as error:
        raise MemtendError("ERR_STORAGE", error.message, *error.suggestions) from None
    if text is None:
        raise MemtendError("ERR_STORAGE", f"{file} does not exist.", "Check its path.")
    return text


def _parsed(line: str) -> Ruling:
    fields = msgspec.json.decode(line.strip(), type=dict[str, object])
    if isinstance(verdict := fields.get("verdict"), str):
        fields["verdict"] = verdict.strip().lower()
    ruling = msgspec.convert(fields, Ruling)
    path = paths.normalised(ruling.path.strip().replace("\\", "/").removeprefix("./"))
    return Ruling(path, ruling.verdict, (ruling.theme or "").strip() or None, ruling.reason)
