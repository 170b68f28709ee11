"""Turn the advice on staged writes into a plan that is shown first, and then carried out."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.gate.queue import Waiting
from memtend.gate.replay import Replayer
from memtend.gate.settle import Answer, Settled
from memtend.hosts.host import Host
from memtend.review.changes import Advice, Member, Plan, Room, Step
from memtend.store import pending
from memtend.store.draft import Draft

_ORDER = ("approve", "park", "reject")


def make_plan(
    host: Host | None, writes: Sequence[Waiting], only: Advice | None, other_asks: int
) -> tuple[Plan, list[Answer]]:
    """Give the plan, and the answers that carry it out. A group is one step, on its winner."""
    by_id = {(write.subsystem, write.id): write for write in writes}
    following = defaultdict(list)
    heads = []
    for write in writes:
        original = by_id[write.subsystem, write.repeat_of or write.id]
        # A wording that may say something of its own is parked, and not settled.
        head = original.group if original.group and original.advice != "park" else original.id
        if head == write.id:
            heads.append(write)
        else:
            following[write.subsystem, head].append(write)
    chosen = [w for w in heads if w.advice != "ask" and only in (None, w.advice)]
    chosen.sort(key=lambda write: (_ORDER.index(write.advice), write.priority))
    steps, answers = [], []
    for write in chosen:
        others = following[write.subsystem, write.id]
        ids = tuple(other.id for other in others)
        texts = tuple(Member(other.id, other.change) for other in others if not other.repeat_of)
        steps.append(
            Step(write.id, write.subsystem, write.advice, write.reason, write.change, ids, texts)
        )
        answers.append(_answer(write, others))
    asks = other_asks + sum(write.advice == "ask" for write in heads)
    bound = [(a.subsystem, a.id, a.verb, a.expect, [s[:2] for s in a.settles]) for a in answers]
    key = digest(msgspec.json.encode(bound))
    return Plan(tuple(steps), _room(host, answers) if host else (), key, asks), answers


def _answer(write: Waiting, others: Sequence[Waiting]) -> Answer:
    assert write.advice != "ask"
    settles = [Settled(other.id, other.digest, f"settled with {write.id}") for other in others]
    # The agent reads a rejection's reason, so it is never told how a harmful write was found out.
    reason = "rejected on memtend's advice" if write.advice == "reject" else None
    return Answer(write.subsystem, write.id, write.advice, write.digest, settles, reason=reason)


def _room(host: Host, answers: Sequence[Answer]) -> tuple[Room, ...]:
    """Measure each file before and after, by making the approvals on a draft."""
    before, replayer = Draft(host), Replayer(Draft(host))
    for answer in answers:
        if (answer.subsystem, answer.verb) == ("memory", "approve"):
            with suppress(MemtendError):
                replayer.apply(pending.read_record(host, "memory", answer.id))
    rooms = []
    for store in host.documents if answers else ():
        with suppress(MemtendError):
            sizes = (draft.read_memory(store).chars for draft in (before, replayer.draft))
            rooms.append(Room(store, next(sizes), next(sizes), replayer.ceiling(store)))
    return tuple(rooms)
