"""Make room in a file that has little rot: best saving for least risk first."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from memtend.trim.diagnosis import Diagnosis
from memtend.trim.moves import hot_clauses, plan_move
from memtend.trim.proposal import Item, Total
from memtend.trim.snapshot import Entry, Snapshot

# Moving one of these away would hide a question that only the owner can answer.
_MUST_BE_ANSWERED = {"status", "conflict", "outdated", "threat"}


def make_room(
    snapshot: Snapshot,
    store: str,
    cases: Mapping[Entry, Diagnosis],
    verdicts: dict[Entry, Item],
    spared: Collection[Entry],
    percent: float,
) -> Total:
    """Turn verdicts into MOVEs until the file meets its target, and give its totals."""
    entries = snapshot.entries_of[store]
    target = snapshot.target(store, percent)

    def projected() -> int:
        changed = (verdicts[entry] for entry in entries if verdicts[entry].verdict != "KEEP")
        return snapshot.files[store].edited({i.index - 1: i.replacement for i in changed}).chars

    excess = projected() - target
    obstacles: Counter[str] = Counter()
    offers: list[tuple[float, Entry, Item]] = []
    for entry in entries if excess > 0 else ():
        item = verdicts[entry]
        if item.verdict in ("REMOVE", "MOVE"):  # the members of a merge are MOVEs too
            continue
        offer = _offer(snapshot, cases[entry], item, entry in spared)
        if isinstance(offer, str):
            obstacles[offer] += 1
        else:
            offers.append(((item.after - offer.after) / _risk(cases[entry]), entry, offer))
    # A model's verdict gives way last, and only if that reaches the target.
    if sum(verdicts[entry].after - offer.after for _, entry, offer in offers) < excess:
        offers = [offer for offer in offers if verdicts[offer[1]].decided_by == "rules"]
    offers.sort(key=lambda offer: (verdicts[offer[1]].decided_by != "rules", -offer[0]))
    for _, entry, offer in offers:
        if excess > 0:
            excess -= verdicts[entry].after - offer.after
            verdicts[entry] = offer
    has_model = any(item.decided_by == "model" for item in verdicts.values())
    shortfall = _explain(excess, obstacles.most_common(), has_model) if excess > 0 else None
    return Total(
        snapshot.files[store].chars, projected(), snapshot.ceilings[store], target, shortfall
    )


def _offer(snapshot: Snapshot, case: Diagnosis, item: Item, is_spared: bool) -> Item | str:
    """A MOVE for this entry, or what kind of entry it is that it cannot have one."""
    if is_spared:
        return "pinned or kept by you"
    if item.decided_by == "agent":
        return "that the agent gave its own verdict"
    if not case.entry.is_readable:
        return "in a language that the rules cannot read"
    if case.entry.secret_kinds:
        return "waiting to lose a credential"
    is_asked = any(f.category in _MUST_BE_ANSWERED and not f.dead for f, _ in case.findings)
    if is_asked and not case.is_in_series:
        return "waiting for your answer"
    why = "Look-up detail, moved to make room: the file is over its target."
    cuts = [case.entry.debris, *(f.reason for f, _ in case.findings if f.dead)]
    offer = plan_move(snapshot, case, " ".join([*cuts, why]).strip())
    if offer and offer.after < item.after:
        return replace(offer, survivors=item.survivors)
    return (
        "that may hold rules or preferences"
        if hot_clauses(case)
        else "too short to gain from a pointer"
    )


def _risk(case: Diagnosis) -> float:
    """Text dense with values gets looked up anyway. Advice only works when it is in view."""
    body = case.entry.body
    density = min(1, 3 * len(body.facts) / max(1, len(body.words)))
    advice = sum(clause.is_instruction for clause in body.clauses) / len(body.clauses)
    return (2 - density + advice) / (2 if case.findings else 1)


def _explain(excess: int, obstacles: Iterable[tuple[str, int]], has_model: bool) -> str:
    counts = "; ".join(f"{count} {kind}" for kind, count in obstacles)
    rest = f" The entries that cannot move: {counts}." if counts else ""
    advice = (
        "Rewrite some by hand, or raise the ceiling."
        if has_model
        else "A model is needed to merge and shorten them: memtend trim --model hermes"
    )
    return f"{excess:,} characters too many remain after every safe move.{rest} {advice}"
