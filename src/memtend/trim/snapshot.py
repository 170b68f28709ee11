"""Read, once, all that an audit or a proposal looks at."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.text import digest
from memtend.hosts.contents import Contents, Hidden, file_name
from memtend.hosts.host import Host
from memtend.hosts.library import Entry as SkillEntry
from memtend.hosts.library import HiddenSkill
from memtend.hosts.loading import Fault, Loading
from memtend.hosts.notes import Reference, read_references
from memtend.hosts.secrets import known_secrets
from memtend.hosts.settings import Settings
from memtend.hosts.skills.catalog import read_catalog
from memtend.judge.passage import Statement, is_readable
from memtend.judge.rot.debris import cut_debris, imported_titles
from memtend.text.secrets.find import cut_secrets, find_secrets, redact
from memtend.text.threats import strip_invisible
from memtend.trim.choices import Choices, keep_key, read_choices
from memtend.trim.entry import Entry, entry_name
from memtend.trim.leaving import leaving_skills

_GUIDANCE_SKILL = "harness-self-maintenance"


class Guidance(NamedTuple):
    source: str
    text: str


class LiveMemory(NamedTuple):
    files: Mapping[str, Contents]
    entries: tuple[Entry, ...]
    secrets: frozenset[str]


@dataclass(frozen=True)
class Snapshot:
    host: Host
    now: datetime
    config: Settings
    ceilings: Mapping[str, int]
    files: Mapping[str, Contents]
    entries: tuple[Entry, ...]
    references: tuple[Reference, ...]
    secrets: frozenset[str]
    warnings: tuple[str, ...]
    loadings: Mapping[str, Loading]
    blocked: Mapping[Entry, Hidden]
    """The entries that the agent is not shown."""
    stored_skills: tuple[SkillEntry, ...]
    """Every skill on disk."""
    hidden_skills: tuple[HiddenSkill, ...]
    """They are not among the references, as the agent cannot turn to them."""
    corpus: Path | None
    """It takes what would otherwise move to a topic note."""
    leaking: tuple[str, ...]
    """The documents with a credential outside their entries."""

    @cached_property
    def entries_of(self) -> dict[str, list[Entry]]:
        """The entries of each document."""
        found: dict[str, list[Entry]] = {store: [] for store in self.files}
        for entry in self.entries:
            found[entry.store].append(entry)
        return found

    @cached_property
    def with_context(self) -> set[str]:
        """The documents whose moved detail comes back by itself, and so needs no pointer."""
        return set(filter(self.host.brings_back_notes, self.files))

    @cached_property
    def choices(self) -> Choices:
        return read_choices(self.host)

    @cached_property
    def kept(self) -> set[Entry]:
        keys = set(self.choices.keeps)
        return {entry for entry in self.entries if keep_key(entry.store, entry.digest) in keys}

    @cached_property
    def requested(self) -> set[Entry]:
        """The entries that the agent has been asked to change. No other may rely on them."""
        keys = {store: self.host.requested(store) for store in self.files}
        return {e for e in self.entries if keys[e.store] and digest(e.shown) in keys[e.store]}

    @cached_property
    def spared(self) -> set[Entry]:
        """The entries that the owner pinned, chose to keep, or asked the agent to change."""
        return self.choices.pinned(self.entries) | self.kept | self.requested

    @cached_property
    def skills(self) -> list[Reference]:
        return [reference for reference in self.references if reference.kind == "skill"]

    @cached_property
    def faults(self) -> list[Fault]:
        """What the host finds wrong. Of a file that does not load, no more needs saying."""
        loaded = filter(self.is_loaded, self.files)
        dead = (f for store in loaded for f in self.host.dead_mentions(store, self.files[store]))
        return [*self.host.faults(), *dead]

    @cached_property
    def detail_folder(self) -> Callable[[str], str | None]:
        """Gives the stored path of the folder that a document's detail moves to, if it has one."""

        def find(store: str) -> str | None:
            if (placing := self.host.placing) is None:
                return self.host.note_folders[0]
            folder = placing.folder_for(store)
            return self.host.name_of(folder) if folder else None

        return cache(find)  # it asks git

    def can_stand_in(self, twin: Entry, entry: Entry) -> bool:
        """Whether the agent would still be shown the twin where it is shown the entry."""
        if twin in self.requested:
            return False
        if twin in self.blocked and (entry not in self.blocked or twin.text != entry.text):
            return False
        is_less_lasting = twin.standing == "promoted" and entry.standing != "promoted"
        if is_less_lasting or "superseded" in (twin.standing, entry.standing):
            return False
        if twin.store == entry.store:
            return True
        twins, own = (self.host.documents[one.store].reach for one in (twin, entry))
        is_there = self.is_loaded(twin.store) and twins.covers(own)
        return is_there and not self._lead_apart(twin, entry)

    def loads_with(self, one: Entry, other: Entry) -> bool:
        """Whether the two are meant to be in one conversation, though either may be cut."""
        if "superseded" in (one.standing, other.standing):
            return False
        if one in self.requested or other in self.requested:
            return False
        if one.store == other.store:
            return True
        reach, others = (self.host.documents[entry.store].reach for entry in (one, other))
        are_loaded = self.is_loaded(one.store) and self.is_loaded(other.store)
        return are_loaded and reach.meets(others) and not self._lead_apart(one, other)

    def _lead_apart(self, one: Entry, other: Entry) -> bool:
        """Whether each leads to files of its own, as `@AGENTS.md` does in two folders."""
        targets, others = self._targets_of(one), self._targets_of(other)
        return bool(targets and others) and targets.isdisjoint(others)

    @cached_property
    def _targets_of(self) -> Callable[[Entry], set[Path]]:
        def files(entry: Entry) -> set[Path]:
            placing = self.host.placing
            named = placing.targets(entry.store, [entry.text]) if placing else ()
            return set(filter(os.path.isfile, named))

        return cache(files)

    def is_shown(self, entry: Entry) -> bool:
        return self.is_loaded(entry.store) and entry not in self.blocked

    def is_loaded(self, store: str) -> bool:
        """Whether the agent is shown any of a document."""
        return not (self.loadings[store].why_not or self.config.why_unloaded(store))

    def problem(self, entry: Entry, text: str) -> str | None:
        """Say why a text cannot take an entry's place in its document, if it cannot."""
        return self.files[entry.store].problem(entry.index - 1, text)

    def redact(self, text: str) -> str:
        return redact(text, self.secrets)


def take_snapshot(host: Host, now: datetime, corpus: Path | None = None) -> Snapshot:
    files, entries, secrets = read_live_memory(host)
    config, library = host.settings(), host.library
    warnings = [f"{file_name(n)} {how}." for n, file in files.items() for how in file.misreadings]
    try:
        ceilings = {store: config.ceiling(store) for store in files}
    except MemtendError as error:
        ceilings = {store: config.default_ceiling(store) for store in files}
        warnings.append(f"{error.message} {host.title}'s default ceilings are used instead.")
    warnings += _too_long(host, files, ceilings)
    leaking = [s for s, f in files.items() if f.structure and find_secrets(f.structure, secrets)]
    warnings += (
        f"{file_name(store)} holds a credential outside its entries, such as in a code block. "
        "Take it out by hand, and rotate it."
        for store in leaking
    )
    skills = read_catalog(host, library)
    hidden = library.hidden(skills)
    unreliable = hidden.keys() | leaving_skills(host, skills)
    usable = (skill.path for skill in skills if not (skill.is_archived or skill in unreliable))
    references, unreadable = read_references(host, usable)
    loadings = {store: host.loading(store, file) for store, file in files.items()}
    return Snapshot(
        host,
        now,
        config,
        ceilings,
        files,
        entries,
        tuple(references),
        secrets,
        (*warnings, *unreadable),
        loadings,
        {e: why for e in entries if (why := loadings[e.store].hidden.get(e.index - 1))},
        tuple(skills),
        tuple(hidden.values()),
        corpus,
        tuple(leaking),
    )


def _too_long(
    host: Host, files: Mapping[str, Contents], ceilings: Mapping[str, int]
) -> Iterator[str]:
    """Warn of each entry that is too long for the agent to work with."""
    for store, file in files.items():
        for index, text in enumerate(file.entries, 1):
            if host.enforces_ceilings and len(text) > ceilings[store]:
                yield (
                    f"{entry_name(store, index)} is one entry of {len(text):,} characters, over "
                    f"the whole ceiling, so {host.title} refuses to replace or remove "
                    f"anything in {file_name(store)}. Split it with lines that hold only §."
                )
        if split := file.split():
            yield (
                f"{file_name(store)} is Markdown with no § lines, so it is one long entry. "
                f"To see it split into {len(split.entries)} entries, run: memtend memory split"
            )


def read_live_memory(host: Host) -> LiveMemory:
    """Read the part of a snapshot that needs no skill or note."""
    files = {store: host.read(store) for store in host.documents}
    sizes = [len(file.entries) for file in files.values()]
    if max(sizes, default=0) > limits.AUDITED_ENTRIES or sum(sizes) > 2 * limits.AUDITED_ENTRIES:
        largest = host.documents[max(files, key=lambda store: len(files[store].entries))].path
        raise MemtendError(
            "ERR_LIMIT",
            f"{largest if max(sizes) > limits.AUDITED_ENTRIES else host.location} has more than "
            f"{limits.AUDITED_ENTRIES:,} entries.",
            "Move the bulk of it to another file, then try again.",
        )
    secrets = known_secrets(host, (text for file in files.values() for text in file.parts))
    entries = tuple(e for store in files for e in _entries(host, store, files[store], secrets))
    return LiveMemory(files, entries, secrets)


def read_entries(host: Host) -> tuple[Entry, ...]:
    return read_live_memory(host).entries


def _entries(host: Host, store: str, file: Contents, known: frozenset[str]) -> Iterator[Entry]:
    titles, is_about_user = imported_titles(file.entries), host.documents[store].role == "user"
    for position, text in enumerate(file.entries):
        secrets = find_secrets(text, known)
        kinds = tuple(dict.fromkeys(secret.kind for secret in secrets))
        shown, clean = (redact(text, known), cut_secrets(text, known)) if kinds else (text, text)
        clean = strip_invisible(clean).strip()
        rest, debris = cut_debris(clean, titles, is_about_user=is_about_user)
        body = Statement(rest or clean)
        yield Entry(
            store,
            position + 1,
            text,
            digest(text),
            shown,
            body,
            kinds,
            is_readable(body.text),
            debris,
            is_debris=not rest,
            credentials=frozenset(text[secret.start : secret.end] for secret in secrets),
            is_about_user=is_about_user,
            place=(store, *file.headings(position)) if host.keeps_layout else (),
            place_key=file.place_key(position),
            standing=file.standing(position),
        )


def load_guidance(snapshot: Snapshot) -> Guidance:
    """Read the guidance on what belongs in memory: that of the host's skill, or else ours."""
    for skill in snapshot.skills:
        if _GUIDANCE_SKILL in (skill.name, skill.path.parent.name):
            path = skill.path.parent / "references" / "memory-routing.md"
            if text := (read_text(path, limits.DOCUMENT_BYTES) or "").strip():
                return Guidance(snapshot.host.name_of(path), text)
    name = "routing_files.md" if snapshot.host.placing else "routing.md"
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    if snapshot.host.keeps_layout:  # it has no file for each tier
        text = re.sub(r" \(\w+\.md\)", "", text)
    return Guidance("built-in", text)
