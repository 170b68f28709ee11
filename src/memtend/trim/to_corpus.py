"""Write the entries that a trim moves to the corpus, as records."""

from collections.abc import Sequence
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.corpus.compose import NewMemory, article_of
from memtend.corpus.messages import cut
from memtend.corpus.writing import write
from memtend.judge.clauses import Statement
from memtend.trim.proposal import Item

_TITLE_CHARS = 72


def write_records(items: Sequence[Item]) -> None:
    """Before memory changes: a crash in between leaves a spare record, and loses nothing."""
    root = Path(str(items[0].corpus))
    paths = [Path(str(item.destination)).relative_to(root).as_posix() for item in items]
    records = [_record(str(item.destination_text)) for item in items]
    stored = write(root, list(zip(records, paths, strict=True)))
    for item, path, record in zip(items, paths, stored, strict=True):
        if record.path != path:
            raise MemtendError(
                "ERR_DUPLICATE_CONTENT",
                f"The corpus already holds {item.name}, as {record.path}. Memory was not changed.",
                f"Answer without it, or with: remove {item.name}",
            )


def _record(text: str) -> NewMemory:
    statement = Statement(text)
    first = statement.clauses[0]
    claim = statement.label.text + first.text + first.ending
    title = cut(" ".join(claim.split()).rstrip(".;"), _TITLE_CHARS)
    rest = text[len(claim) :].split("\n")
    return NewMemory(title, article_of(claim, rest), tags=["notes"], author="memtend:trim")
