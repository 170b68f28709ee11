"""Read the owner's verdicts on single records, from JSON lines."""

import unicodedata
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Literal

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.json_text import parse_json
from memtend.corpus import paths
from memtend.corpus.version import Version

_NO_RULING = ("```", "//", "#")


class Ruling(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str
    verdict: Literal["archive", "trace", "fold", "keep"]
    theme: str | None = None
    reason: str | None = None


def read_rulings(file: Path) -> dict[str, Ruling]:
    """Read the rulings, by path. Of two lines on one record, the later counts."""
    try:
        rulings = [_ruling(*entry) for entry in _entries(read_input(file))]
    except ValueError as error:
        raise MemtendError(
            "ERR_STORAGE",
            f"{file}, {error}.",
            'Write each line as {"path": "areas/a.html", "verdict": "archive"}.',
            "A verdict is archive, trace, keep, or fold with a theme.",
        ) from None
    return {ruling.path: ruling for ruling in rulings}


def placed(rulings: Mapping[str, Ruling], known: Collection[str]) -> dict[str, Ruling]:
    """Key the rulings by the paths as git spells them. macOS lists a name with accents apart."""
    spellings = {_composed(path): path for path in known if not path.isascii()}
    return {
        path if path in known else spellings.get(_composed(path), path): ruling
        for path, ruling in rulings.items()
    }


def idle_warnings(rulings: Mapping[str, Ruling], version: Version) -> Iterator[str]:
    """Warn of rulings that do nothing. A mistyped `keep` would let its record be folded."""
    lost = [path for path in rulings if not (version.live(path) or version.archived_copies(path))]
    bare = [path for path, r in rulings.items() if r.verdict == "fold" and not r.theme]
    for named, fault in ((lost, "name no record"), (bare, "fold with no theme, and do nothing")):
        if named:
            yield f"{len(named)} rulings {fault}, such as {named[0]}."


def read_input(file: Path) -> str:
    try:
        text = read_text(file, limits.PLAN_BYTES)
    except MemtendError as error:
        raise MemtendError("ERR_STORAGE", error.message, *error.suggestions) from None
    if text is None:
        raise MemtendError("ERR_STORAGE", f"{file} does not exist.", "Check its path.")
    return text


def _entries(text: str) -> Iterator[tuple[str, object]]:
    """Give each entry with its place. Often a model wrote the file, fenced or as one list."""
    lines = ["" if line.lstrip().startswith(_NO_RULING) else line for line in text.split("\n")]
    if (whole := "\n".join(lines)).lstrip().startswith("["):
        yield from ((f"item {n}", fields) for n, fields in enumerate(parse_json(whole), 1))
        return
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield f"line {number}", parse_json(line.strip().removesuffix(","), number)


def _ruling(place: str, fields: object) -> Ruling:
    if isinstance(fields, dict) and isinstance(verdict := fields.get("verdict"), str):
        fields["verdict"] = verdict.strip().lower()
    try:
        ruling = msgspec.convert(fields, Ruling)
    except msgspec.ValidationError as error:
        raise ValueError(f"{place}: {error}") from None
    path = paths.normalised(ruling.path.strip().replace("\\", "/").removeprefix("./"))
    # Themes that look the same must make one fold.
    theme = " ".join(_composed(ruling.theme or "").split())
    return Ruling(path, ruling.verdict, theme or None, ruling.reason)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
