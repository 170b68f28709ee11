"""Changes to memory or skills that did not pass through memtend."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest, readable
from memtend.gate.foreseen import catch_up
from memtend.gate.runnable import credential_route
from memtend.gate.sightings import last_seen, remember
from memtend.judge.diff import entries_diff, text_diff
from memtend.judge.secrets import PLACEHOLDER, purge_needles, redact
from memtend.profile.baseline import (
    Baseline,
    FileDrift,
    Sighting,
    has_baseline,
    live_parts,
    live_skill_files,
    read_baseline,
    save_baseline,
    sight_memory,
)
from memtend.profile.copies import jot_copy, stored_copy
from memtend.profile.env_file import secrets_of
from memtend.profile.home import Profile, Store
from memtend.profile.journal import journal_path
from memtend.profile.ledger import read_events
from memtend.profile.memory_file import read_memory
from memtend.profile.purge import purge
from memtend.profile.state import own_files

if TYPE_CHECKING:
    from memtend.gate.curator_ledger import Explained

GROUP = "drift"
_NO_COPY = "(no copy: too large, unreadable or lost)"


class Drift(Record, frozen=True):
    id: str
    """MEMORY, USER, or a skill's folder: below skills/, or else by its stored path."""
    summary: str
    diff: str
    digest: str
    since: datetime


class MemoryDrift(NamedTuple):
    store: Store
    accepted: list[str]
    """Hashes, in their order."""
    live: dict[str, str]
    """Texts by their hash, in their order."""


Finding = MemoryDrift | list[FileDrift]


def watch(profile: Profile, *, is_shown: bool = True) -> list[Drift]:
    """All that waits. The first call only takes the baseline. `is_shown`: a person will see it."""
    catch_up(profile)
    try:
        with own_files(profile):
            baseline, findings = _observe(profile)
            for finding in findings.values():
                if isinstance(finding, MemoryDrift):
                    purge(profile, departed_secrets(profile, finding), spare=journal_path(profile))
            save_baseline(profile, baseline)
        if explained := _explained(profile, findings):
            from memtend.gate.curator_ledger import record_explained

            record_explained(profile, explained)
            with own_files(profile):
                baseline, findings = _observe(profile)
                save_baseline(profile, baseline)
    except PermissionError:
        baseline, findings = _observe(profile)  # a profile that cannot be written can still be read
    drifts = [
        describe(profile, name, found, baseline.since[name]) for name, found in findings.items()
    ]
    digests = {drift.id: drift.digest for drift in drifts}
    gone = last_seen(profile, GROUP).keys() - digests.keys()
    remember(profile, GROUP, shown=digests if is_shown else {}, gone=gone)
    return [*_unreadable(profile, baseline), *drifts]


def drifted_texts(profile: Profile) -> set[str]:
    """The hashes of entries, and the paths of files, that hold an unaccepted outside change."""
    found: set[str] = set()
    findings = _observe(profile)[1] if has_baseline(profile) else {}
    for explained in _explained(profile, findings):
        del findings[explained.skill]
    for finding in findings.values():
        if isinstance(finding, MemoryDrift):
            found |= finding.live.keys() - set(finding.accepted)
        else:
            found |= {file.path for file in finding}
    return found


def _explained(profile: Profile, findings: dict[str, Finding]) -> list["Explained"]:
    skills = {name: found for name, found in findings.items() if isinstance(found, list)}
    if not skills:
        return []
    from memtend.gate.curator_ledger import explain

    return explain(profile, skills)


def _observe(profile: Profile) -> tuple[Baseline, dict[str, Finding]]:
    baseline = read_baseline(profile)
    findings = compare(profile, baseline)
    since = {name: baseline.since.get(name) or clock.now() for name in findings}
    return replace(baseline, since=since), findings


def _unreadable(profile: Profile, baseline: Baseline) -> Iterator[Drift]:
    for store in baseline.memory:
        try:
            read_memory(profile, store)
        except MemtendError as error:
            yield Drift(store, f"{error.message} Mend it by hand.", "", "", clock.now())


def vanished_entries(profile: Profile) -> dict[str, Sighting]:
    """Entries that we once saw and that are gone, by their hash, with when that was noticed."""
    if not has_baseline(profile):
        return {}
    baseline = read_baseline(profile)
    live = {store: set(map(digest, parts)) for store, parts in live_parts(profile).items()}
    return {
        key: Sighting(seen.store, seen.index, baseline.since.get(seen.store) or clock.now())
        for key, seen in baseline.sighted.items()
        if seen.store in live and not any(key in keys for keys in live.values())
    }


def compare(profile: Profile, baseline: Baseline) -> dict[str, Finding]:
    """Order and exact repeats do not count: Hermes drops repeats at every write."""
    findings: dict[str, Finding] = {}
    for store, parts in sight_memory(profile, baseline).items():
        live = {digest(text): text for text in parts}
        accepted = baseline.memory.setdefault(store, list(live))
        if live.keys() != set(accepted):
            findings[store] = MemoryDrift(store, accepted, live)
    files, present = [], set()
    for path, key, data in live_skill_files(profile, baseline):
        present.add(path)
        if baseline.skills.get(path) != key:
            files.append(FileDrift(path, baseline.skills.get(path), key, data))
            if data is not None:  # or a second outside edit would take this text with it
                jot_copy(profile, key, data)
    files += [
        FileDrift(p, key, None, None) for p, key in baseline.skills.items() if p not in present
    ]
    skills: defaultdict[str, list[FileDrift]] = defaultdict(list)
    known = present | baseline.skills.keys()
    for file in sorted(files):
        skills[_skill_of(file.path, known)].append(file)
    return findings | skills


def departed_secrets(profile: Profile, drift: MemoryDrift) -> set[str]:
    """Those that left the file behind our back, while our exact backups still hold them."""
    gone = (_text(profile, key) or "" for key in drift.accepted if key not in drift.live)
    if not any(PLACEHOLDER in redact(text) for text in gone):
        return set()
    events = [event for event in read_events(profile) if event.target == drift.store]
    backups = {key for event in events for key in (event.before, event.after) if key}
    live = "\n".join(drift.live.values())
    texts = (readable(stored_copy(profile, key)) or "" for key in backups)
    return {needle for text in texts for needle in purge_needles(text) if needle not in live}


def describe(profile: Profile, name: str, finding: Finding, since: datetime) -> Drift:
    known = secrets_of(profile)
    if isinstance(finding, MemoryDrift):
        old = [finding.live.get(key) or _text(profile, key) or "" for key in finding.accepted]
        gone, new = (
            set(finding.accepted) - finding.live.keys(),
            finding.live.keys() - set(finding.accepted),
        )
        summary = f"{name}.md was changed outside memtend (entries: +{len(new)} −{len(gone)})"
        diff = entries_diff(old, list(finding.live.values()), f"memories/{name}.md", known)
        return Drift(name, summary, diff, digest(f"{sorted(gone)} {sorted(new)}"), since)
    diffs = [text_diff(_text(profile, f.accepted), _live_text(f), f.path, known) for f in finding]
    is_new, is_gone = not any(f.accepted for f in finding), not any(f.live for f in finding)
    verb = "gained files" if is_new else "lost files" if is_gone else "was changed"
    routes = (credential_route(_live_text(f)) for f in finding if f.path.endswith("/SKILL.md"))
    summary = ". ".join([f"The skill {name} {verb} outside memtend", *filter(None, routes)])
    return Drift(
        name, summary, "\n".join(diffs), digest(str([file[:3] for file in finding])), since
    )


def choose(findings: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Each by its id, or a skill by its folder's name alone."""
    chosen = []
    for word in wanted:
        plain = word.strip().removesuffix(".md").removeprefix("skills/").strip("/").lower()
        matches = [n for n in findings if n.lower().strip("/") == plain] or [
            n for n in findings if n.lower().endswith(f"/{plain}")
        ]
        if len(matches) != 1:
            raise MemtendError(
                "ERR_NOT_FOUND",
                f"No one outside change is named {word[:64]!r}.",
                "See: memtend drift",
            )
        chosen += matches
    return list(dict.fromkeys(chosen))


def _text(profile: Profile, key: str | None) -> str | None:
    data = stored_copy(profile, key) if key else None
    return key and (_NO_COPY if data is None else readable(data))


def _live_text(file: FileDrift) -> str | None:
    return file.live and (_NO_COPY + file.live if file.data is None else readable(file.data))


def _skill_of(path: str, known: set[str]) -> str:
    parts = path.split("/")
    folders = ("/".join(parts[:size]) for size in range(2, len(parts)))
    folder = next((f for f in folders if f"{f}/SKILL.md" in known), "/".join(parts[:-1]))
    return folder.removeprefix("skills/")
