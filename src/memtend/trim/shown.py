"""A tick or the agent can make a newer proposal while the owner is reading the last one."""

from collections.abc import Iterator, Sequence

from memtend.core.errors import MemtendError
from memtend.gate.sightings import last_seen, remember
from memtend.hosts.host import Host
from memtend.trim.items import doubt_words
from memtend.trim.merges import units
from memtend.trim.progress import open_items
from memtend.trim.proposal import Item, Proposal, load_proposal
from memtend.trim.words import Answer

_GROUP = "trim"
_KEY = "proposal"


def note_shown(host: Host, proposal: Proposal) -> None:
    if proposal.id:
        remember(host, _GROUP, shown={_KEY: proposal.id})


def check_meant(host: Host, latest: Proposal, answer: Answer) -> None:
    """For an answer that names no proposal: it must mean the same in the one that was read."""
    seen_id = last_seen(host, _GROUP).get(_KEY, latest.id)
    if seen_id == latest.id:
        return
    try:
        seen = load_proposal(host, seen_id)
    except MemtendError:
        return
    then, now = ({item.name: _effect(item) for item in p.entries} for p in (seen, latest))
    changed = [d.name for d in answer.decisions if then.get(d.name) != now[d.name]]
    if changed and open_items(host, seen):
        raise MemtendError(
            "ERR_STALE",
            f"You last read proposal {seen.id}, and {changed[0]} differs in the newer {latest.id}.",
            "Read the newer one: memtend trim show",
            "Or say which you mean with --proposal ID.",
        )


def _effect(item: Item) -> tuple[str | None, ...]:
    return item.digest, item.verdict, item.new_text, item.destination, item.group


def check_read(host: Host, proposal: Proposal, answer: Answer) -> None:
    """The agent's own verdicts may have reached the owner only as the agent retold them."""
    applied = {decision.name for decision in answer.decisions if decision.action == "apply"}
    own = [
        item for item in proposal.entries if item.decided_by == "agent" and item.verdict != "KEEP"
    ]
    is_asked = any(item.name in applied for item in own)
    if is_asked and last_seen(host, _GROUP).get(_KEY) != proposal.id:
        note_shown(host, proposal)
        changes = (line for unit in units(own) for line in _change(unit))
        raise MemtendError(
            "ERR_STALE",
            "\n".join(
                ["The agent chose these, and memtend has not shown them to you yet.", *changes]
            ),
            "If that is what you mean, give the same answer again.",
        )


def _change(unit: Sequence[Item]) -> Iterator[str]:
    first = unit[0]
    yield from (f"{item.name}: {item.current}" for item in unit)
    yield f"  becomes: {first.replacement or '(nothing)'}"
    doubts = map(doubt_words, first.check.doubts if first.check else ())
    yield from (f"  doubt: {doubt}" for doubt in (*doubts, *first.cautions))
