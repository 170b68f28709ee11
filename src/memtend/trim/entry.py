"""An entry of a document: how it is named, and what it may never hold."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from memtend.core.text import is_storable
from memtend.hosts.contents import Standing, file_name
from memtend.text.secrets.find import PLACEHOLDER, find_secrets
from memtend.text.threats import invisible_positions

if TYPE_CHECKING:
    from memtend.judge.passage import Statement


@dataclass(frozen=True, eq=False)
class Entry:
    store: str
    index: int
    text: str
    digest: str
    shown: str
    """The text with its secrets redacted: the only form that is printed or saved."""
    body: "Statement"
    """The text without secrets, invisible characters and debris: what is judged and edited."""
    secret_kinds: tuple[str, ...]
    is_readable: bool
    debris: str
    """What debris it holds, as a reason."""
    is_debris: bool
    """It holds nothing else, so its body is the debris itself."""
    credentials: frozenset[str] = field(repr=False)
    """What was cut from its body. Two bodies may be equal only for the lack of it."""
    is_about_user: bool
    place: tuple[str, ...]
    """Its document and the headings above it, on a host where they bear on its meaning."""
    place_key: str | None
    standing: Standing = "written"

    @property
    def name(self) -> str:
        return entry_name(self.store, self.index)

    def has_other_credentials(self, other: "Entry") -> bool:
        """Whether each holds a credential that the other does not."""
        return not (self.credentials <= other.credentials or other.credentials <= self.credentials)


def entry_name(store: str, index: int) -> str:
    """Name an entry, or with the index 0 its whole file."""
    return f"{store} §{index}" if index else store


def spellings(documents: Iterable[str]) -> dict[str, str]:
    """Map each way to type a document's name, in lower case, to it. Shared ones are left out."""
    meant: defaultdict[str, set[str]] = defaultdict(set)
    for name in documents:
        whole = file_name(name).lower()
        for spelling in (whole, whole.removesuffix(".md")):
            meant[spelling].add(name)
    return {spelling: min(names) for spelling, names in meant.items() if len(names) == 1}


def unsafe_text(text: str, known_secrets: frozenset[str]) -> str | None:
    """Say why nobody, not even the owner, may put this text into memory, if that is so."""
    if PLACEHOLDER in text:
        return f"it holds the placeholder {PLACEHOLDER}"
    if find_secrets(text, known_secrets):
        return "it holds a credential"
    if invisible_positions(text):
        return "it holds invisible or control characters"
    return None if is_storable(text) else "it holds bytes that are not text"
