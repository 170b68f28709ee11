"""Build the item for each of the four verdicts. Counts and dropped facts come from code."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from memtend.judge.passage import Passage, lost_facts
from memtend.judge.verify.check import Check, Doubt
from memtend.text.search.terms import is_unspaced
from memtend.text.terms import is_function_word
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.proposal import Item, Survivor

_QUERY_WORDS = 3
_DOUBTED = 0.5
_CHECKERS = {"rules": "the rules", "local": "the local models", "model": "a second opinion"}
_FAITHFUL = "no change of meaning was found"
WITHOUT_POINTER = "The detail comes back only with a message that shares words with it."
_SECRET_RISK = "The credential is erased for good, also from memtend's own copies."


def keep(case: Diagnosis, why: str, *, question: bool = False) -> Item:
    return Item(
        store=case.entry.store,
        index=case.entry.index,
        current=case.entry.shown,
        verdict="KEEP",
        categories=case.categories,
        why=why,
        destination=None,
        replacement=None,
        before=len(case.entry.text),
        after=len(case.entry.text),
        risk="If it is stale, the agent goes on believing it." if question else "None.",
        retrieval="It stays in memory.",
        confidence=1,
        digest=case.entry.digest,
        place_key=case.entry.place_key,
        question=question,
    )


def trim(
    case: Diagnosis, why: str, replacement: str, survivors: Sequence[Survivor], confidence: float
) -> Item:
    item = _changed(case, why, replacement, confidence)
    return replace(item, verdict="TRIM", survivors=tuple(survivors))


def remove(case: Diagnosis, why: str, survivors: Sequence[Survivor], confidence: float) -> Item:
    elsewhere = "\n".join(s.evidence for s in survivors if s.kind != "conversation")
    item = _changed(case, why, None, confidence, elsewhere)
    names = ", ".join(dict.fromkeys(survivor.name for survivor in survivors))
    if survivors[0].kind != "archive":
        item = replace(item, retrieval=f"Read {names}. {item.retrieval}")
        if "outdated" in case.categories:
            names = f"memtend's archive; what holds now is in {names}"
    elif case.entry.secret_kinds:
        names += ", without the credential"
    return replace(item, verdict="REMOVE", destination=names, survivors=tuple(survivors))


def move(
    case: Diagnosis, why: str, staying: str | None, destination: str, confidence: float
) -> Item:
    item = _changed(case, why, staying, confidence)
    return replace(
        item,
        verdict="MOVE",
        risk="The agent must open the file to see the detail, and may not think to.",
        retrieval=f"Read {destination}. {item.retrieval}",
        destination=destination,
        destination_text=case.entry.body.without(case.dead),
    )


def checked(item: Item, check: Check, held: Collection[str] = ()) -> Item:
    """Give a TRIM its check. `held` are the dropped passages that another text was found to say."""
    passages = [text for text in check.drops if text in item.current and text not in held]
    if check.outcome == "faithful":
        # Comparing words would call "02:00" for "2 at night" a loss. The verifier knows better.
        facts, confidence = [], item.confidence
    else:
        facts = [f for f in item.dropped if not any(f in text for text in (*passages, *held))]
        confidence = min(item.confidence, _DOUBTED)
    risk = _check_words(check)
    if check.drops:
        risk += f" Dropped on purpose: {', '.join(f'“{text}”' for text in check.drops)}."
    if holders := dict.fromkeys(s.name for s in item.survivors if s.kind in ("entry", "file")):
        risk += f" It relies on {', '.join(holders)}."
    return replace(item, check=check, risk=risk, dropped=(*passages, *facts), confidence=confidence)


def merged(item: Item, first: str, group: str) -> Item:
    """Make a TRIM a member of the merge whose text takes the place of the entry `first`."""
    text = item.replacement if item.name == first else None
    return replace(
        item,
        verdict="MOVE",
        group=group,
        destination=first,
        destination_text=item.replacement,
        replacement=text,
        after=len(text or ""),
    )


def cautioned(item: Item, *cautions: str) -> Item:
    """Take it out of the suggested menu, for these reasons, if there are any."""
    if not cautions:
        return item
    confidence = min(item.confidence, _DOUBTED)
    risk = item.risk.replace(_FAITHFUL, "the wording that stays passed, but see the doubt", 1)
    return replace(item, cautions=(*item.cautions, *cautions), confidence=confidence, risk=risk)


def _check_words(check: Check) -> str:
    """Say what was checked, and what was not."""
    by = " and ".join(_CHECKERS[checker] for checker in check.checked_by)
    if check.outcome == "faithful":
        return f"Checked by {by}: {_FAITHFUL}."
    if any(doubt.kind == "unchecked" for doubt in check.doubts):
        return "Meaning not checked: only the words were compared."
    return f"Checked by {by}: the meaning may have changed."


def doubt_words(doubt: Doubt) -> str:
    """Give a doubt's reason, after its words if it does not quote them itself."""
    is_quoted = not doubt.text or doubt.text in doubt.why
    return doubt.why if is_quoted else f"“{doubt.text}”: {doubt.why}"


def _changed(
    case: Diagnosis, why: str, replacement: str | None, confidence: float, elsewhere: str = ""
) -> Item:
    """Work out what a replacement loses. `elsewhere` is what other texts say of a removed entry."""
    dropped = tuple(lost_facts(case.entry.body, Passage(replacement or elsewhere)))
    return replace(
        keep(case, why),
        replacement=replacement,
        after=len(replacement or ""),
        risk=_risk(case, dropped),
        retrieval=_recall_test(case, replacement or ""),
        confidence=confidence,
        dropped=dropped,
    )


def _risk(case: Diagnosis, dropped: Sequence[str]) -> str:
    facts = f"Drops these hard facts: {', '.join(dropped)}."
    if case.entry.secret_kinds:
        return f"{_SECRET_RISK} {facts}" if dropped else _SECRET_RISK
    if dropped:
        return facts
    return "No number, name, path or negation was seen to leave memory. Other words may."


def _recall_test(case: Diagnosis, remaining: str) -> str:
    """Give the command that finds the old text. It has only letters and digits, to be pasted."""
    staying = set(Passage(remaining).words)
    plain = filter(str.isalnum, dict.fromkeys(case.entry.body.words))
    words = [word for word in plain if not is_function_word(word) and word != "removed"]
    telling = sorted(words, key=lambda word: (word in staying, -min(len(word), 7)))[:_QUERY_WORDS]
    query = " ".join(word[: 6 if is_unspaced(word) else 30] for word in words if word in telling)
    if not query:
        return "Get it back with: memtend undo"
    what = "the rest" if case.entry.secret_kinds else "the original"
    return f'Get {what} back with: memtend recall "{query}"'
