"""Read the curator's instructions, ours or the owner's, and fill in the store's settings."""

import re
from pathlib import Path
from typing import NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.records import Record
from memtend.core.text import digest, printable
from memtend.corpus.settings import Settings

_PLACEHOLDER = re.compile(r"\{\{(placementQuota|refusedTypesRule|refusedTypesClause)\}\}")


class Source(Record, frozen=True):
    source: str
    path: str | None
    sha256: str


class Charter(NamedTuple):
    text: str
    source: Source


def read_charter(own: Path | None, name: str, settings: Settings) -> Charter:
    path = own or Path(__file__).parent / "charters" / f"{name}.md"
    way_out = "Give --charter a text file, or leave it out."
    try:
        text = read_text(path, limits.DOCUMENT_BYTES)
    except MemtendError as error:
        raise MemtendError("ERR_STORAGE", f"The charter cannot be read. {error}", way_out) from None
    if not (text and text.strip()):
        problem = "does not exist" if text is None else "is empty"
        raise MemtendError("ERR_STORAGE", f"The charter {path} {problem}.", way_out)
    refused = ", ".join(f"`{kind}`" for kind in settings.refused)
    explained = ", ".join(
        f"`{kind}` ({why})" if why else f"`{kind}`" for kind, why in settings.refused.items()
    )
    values = {
        "placementQuota": str(settings.curator.placement_quota),
        "refusedTypesRule": refused and f"This store refuses new records of type {explained}.",
        "refusedTypesClause": refused and f", and never {refused}",
    }
    filled = _PLACEHOLDER.sub(lambda match: values[match[1]], text)
    source = Source(
        "file" if own else "default", printable(str(own)) if own else None, digest(filled)
    )
    return Charter(filled, source)
