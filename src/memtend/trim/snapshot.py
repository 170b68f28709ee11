"""One fresh read of all that an audit or a proposal looks at."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.hosts.contents import Contents
from memtend.hosts.hermes.config import Config
from memtend.hosts.hermes.documents import Document, read_documents
from memtend.hosts.hermes.hidden_skills import HiddenSkill, hidden_skills
from memtend.hosts.hermes.memory_scan import Block, blocked_entries
from memtend.hosts.host import Host
from memtend.hosts.secrets import known_secrets
from memtend.hosts.skills import catalog
from memtend.judge.clauses import Statement
from memtend.judge.debris import cut_debris, imported_titles
from memtend.judge.language import is_readable
from memtend.text.secrets.find import cut_secrets, find_secrets, redact
from memtend.text.threats import strip_invisible


def entry_name(store: str, index: int) -> str:
    return f"{store} §{index}"


@dataclass(frozen=True, eq=False)
class Entry:
    store: str
    index: int
    text: str
    digest: str
    shown: str
    """The text with its secrets redacted: the only form that is printed or saved."""
    body: Statement
    """The text without secrets, invisible characters and debris: what is judged and edited."""
    secret_kinds: tuple[str, ...]
    is_readable: bool
    debris: str = ""
    """What debris it holds, as a reason."""
    is_debris: bool = False
    """It holds nothing else, so its body is the debris itself."""
    credentials: frozenset[str] = field(default=frozenset(), repr=False)
    """What was cut from its body. Two bodies may be equal only for the lack of it."""

    @property
    def name(self) -> str:
        return entry_name(self.store, self.index)

    def has_other_credentials(self, other: "Entry") -> bool:
        """Whether each holds a credential that the other does not."""
        return not (self.credentials <= other.credentials or other.credentials <= self.credentials)


class LiveMemory(NamedTuple):
    files: Mapping[str, Contents]
    entries: tuple[Entry, ...]
    secrets: frozenset[str]


@dataclass(frozen=True)
class Snapshot:
    host: Host
    now: datetime
    config: Config
    ceilings: Mapping[str, int]
    files: Mapping[str, Contents]
    entries: tuple[Entry, ...]
    documents: tuple[Document, ...]
    secrets: frozenset[str]
    warnings: tuple[str, ...]
    blocked: Mapping[Entry, Block]
    """The entries that Hermes's scan keeps from the agent."""
    stored_skills: tuple[catalog.Entry, ...]
    """Every skill on disk."""
    hidden_skills: tuple[HiddenSkill, ...]
    """They are not among the documents, as the agent cannot turn to them."""
    corpus: Path | None = None
    """It takes what would otherwise move to a topic note."""

    @property
    def skills(self) -> list[Document]:
        return [document for document in self.documents if document.kind == "skill"]

    @property
    def skill_names(self) -> frozenset[str]:
        return frozenset(skill.name for skill in self.stored_skills)

    def target(self, store: str, percent: float) -> int:
        return int(self.ceilings[store] * percent / 100)

    def can_stand_in(self, twin: Entry, entry: Entry) -> bool:
        """Whether the agent would still be shown the twin where it is shown the entry."""
        is_loaded = twin.store == entry.store or self.config.is_loaded(twin.store)
        return is_loaded and (twin not in self.blocked or twin.text == entry.text)

    def redact(self, text: str) -> str:
        return redact(text, self.secrets)


def take_snapshot(host: Host, now: datetime, corpus: Path | None = None) -> Snapshot:
    files, entries, secrets = read_live_memory(host)
    warnings = [
        f"{store}.md {how}." for store in host.documents for how in files[store].misreadings
    ]
    try:
        config = host.settings().checked()
        ceilings = {store: config.ceiling(store) for store in host.documents}
    except MemtendError as error:
        config = Config(host)
        ceilings = {store: config.ceiling(store) for store in host.documents}
        warnings.append(f"{error.message} Hermes's default ceilings are used instead.")
    warnings += [
        f"{entry.name} is one entry of {len(entry.text):,} characters, over the whole ceiling, "
        f"so Hermes refuses to replace or remove anything in {entry.store}.md. "
        "Split it with lines that hold only §."
        for entry in entries
        if len(entry.text) > ceilings[entry.store]
    ]
    skills = catalog.read_catalog(host, config)
    hidden = hidden_skills(config, skills)
    usable = (skill.path for skill in skills if not (skill.is_archived or skill in hidden))
    documents, unreadable = read_documents(host, usable)
    blocks = {store: blocked_entries(host, store, files[store]) for store in host.documents}
    return Snapshot(
        host,
        now,
        config,
        ceilings,
        files,
        entries,
        tuple(documents),
        secrets,
        (*warnings, *unreadable),
        {e: blocks[e.store][e.text] for e in entries if e.text in blocks[e.store]},
        tuple(skills),
        tuple(hidden.values()),
        corpus,
    )


def read_live_memory(host: Host) -> LiveMemory:
    """The part of a snapshot that needs no skill or note to be read."""
    files = {store: host.read(store) for store in host.documents}
    for store in (
        store for store in host.documents if len(files[store].entries) > limits.AUDITED_ENTRIES
    ):
        raise MemtendError(
            "ERR_LIMIT",
            f"{host.documents[store].path} has more than {limits.AUDITED_ENTRIES:,} entries.",
            "Move the bulk of it to another file, then try again.",
        )
    secrets = known_secrets(host, (text for file in files.values() for text in file.parts))
    titles = {store: imported_titles(files[store].entries) for store in host.documents}
    entries = tuple(
        _entry(store, index, text, secrets, titles[store])
        for store in host.documents
        for index, text in enumerate(files[store].entries, 1)
    )
    return LiveMemory(files, entries, secrets)


def read_entries(host: Host) -> tuple[Entry, ...]:
    return read_live_memory(host).entries


def _entry(
    store: str, index: int, text: str, known: frozenset[str], titles: Collection[str]
) -> Entry:
    secrets = find_secrets(text, known)
    kinds = tuple(dict.fromkeys(secret.kind for secret in secrets))
    shown, clean = (redact(text, known), cut_secrets(text, known)) if kinds else (text, text)
    clean = strip_invisible(clean).strip()
    rest, debris = cut_debris(clean, titles, is_about_user=store == "USER")
    body = Statement(rest or clean)
    return Entry(
        store,
        index,
        text,
        digest(text),
        shown,
        body,
        kinds,
        is_readable(body.text),
        debris,
        not rest,
        frozenset(text[secret.start : secret.end] for secret in secrets),
    )
