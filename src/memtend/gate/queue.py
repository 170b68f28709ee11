"""List the staged writes as a reviewer sees them, with their warnings and their evidence."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.gate.advice import Advice, advise_on_skill
from memtend.gate.cautions import Caution, Inspector
from memtend.gate.collisions import claims_of, colliding, dependent_among, last_names, names_of
from memtend.gate.last_listing import Listed, fingerprint, last_listing, save_listing
from memtend.gate.memo import Memo
from memtend.gate.replay import INAPPLICABLE, Preview, Replayer
from memtend.gate.sightings import last_seen, remember
from memtend.gate.standings import Standing, standings
from memtend.gate.writes import (
    FileWrite,
    SkillWrite,
    as_staged,
    describe,
    texts_in,
    whole_write,
)
from memtend.hosts.host import Host
from memtend.hosts.staged import (
    Staged,
    Subsystem,
    Unreadable,
    is_of_files,
    safe_label,
    stated_target,
)
from memtend.store import pending
from memtend.store.draft import Draft
from memtend.text.secrets.find import find_secrets, redact

PLAIN_SKILL = "a plain skill"
"""Begins each reason for which `skills try` cannot help either."""
NO_CALL = f"{PLAIN_SKILL} has no call to repeat"
_SUMMARY_CHARS = 400
_WAITS = Caution("waits", "It applies only after an older write to the same target.")
_STALE = Caution("stale", "It or its target has changed since. Read the diff again.")


class Trial(Record, frozen=True):
    passed: bool
    output: str
    at: datetime


class Evidence(Record, frozen=True):
    """Why a self-heal patch was written, and how it did when tried.

    It is kept apart from the staged write, so that whoever can stage one cannot also vouch for it.
    """

    error: str | None
    """None if the write mends no recorded failure."""
    trial: Trial | None
    untried: str | None = None
    """Why there is no trial."""
    digest: str = ""
    """Of the change that was tried."""


def save_evidence(host: Host, record_id: str, evidence: Evidence) -> None:
    save_record(_evidence_folder(host) / f"{record_id}.json", evidence)


def read_evidence(host: Host, digests: dict[str, str]) -> dict[str, Evidence]:
    """Read the evidence for these staged writes, by id. A trial of other text does not count."""
    found = {}
    names = os.listdir(_evidence_folder(host)) if _evidence_folder(host).is_dir() else []
    for record_id in digests.keys() & {name.removesuffix(".json") for name in names}:
        with suppress(MemtendError):
            if evidence := load_record(_evidence_folder(host) / f"{record_id}.json", Evidence):
                changed = replace(evidence, trial=None, untried="the skill has changed since")
                found[record_id] = evidence if evidence.digest == digests[record_id] else changed
    return found


def _evidence_folder(host: Host) -> Path:
    return host.state / "evidence"


class Waiting(Record, frozen=True):
    id: str
    subsystem: Subsystem
    action: str
    target: str
    summary: str
    change: str
    """What the payload does, in our words."""
    origin: str
    created_at: float = msgspec.field(name="created_at")
    warnings: tuple[Caution, ...]
    digest: str
    repeat_of: str | None
    """The oldest waiting write that is the same as this one."""
    evidence: Evidence | None = None
    advice: Advice = "ask"
    reason: str = ""
    group: str | None = None
    """The id of the suggested winner among its repeats and rivals."""
    members: tuple[str, ...] = ()
    """On that winner: the others."""
    replaces: str | None = None
    """The stored entry that it contradicts."""
    priority: int = 0
    """Of several that are approved together, the lowest gets room first."""


class Queue(Record, frozen=True):
    pending: tuple[Waiting, ...]
    unreadable: tuple[Unreadable, ...]


class Shown(Record, frozen=True):
    write: Waiting
    diff: str
    digest: str
    payload: str | None = None
    """In place of a diff, for a record that we do not understand: its JSON."""


def list_queue(host: Host, subsystem: Subsystem) -> Queue:
    replayer = Replayer(Draft(host))
    records, unreadable = pending.read_queue(host, subsystem)
    previews = [replayer.preview(record) for record in records]
    seen = _notice(host, subsystem, previews)
    skill_writes = [p.write for p in previews if isinstance(p.write, SkillWrite)]
    inspector = Inspector(replayer, Memo(host.cache, subsystem), skill_writes)
    own = [(preview, inspector.cautions(preview)) for preview in previews]
    waiting = list(_described(replayer, own, previews, seen))
    if subsystem == "memory":
        waiting = _advised(replayer, inspector, own, waiting, unreadable)
    inspector.memo.save()
    return Queue(tuple(waiting), tuple(unreadable))


def _advised(
    replayer: Replayer,
    inspector: Inspector,
    own: Sequence[tuple[Preview, Sequence[Caution]]],
    writes: Sequence[Waiting],
    unreadable: Sequence[Unreadable],
) -> list[Waiting]:
    """Give each memory write its standing in the queue, and keep those for `recheck`."""
    pairs = list(zip(own, writes, strict=True))
    originals = [(preview, write.warnings) for (preview, _), write in pairs if not write.repeat_of]
    last_staged = {write.repeat_of or write.id: write.created_at for write in writes}
    found = standings(replayer, inspector, originals, last_staged)
    listing: dict[str, Listed | None] = dict.fromkeys(record.id for record in unreadable)
    for (_, warnings), write in pairs:
        if write.repeat_of:
            found[write.id] = Standing("reject", f"{write.repeat_of} is the same write.")
        added = tuple(one for one in write.warnings if one not in warnings and one != _STALE)
        listing[write.id] = Listed(
            write.digest, fingerprint(warnings), found[write.id], write.repeat_of, added
        )
    save_listing(replayer.draft.host, listing)
    return [_standing_in(write, found[write.id]) for write in writes]


def _standing_in(write: Waiting, standing: Standing) -> Waiting:
    return replace(
        write,
        warnings=(*write.warnings, *standing.warnings),
        advice=standing.advice,
        reason=standing.reason,
        group=standing.group,
        members=standing.members,
        replaces=standing.replaces,
        priority=standing.priority,
    )


def recheck(host: Host, record_id: str) -> list[Waiting]:
    """Describe a memory write as a listing would, and then its repeats and the rest of its group.

    It checks only those if the last listing still holds for them, and else lists them all.
    """
    with suppress(MemtendError):
        if found := _rechecked(host, record_id):
            return found
    return kin_of([record_id], list_queue(host, "memory").pending)[0]


def kin_of(ids: Sequence[str], writes: Sequence[Waiting]) -> list[list[Waiting]]:
    """List for each id its write, and then its exact repeats and the rest of its group."""
    by_id = {write.id: write for write in writes}
    kins = _kins(ids, {write.id: (write.group, write.repeat_of) for write in writes})
    return [[by_id[id_] for id_ in kin] for kin in kins]


def _kins(ids: Sequence[str], ties: Mapping[str, tuple[str | None, str | None]]) -> list[list[str]]:
    """`ties` gives each write's group, and the write that it repeats exactly."""
    heads, families = {}, defaultdict(list)
    for id_, (_, repeat_of) in ties.items():
        heads[id_] = ties[repeat_of or id_][0] or repeat_of or id_
        families[heads[id_]].append(id_)
    return [list(dict.fromkeys([id_, *families[heads[id_]]])) if id_ in ties else [] for id_ in ids]


def _rechecked(host: Host, record_id: str) -> list[Waiting] | None:
    listing, waiting = last_listing(host), set(pending.record_ids(host, "memory"))
    if not waiting <= listing.keys():
        return None
    known = {id_: one for id_, one in listing.items() if one}
    [ids] = _kins(
        [record_id], {id_: (one.standing.group, one.repeat_of) for id_, one in known.items()}
    )
    replayer, found = Replayer(Draft(host)), []
    inspector, seen = Inspector(replayer, Memo(host.cache, "memory")), last_seen(host, "memory")
    for id_ in ids:
        last, preview = known[id_], replayer.preview(pending.read_record(host, "memory", id_))
        warnings = inspector.cautions(preview)
        is_as_it_was = (preview.digest, fingerprint(warnings)) == (last.digest, last.own_warnings)
        if not (is_as_it_was and waiting.issuperset(last.needs(listing.keys()))):
            return None
        [write] = _described(replayer, [(preview, warnings)], [], seen)
        standing = last.standing
        if standing.advice == "approve" and any(one.kind == "ceiling" for one in warnings):
            return None
        write = replace(write, warnings=(*write.warnings, *last.warnings), repeat_of=last.repeat_of)
        found.append(_standing_in(write, standing))
    return found


def notice_new(host: Host, subsystem: Subsystem, records: Sequence[Staged]) -> None:
    """Fix the base of the agent's records at first sight, without the cost of a full listing."""
    seen, replayer = last_seen(host, subsystem), Replayer(Draft(host))
    new = (record for record in records if record.id not in seen and not is_of_files(record))
    _notice(host, subsystem, list(map(replayer.preview, new)))


def show(
    host: Host, subsystem: Subsystem, wanted: Sequence[str], *, is_shown: bool = True
) -> list[Shown]:
    """Give these writes with their diffs. If a person will see them, an approval means these."""
    replayer = Replayer(Draft(host))
    ids = resolve(host, subsystem, wanted)
    chosen = [replayer.preview(pending.read_record(host, subsystem, id_)) for id_ in ids]
    if is_shown:
        remember(host, subsystem, shown={p.record.id: p.digest for p in chosen})
    if subsystem == "memory":
        writes = recheck(host, ids[0]) if len(ids) == 1 else list_queue(host, subsystem).pending
        by_id = {write.id: write for write in writes}
        if any(p.record.id not in by_id or by_id[p.record.id].digest != p.digest for p in chosen):
            problem = "The queue changed while it was read."
            raise MemtendError("ERR_STALE", problem, "Run the command again.")
        described: Iterable[Waiting] = (_as_seen(by_id[id_]) for id_ in ids)
    else:
        targets = {name for preview in chosen for name in names_of(preview)}
        records = pending.read_queue(host, subsystem)[0]
        related = [replayer.preview(record) for record in records if targets & last_names(record)]
        inspector = Inspector(replayer)
        described = _described(replayer, [(p, inspector.cautions(p)) for p in chosen], related, {})
    return [
        shown_as(waiting, preview, replayer.secrets)
        for waiting, preview in zip(described, chosen, strict=True)
    ]


def _as_seen(write: Waiting) -> Waiting:
    return replace(write, warnings=tuple(one for one in write.warnings if one != _STALE))


def shown_as(waiting: Waiting, preview: Preview, secrets: frozenset[str]) -> Shown:
    payload = None if preview.write else as_staged(preview.record, secrets)
    return Shown(waiting, preview.diff(secrets), preview.digest, payload)


def ids_named(word: str, ids: Set[str]) -> list[str]:
    """Give this id if it is one of them, or else all that start with it, in any case."""
    return [word] if word in ids else [i for i in ids if i.lower().startswith(word.lower())]


def resolve(host: Host, subsystem: Subsystem, wanted: Sequence[str]) -> list[str]:
    """Give the ids that these ids or unique prefixes name."""
    ids, found = set(pending.record_ids(host, subsystem)), []
    way_out = f"See: memtend {subsystem} pending"
    for word in filter(None, map(str.strip, ",".join(wanted).split(","))):
        matches = ids_named(word, ids)
        if len(matches) != 1:
            several, none = f"{len(matches)} writes start with", f"No {subsystem} write waits under"
            problem = f"{several if matches else none} {safe_label(word)!r}."
            raise MemtendError("ERR_NOT_FOUND", problem, way_out)
        found += matches
    if not found:
        raise MemtendError("ERR_INVALID_FLAG", "Name a write by its id.", way_out)
    return list(dict.fromkeys(found))


def summarise(preview: Preview, secrets: frozenset[str]) -> str:
    """Say what the payload does. A record's own summary may be cut short, or say something else."""
    if preview.write is None:
        line = " ".join(as_staged(preview.record, secrets).split())
    else:
        line = " ".join(redact(describe(preview.write, preview.effect), secrets).split())
    return line if len(line) <= _SUMMARY_CHARS else line[: _SUMMARY_CHARS - 1] + "…"


def _stated_summary(preview: Preview, change: str, secrets: frozenset[str]) -> str:
    """Give the record's own summary, unless it may have cut a secret short of recognition."""
    summary = preview.record.summary[:_SUMMARY_CHARS]
    payload = preview.record.payload
    if preview.write is None or not summary:
        return change
    quoted = texts_in(payload) if preview.record.subsystem == "memory" else [payload.get("content")]
    openings = [text[:_SUMMARY_CHARS] for text in quoted if isinstance(text, str)]
    return change if find_secrets("\n".join([summary, *openings]), secrets) else summary


def _notice(host: Host, subsystem: Subsystem, previews: Sequence[Preview]) -> dict[str, str]:
    seen = last_seen(host, subsystem)
    new = {
        preview.record.id: preview.record.base_hash or preview.digest
        for preview in previews
        if preview.record.id not in seen and (preview.effect or preview.record.base_hash)
        if not isinstance(preview.write, FileWrite)  # its base moves when the agent amends it
    }
    gone = seen.keys() - set(pending.record_ids(host, subsystem))
    remember(host, subsystem, noticed=new, gone=gone)
    return new | seen


def _described(
    replayer: Replayer,
    chosen: Sequence[tuple[Preview, list[Caution]]],
    queue: Sequence[Preview],
    seen: dict[str, str],
) -> Iterator[Waiting]:
    host = replayer.draft.host
    dependent = dependent_among(replayer, queue)
    digests = {p.record.id: p.digest for p, _ in chosen if p.record.subsystem == "skills"}
    evidence = read_evidence(host, digests)
    firsts: dict[object, str] = {}
    originals: dict[str, str] = {}
    claims: defaultdict[str, list[str]] = defaultdict(list)
    for preview in queue:
        record = preview.record
        originals[record.id] = firsts.setdefault(whole_write(record, host) or record.id, record.id)
        if originals[record.id] == record.id:
            for claim in claims_of(preview):
                claims[claim].append(record.id)
    for preview, own in chosen:
        record, digest = preview.record, preview.digest
        original = originals.get(record.id, record.id)
        warnings, change = own.copy(), summarise(preview, replayer.secrets)
        if record.id in dependent:
            warnings = [_WAITS if caution.kind == INAPPLICABLE else caution for caution in warnings]
        if rivals := ", ".join(colliding(preview, original, claims)):
            warnings.append(Caution("collision", f"It touches the same entry or file as {rivals}."))
        if preview.effect and preview.effect.pieces and seen.get(record.id, digest) != digest:
            warnings.append(_STALE)
        if (found := evidence.get(record.id)) and found.trial and not found.trial.passed:
            warnings.append(Caution("trial_failed", "The skill still fails with it."))
        staging = pending.holding_of(host)
        has_passed = bool(found and found.trial and found.trial.passed)
        advice, reason = advise_on_skill({one.kind for one in warnings}, has_passed)
        yield Waiting(
            id=record.id,
            subsystem=record.subsystem,
            action=preview.write.action if preview.write else "unknown",
            target=_target(preview) if preview.write else staging.seeming_owner(record),
            summary=_stated_summary(preview, change, replayer.secrets),
            change=change,
            origin=record.origin,
            created_at=record.created_at,
            warnings=tuple(warnings),
            digest=digest,
            repeat_of=None if original == record.id else original,
            evidence=evidence.get(record.id),
            advice=advice,
            reason=reason,
        )


def _target(preview: Preview) -> str:
    """Name a file as this project does, which may be another worktree than the agent's."""
    if preview.effect and preview.effect.files:
        return redact(preview.effect.target, ())
    return stated_target(preview.record)
