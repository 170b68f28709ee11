"""Build the item for each of the four verdicts. Counts and dropped facts come from code."""

from collections.abc import Sequence

from msgspec.structs import replace

from memtend.judge import lexicon
from memtend.judge.compare import lost_facts
from memtend.judge.passage import Passage
from memtend.search.terms import is_unspaced
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.proposal import Item, Survivor, Verdict

_QUERY_WORDS = 3
_SECRET_RISK = "The credential is erased for good, also from memtend's own copies."


def keep(case: Diagnosis, why: str, *, question: bool = False) -> Item:
    risk = "If it is stale, the agent goes on believing it." if question else "None."
    item = _item(case, "KEEP", why, risk, "It stays in memory.", confidence=1)
    return replace(item, question=question)


def trim(
    case: Diagnosis, why: str, replacement: str, survivors: Sequence[Survivor], confidence: float
) -> Item:
    dropped = lost_facts(case.entry.body, Passage(replacement))
    return _item(
        case,
        "TRIM",
        why,
        _risk(case, dropped),
        _recall_test(case, replacement),
        confidence,
        replacement=replacement,
        dropped=dropped,
        survivors=survivors,
    )


def remove(case: Diagnosis, why: str, survivors: Sequence[Survivor], confidence: float) -> Item:
    elsewhere = Passage(
        "\n".join(survivor.evidence for survivor in survivors if survivor.kind != "conversation")
    )
    dropped = lost_facts(case.entry.body, elsewhere)
    names = ", ".join(dict.fromkeys(survivor.name for survivor in survivors))
    read = "" if survivors[0].kind == "archive" else f"Read {names}. "
    if case.entry.secret_kinds and not read:
        names += ", without the credential"
    if "outdated" in case.categories and read:
        names = f"memtend's archive; what holds now is in {names}"
    return _item(
        case,
        "REMOVE",
        why,
        _risk(case, dropped),
        read + _recall_test(case, ""),
        confidence,
        destination=names,
        dropped=dropped,
        survivors=survivors,
    )


def move(case: Diagnosis, why: str, pointer: str, destination: str, confidence: float) -> Item:
    return _item(
        case,
        "MOVE",
        why,
        "The agent must open the file to see the detail, and may not think to.",
        f"Read {destination}. {_recall_test(case, pointer)}",
        confidence,
        replacement=pointer,
        destination=destination,
        dropped=lost_facts(case.entry.body, Passage(pointer)),
    )


def _item(
    case: Diagnosis,
    verdict: Verdict,
    why: str,
    risk: str,
    retrieval: str,
    confidence: float,
    *,
    replacement: str | None = None,
    destination: str | None = None,
    dropped: Sequence[str] = (),
    survivors: Sequence[Survivor] = (),
) -> Item:
    entry = case.entry
    return Item(
        store=entry.store,
        index=entry.index,
        current=entry.shown,
        verdict=verdict,
        categories=case.categories,
        why=why,
        destination=destination,
        replacement=replacement,
        before=len(entry.text),
        after=len(entry.text if verdict == "KEEP" else replacement or ""),
        risk=risk,
        retrieval=retrieval,
        confidence=confidence,
        digest=entry.digest,
        destination_text=entry.body.without(case.dead) if verdict == "MOVE" else None,
        dropped=tuple(dropped),
        survivors=tuple(survivors),
    )


def _risk(case: Diagnosis, dropped: Sequence[str]) -> str:
    facts = f"Drops these hard facts: {', '.join(dropped)}." if dropped else "No hard fact is lost."
    if case.entry.secret_kinds:
        return f"{_SECRET_RISK} {facts}" if dropped else _SECRET_RISK
    return facts


def _recall_test(case: Diagnosis, remaining: str) -> str:
    """Only letters and digits go into the command, so it is safe to paste."""
    staying = set(Passage(remaining).words)
    words = [
        w
        for w in dict.fromkeys(case.entry.body.words)
        if w.isalnum() and w not in lexicon.STOP and w != "removed"
    ]
    telling = sorted(words, key=lambda word: (word in staying, -min(len(word), 7)))[:_QUERY_WORDS]
    query = " ".join(word[: 6 if is_unspaced(word) else 30] for word in words if word in telling)
    if not query:
        return "Get it back with: memtend undo"
    what = "the rest" if case.entry.secret_kinds else "the original"
    return f'Get {what} back with: memtend recall "{query}"'
