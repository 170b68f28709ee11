"""Find the changes to memory, skills or notes that did not pass through memtend."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Literal, NamedTuple

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.patterns import lazy_pattern
from memtend.core.records import Record
from memtend.core.text import digest, unix_lines
from memtend.gate.catch_up import catch_up
from memtend.gate.drift_pages import LostEntry, Page, changed_pages
from memtend.gate.sightings import last_seen, remember
from memtend.hosts.contents import file_name
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import safe_label
from memtend.hosts.state import own_files
from memtend.store.baseline import (
    FileDrift,
    differences,
    has_baseline,
    hash_ahead,
    live_parts,
    live_skill_files,
    read_baseline,
    renew_modes,
    save_baseline,
    sight_memory,
)
from memtend.store.baseline_record import Baseline
from memtend.store.copies import jot_copy, stored_copy
from memtend.store.credentials import note_copied
from memtend.store.watched import as_text, is_credential_file
from memtend.store.writer import purge_if_due
from memtend.text.diff import entries_diff, text_diff
from memtend.text.secrets.find import redact

if TYPE_CHECKING:
    from memtend.gate.logged_changes import Explained

GROUP = "drift"
_NO_COPY = "(no copy: too large, unreadable or lost)"
_CREDENTIALS = "(a file of credentials, which is not shown) "
_LOG = lazy_pattern(r".*\.log(\.[\w-]+)?")
_PAGE_BYTES = 32 * 1024
_MOST_PARTS = 20
_MOST_LOSSES = 500

Fate = Literal["dropped", "reworded"]


class Drift(Record, frozen=True, omit_defaults=True):
    id: str
    """A document's or a note's short name, or a skill's folder, without skills/."""
    summary: str
    diff: str
    digest: str
    since: datetime
    parts: "tuple[Drift, ...]" = ()
    """Each entry that can be decided alone, such as MEMORY@3fa91c07. Of a page, those it lost."""
    dropped: int = 0
    """How many entries a page has lost, whole or in part, with nothing in their place."""
    fate: Fate | None = None
    """With `text` and `is_rule`, only on an entry that a page lost."""
    text: str = ""
    is_rule: bool = False


class MemoryDrift(NamedTuple):
    store: str
    accepted: list[str]
    """Hashes, in their order."""
    live: dict[str, str]
    """Texts by their hash, in their order."""


Finding = MemoryDrift | Page | LostEntry | list[FileDrift]
"""The list is of a skill's files."""


def watch(host: Host, *, is_shown: bool = True) -> list[Drift]:
    """List the outside changes. `is_shown` if a person will see them. A first call finds none."""
    catch_up(host)
    hash_ahead(host)
    try:
        with own_files(host):
            baseline, findings = _observe(host)
            _note_credentials(host, findings)
            save_baseline(host, baseline)
        purge_if_due(host)
        if explained := _explained(host, findings):
            from memtend.gate.logged_changes import record_explained

            record_explained(host, explained)
            with own_files(host):
                baseline, findings = _observe(host)
                save_baseline(host, baseline)
    except PermissionError:
        baseline, findings = _observe(host)  # a host that cannot be written can still be read
    known = secrets_of(host) if findings else frozenset()
    drifts = [
        describe(host, name, findings[name], baseline.since[name], known) for name in findings
    ]
    digests = digests_of(drifts)
    gone = last_seen(host, GROUP).keys() - digests.keys()
    remember(host, GROUP, shown=digests if is_shown else {}, gone=gone)
    return [*_unreadable(host, baseline), *drifts]


def begin_watch(host: Host) -> None:
    """Take the baseline if there is none. A failure is left for the next look to report."""
    if not has_baseline(host):
        with suppress(MemtendError, OSError):
            watch(host, is_shown=False)


def digests_of(drifts: Iterable[Drift]) -> dict[str, str]:
    return {one.id: one.digest for drift in drifts for one in (drift, *drift.parts)}


def parts_of(drift: MemoryDrift) -> dict[str, MemoryDrift]:
    """Split a change to several entries. Each part is the file with all the others accepted."""
    live, parts = list(drift.live), {}
    for old, new, at in _edits(drift.accepted, live):
        accepted = [key for key in (*live[:at], *old, *live[at:]) if key not in new]
        name = f"{drift.store}@{digest(f'{old} {new}')[:8]}"
        parts[name] = MemoryDrift(drift.store, accepted, drift.live)
    return parts if 1 < len(parts) <= _MOST_PARTS else {}


def _edits(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[list[str], list[str], int]]:
    """Yield what went and what came in each edit, and its place among the new entries."""
    from difflib import SequenceMatcher

    before, after = set(old), set(new)
    for _, i1, i2, j1, j2 in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        gone = [key for key in old[i1:i2] if key not in after]
        come = [(at, new[at]) for at in range(j1, j2) if new[at] not in before]
        if len(gone) == len(come):
            yield from (([was], [key], at) for was, (at, key) in zip(gone, come, strict=True))
        elif gone and come:  # which became which cannot be told
            yield gone, [key for _, key in come], j1
        else:
            yield from (([was], [], j1) for was in gone)
            yield from (([], [key], at) for at, key in come)


def _note_credentials(host: Host, findings: dict[str, Finding]) -> None:
    """Watch the credentials in memory and drifted files: if one goes, our copies must lose it."""
    contents: dict[str, Iterable[bytes]] = {
        host.path_of(store): [part.encode() for part in parts]
        for store, parts in live_parts(host).items()
    }
    drifted = (file for found in findings.values() for file in files_of(found))
    note_copied(host, contents | {file.path: _content_of(file) for file in drifted})


def files_of(finding: Finding) -> list[FileDrift]:
    if isinstance(finding, Page):
        return [finding.file]
    return finding if isinstance(finding, list) else []


def _content_of(file: FileDrift) -> Iterator[bytes]:
    yield file.data or b""


def drifted_texts(host: Host) -> set[str]:
    """Give the hash of each entry, and the path of each file, that holds unaccepted drift."""
    found: set[str] = set()
    findings = _observe(host)[1] if has_baseline(host) else {}
    for explained in _explained(host, findings):
        del findings[explained.skill]
    for finding in findings.values():
        if isinstance(finding, MemoryDrift):
            found |= finding.live.keys() - set(finding.accepted)
        else:
            found |= {file.path for file in files_of(finding)}
    return found


def _explained(host: Host, findings: dict[str, Finding]) -> list["Explained"]:
    skills = {name: found for name, found in findings.items() if isinstance(found, list)}
    if not skills:
        return []
    from memtend.gate.logged_changes import explain

    return explain(host, skills)


def _observe(host: Host) -> tuple[Baseline, dict[str, Finding]]:
    baseline = read_baseline(host)
    findings = compare(host, baseline)
    since = {name: baseline.since.get(name) or clock.now() for name in findings}
    return replace(baseline, since=since), findings


def _unreadable(host: Host, baseline: Baseline) -> Iterator[Drift]:
    for store in baseline.memory:
        try:
            host.read(store)
        except MemtendError as error:
            yield Drift(store, f"{error.message} Mend it by hand.", "", "", clock.now())


def compare(host: Host, baseline: Baseline) -> dict[str, Finding]:
    """Find what differs from the baseline. Entries' order and exact repeats do not count."""
    findings: dict[str, Finding] = {}
    for store, parts in sight_memory(host, baseline).items():
        if host.keeps_layout:
            continue  # it is compared as a page
        live = {digest(text): text for text in parts}
        accepted = baseline.memory.setdefault(store, list(live))
        if live.keys() != set(accepted):
            findings[store] = MemoryDrift(store, accepted, live)
    live_files = {file.name: file for file in live_skill_files(host, baseline)}
    files = differences(host, baseline, baseline.skills, live_files)
    skills: defaultdict[str, list[FileDrift]] = defaultdict(list)
    known = live_files.keys() | baseline.skills.keys()
    for file in files:
        skills[_skill_of(host, file.path, known)].append(file)
    pages = changed_pages(host, baseline)
    _copy_unaccepted(host, baseline, [*files, *(page.file for page in pages)])
    renew_modes(host, baseline)
    findings |= skills
    for page in pages:
        findings[page.file.path if page.name in findings else page.name] = page
    return findings


def _copy_unaccepted(host: Host, baseline: Baseline, files: Sequence[FileDrift]) -> None:
    """Copy each drifted text, or a second edit would take it along. No log or asset piles up."""
    earlier = dict(baseline.copied)
    baseline.copied.clear()
    for file in files:
        if file.live is None or _LOG.fullmatch(file.path):
            continue
        key, size = earlier.get(file.path, ("", 0))
        if key != file.live and (data := file.data) is not None:
            is_page = file.path.endswith(".md") and len(data) <= _PAGE_BYTES
            is_whole = is_page or file.path.endswith("/SKILL.md") or digest(data[:size]) != key
            new = data if is_whole else data[size:]
            if b"\0" not in data or not key:  # a database is rewritten at every run
                jot_copy(host, digest(new), new)
            key, size = file.live, len(data)
        if key:
            baseline.copied[file.path] = key, size


def describe(
    host: Host, name: str, finding: Finding, since: datetime, known: frozenset[str]
) -> Drift:
    """Describe a finding, with the `known` secrets redacted."""
    if isinstance(finding, MemoryDrift):
        old = [finding.live.get(key) or _text(host, key) or "" for key in finding.accepted]
        gone = set(finding.accepted) - finding.live.keys()
        new = finding.live.keys() - finding.accepted
        counts = f"+{len(new)} −{len(gone)}"
        summary = f"{file_name(finding.store)} was changed outside memtend (entries: {counts})"
        diff = entries_diff(old, list(finding.live.values()), host.path_of(finding.store), known)
        split = parts_of(finding) if name == finding.store else {}
        parts = tuple(describe(host, id_, part, since, known) for id_, part in split.items())
        return Drift(name, summary, diff, digest(f"{sorted(gone)} {sorted(new)}"), since, parts)
    if isinstance(finding, list):
        diff = "\n".join(_file_diff(file, file.path, known) for file in finding)
        return Drift(name, _of_skill(name, finding), diff, _state_of(finding), since)
    if isinstance(finding, LostEntry):
        return _of_loss(name, finding, since, known)
    from memtend.gate.drift_summary import page_summary

    losses = islice(finding.losses.items(), _MOST_LOSSES)
    return Drift(
        name,
        page_summary(finding),
        _file_diff(finding.file, name, known),
        _state_of([finding.file]),
        since,
        tuple(_of_loss(id_, LostEntry(finding, loss), since, known) for id_, loss in losses),
        dropped=sum(bool(loss.dropped) for loss in finding.losses.values()),
    )


def _of_loss(name: str, lost: LostEntry, since: datetime, known: frozenset[str]) -> Drift:
    from memtend.gate.drift_summary import is_rule, loss_summary

    page, loss = lost
    was, now = (unix_lines(b.source) if b else "" for b in (loss.block, loss.successor))
    return Drift(
        name,
        loss_summary(page, loss),
        text_diff(was, now, page.name, known),
        digest(repr((page.file.path, was, now))),
        since,
        fate="dropped" if loss.dropped else "reworded",
        text=_shown(loss.text, loss.dropped, known),
        is_rule=is_rule(loss),
    )


def _shown(entry: str, dropped: str, known: frozenset[str]) -> str:
    """Give the part that was dropped. Apart from its label, a credential might not be known."""
    redacted = redact(entry, known)
    return dropped if dropped and redacted == entry else redacted


def _file_diff(file: FileDrift, label: str, known: frozenset[str]) -> str:
    return text_diff(_file_text(file, file.accepted), _live_text(file), label, known)


def _state_of(files: Sequence[FileDrift]) -> str:
    return digest(str([(file.path, file.accepted, file.live) for file in files]))


def _of_skill(name: str, files: Sequence[FileDrift]) -> str:
    from memtend.hosts.skills.skill_file import credential_route

    is_new, is_gone = not any(f.accepted for f in files), not any(f.live for f in files)
    verb = "gained files" if is_new else "lost files" if is_gone else "was changed"
    routes = (credential_route(_live_text(f)) for f in files if f.path.endswith("/SKILL.md"))
    return ". ".join([f"The skill {name} {verb} outside memtend", *filter(None, routes)])


def choose(findings: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Find each wanted change by its id, or a skill or a note by the last part of that."""
    chosen = []
    for word in wanted:
        plain = word.strip().removesuffix(".md").removeprefix("skills/").strip("/").lower()
        names = {name: name.lower().strip("/").removesuffix(".md") for name in findings}
        matches = (
            [name for name in findings if name == word]
            or [name for name, short in names.items() if short == plain]
            or [name for name, short in names.items() if short.endswith(f"/{plain}")]
        )
        if len(matches) != 1:
            problem = f"No one outside change is named {safe_label(word)!r}."
            raise MemtendError("ERR_NOT_FOUND", problem, "See: memtend drift")
        chosen += matches
    return list(dict.fromkeys(chosen))


def _text(host: Host, key: str | None) -> str | None:
    if not key:
        return key
    data = stored_copy(host, key)
    return _NO_COPY if data is None else as_text(data)


def _file_text(file: FileDrift, key: str | None) -> str | None:
    if key and is_credential_file(file.path):
        return _CREDENTIALS + ("as accepted" if key == file.accepted else "as it is now")
    return _text(file.host, key)


def _live_text(file: FileDrift) -> str | None:
    if file.live is None or is_credential_file(file.path):
        return _file_text(file, file.live)
    data = file.data
    return _NO_COPY + file.live if data is None else as_text(data)


def _skill_of(host: Host, path: str, known: set[str]) -> str:
    parts = path.split("/")
    folders = ("/".join(parts[:size]) for size in range(2, len(parts)))
    folder = next((f for f in folders if f"{f}/SKILL.md" in known), "/".join(parts[:-1]))
    return host.short_name(folder) if folder.startswith("/") else folder.removeprefix("skills/")
