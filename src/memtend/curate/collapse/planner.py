"""Cut a corpus into clusters: by ruling, by source and type, by slot, and by similarity."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import chain
from typing import Literal, NamedTuple

from memtend.corpus import paths
from memtend.corpus.memory import Memory
from memtend.corpus.settings import Settings
from memtend.corpus.version import Version
from memtend.curate.claims import Slot, grouped, judge_slots, slot_of
from memtend.curate.collapse.plan import KINDS, Cluster, Kind, Member, Plan, Tuning
from memtend.curate.collapse.rulings import Ruling
from memtend.curate.collapse.similarity import Graph, disagree
from memtend.curate.homes import folder_of
from memtend.curate.rivals import Pair, across, facing, rival_pairs
from memtend.judge.relation import Judge
from memtend.text.secrets.find import find_secrets, redact

_COMPARED = 8
_REPEATS = 1000
"""The most records in a fold of one slot and value."""


class _Draft(NamedTuple):
    id: str
    kind: Kind
    cut: Literal["ruling", "frame-key", "similarity"]
    members: Sequence[Memory]
    rationale: str
    title: str | None = None


class _Split(NamedTuple):
    slot: Slot
    parts: list[list[list[Memory]]]
    """Each of its sides, split where the details disagree."""


def make_plan(
    version: Version,
    rulings: Mapping[str, Ruling],
    settings: Settings,
    judge: Judge,
    now: datetime,
    secrets: Collection[str],
) -> tuple[Plan, list[Pair]]:
    """Make the plan. Gives it with the pairs that it keeps apart because they disagree."""
    active, tuning = sorted(version.active(), key=lambda memory: memory.path), Tuning()
    ruled = {
        m.path: r for m in active if (r := rulings.get(m.path)) and (r.verdict != "fold" or r.theme)
    }
    # Folding a superseded record would put its old fact back beside the new one.
    superseded = {
        path for memory in active if memory.links for path in memory.targets("supersedes")
    }
    free = [m for m in active if not (m.path in ruled or m.path in superseded or _stands_alone(m))]
    partitions = grouped(((m.author, m.memory_type), m) for m in free)
    drafts = list(_by_ruling([m for m in active if m.path in ruled], ruled))
    rivals = list[Pair]()
    for memories in partitions.values():
        slots = [_Split(s, list(map(_consistent, s.sides))) for s in _slots(memories, judge)]
        drafts += _by_content(_part(memories[0]), slots, judge, tuning, secrets)
        rivals += _rivals(slots, judge)
    drafts = [_without_credentials(draft, secrets) for draft in drafts]
    drafts.sort(key=lambda draft: (KINDS.index(draft.kind), -len(draft.members), draft.id))
    clusters = [
        _cluster(draft, ruled, settings, tuning, secrets) for draft in _with_unique_ids(drafts)
    ]
    totals = {
        "active": len(active),
        "archived": len(version.memories) - len(active),
        "excluded": len(active) - len(free) - len(ruled),
        "ruledKeep": sum(ruling.verdict == "keep" for ruling in ruled.values()),
        "singletons": len(free) - sum(len(d.members) for d in drafts if d.cut != "ruling"),
        "clusters": {kind: sum(c.kind == kind for c in clusters) for kind in KINDS},
        "members": {
            kind: sum(len(c.members) for c in clusters if c.kind == kind) for kind in KINDS
        },
        "rulingsUnmatched": sum(not version.live(path) for path in rulings),
        "partitions": len(partitions),
    }
    day = now.astimezone(UTC)
    tag = f"collapse-{day:%Y-%m-%d}"
    return Plan(version.sha, tag, str(day.year), tuning, totals, clusters, judge.name), rivals


def _stands_alone(memory: Memory) -> bool:
    """Whether a record may not be folded.

    A canonical would outlive an expiry date, and could not link to a name with # or ? in it.
    """
    return (
        memory.is_protected
        or "memhtml-valid-until" in memory.html
        or not paths.is_linkable(memory.path)
    )


def _without_credentials(draft: _Draft, secrets: Collection[str]) -> _Draft:
    if draft.kind != "fold" or not any(find_secrets(m.body_text, secrets) for m in draft.members):
        return draft
    return draft._replace(kind="keep", rationale="One holds a credential, which no new record may.")


def _by_ruling(memories: Sequence[Memory], ruled: Mapping[str, Ruling]) -> Iterator[_Draft]:
    leaving = (m for m in memories if ruled[m.path].verdict in ("archive", "trace"))
    for part, members in grouped((_part(memory), memory) for memory in leaving).items():
        yield _Draft(f"archive-{part}", "archive", "ruling", members, "You ruled that these go.")
    themed = ((m, str(ruled[m.path].theme)) for m in memories if ruled[m.path].verdict == "fold")
    for members in grouped((_title(theme).casefold(), m) for m, theme in themed).values():
        title, why = _title(str(ruled[members[0].path].theme)), "You gave these one theme."
        yield _Draft(f"theme-{paths.slug(title)}", "fold", "ruling", members, why, title)


def _by_content(
    part: str, slots: Sequence[_Split], judge: Judge, tuning: Tuning, secrets: Collection[str]
) -> Iterator[_Draft]:
    """Cluster by slot, then by similarity. A slot's repeats are one node, which others can join."""
    groups, keys = list[list[Memory]](), list[str | None]()
    for slot, parts in slots:
        sides = list(chain.from_iterable(parts))
        is_shared = len(sides) > 1 or len(sides[0]) > 1
        name = f"frame-{part}-{paths.slug(_key_shown(slot, secrets))}" if is_shared else ""
        if slot.is_contested or len(sides) > len(slot.sides):
            why = "They fill one slot and disagree, so they stay apart as contradiction candidates."
            if alone := [side[0] for side in sides if len(side) == 1]:
                yield _Draft(name, "keep", "frame-key", alone, why)
            sides = [side for side in sides if len(side) > 1]
        sides = [side[at : at + _REPEATS] for side in sides for at in range(0, len(side), _REPEATS)]
        groups += sides
        keys += (name if len(side) > 1 else None for side in sides)
    number = 0
    for community in sorted(Graph(groups, judge, tuning).communities(), key=len, reverse=True):
        members = sorted((m for at in community for m in groups[at]), key=lambda m: m.path)
        if slot_name := next(filter(None, (keys[at] for at in community)), None):
            why = "They fill one slot with one value"
            if len(community) > 1:
                why += ", or reword that"
            yield _Draft(slot_name, "fold", "frame-key", members, f"{why}.")
        elif len(members) > 1:
            why, number = "Their claims are alike, and none conflicts with another.", number + 1
            yield _Draft(f"sim-{part}-{number}", "fold", "similarity", members, why)


def _rivals(slots: Sequence[_Split], judge: Judge) -> Iterator[Pair]:
    """Give the records that disagree in their claims, and those that do in their detail."""
    facts = [split for split in slots if split.slot.sides[0][0].memory_type != "verdict"]
    yield from rival_pairs(judge, (split.slot for split in facts))
    for parts in (parts for split in facts for parts in split.parts if len(parts) > 1):
        yield from (pair for two in facing(parts) for pair in across(*two) if disagree(*pair))


def _key_shown(slot: Slot, secrets: Collection[str]) -> str:
    """Give a slot's key from the redacted claim, as a secret in lower case is not recognised."""
    statement = slot.sides[0][0].statement
    shown = redact(statement, secrets)
    return slot.key if shown == statement else slot_of(shown).key


def _slots(memories: Sequence[Memory], judge: Judge) -> list[Slot]:
    by_key = grouped((slot_of(memory.statement).key, memory) for memory in memories)
    alone = [Slot(key, [group], False) for key, group in by_key.items() if len(group) == 1]
    return judge_slots(judge, [group for group in by_key.values() if len(group) > 1]) + alone


def _consistent(side: Sequence[Memory]) -> list[list[Memory]]:
    """Split records of one claim where their details disagree, or their verdicts' cases differ."""
    parts: list[list[Memory]] = []
    for memory in side:
        fitting = (
            part
            for part in parts[-_COMPARED:]
            if (memory.memory_type != "verdict" or memory.case == part[0].case)
            and not any(disagree(memory, other) for other in part[:_COMPARED])
        )
        if (home := next(fitting, None)) is None:
            parts.append(home := [])
        home.append(memory)
    return parts


def _cluster(
    draft: _Draft,
    ruled: Mapping[str, Ruling],
    settings: Settings,
    tuning: Tuning,
    secrets: Collection[str],
) -> Cluster:
    members = draft.members
    anchor = max(members, key=lambda memory: len(memory.body_text))
    title = draft.title or redact(anchor.title, secrets)
    folders = (
        folder_of(memory.path) for memory in members if not memory.path.startswith(paths.INBOX)
    )
    home = _commonest(folder for folder in folders if not settings.is_bucket(folder))
    home = home or f"{tuning.home_default}/{paths.slug(title)}"
    barred = ("arc", "task", *settings.refused)
    return Cluster(
        draft.id,
        draft.kind,
        draft.cut,
        title,
        home,
        _commonest(m.memory_type for m in members if m.memory_type not in barred) or "semantic",
        _commonest(memory.author or "(none)" for memory in members),
        [
            Member(m.path, m.statement, m.memory_type, m.content_hash, ruled.get(m.path))
            for m in members
        ],
        anchor.path,
        draft.kind == "fold" and len(members) > tuning.large_group,
        draft.rationale,
    )


def _with_unique_ids(drafts: Sequence[_Draft]) -> Iterator[_Draft]:
    """Number repeated ids. A slug has no dot, so a numbered id is no other cluster's."""
    seen = Counter[str]()
    for draft in drafts:
        seen[draft.id] += 1
        yield draft._replace(id=f"{draft.id}.{seen[draft.id]}") if seen[draft.id] > 1 else draft


def _part(memory: Memory) -> str:
    return f"{paths.slug(memory.author or 'none')}-{paths.slug(memory.memory_type)}"


def _title(theme: str) -> str:
    return " ".join(theme.replace("-", " ").replace("_", " ").split()) or theme


def _commonest(values: Iterable[str]) -> str:
    counts = Counter(values)
    return min(counts, key=lambda value: (-counts[value], value), default="")
