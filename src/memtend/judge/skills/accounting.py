"""Account for all that a skill says in the text that is to replace it.

Commands, code, paths and addresses must be there letter for letter. So must a sentence, unless the
verifier finds nothing missing from its new wording.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from memtend.core.records import Record
from memtend.judge.finding import excerpt
from memtend.judge.skills.conditions import binds, binds_alike, forbids, has_a_condition, is_stock
from memtend.judge.skills.contents import Contents
from memtend.judge.skills.passages import (
    Passage,
    cited_steps,
    literals_in,
    passages_in,
    sentences_in,
    with_cited_steps,
    wording_of,
)
from memtend.judge.verify.check import Rewrite
from memtend.text.markdown import TangledMarkdownError

if TYPE_CHECKING:
    from memtend.judge.verify.verifier import Verifier

_MAY_BE_A_REWORDING = 0.4
_SURELY_A_REWORDING = 0.6
_QUOTED_CHARS = 160


class Lost(Record, frozen=True):
    kind: str
    """A kind of passage, or "literal", "field" or "file"."""
    text: str
    why: str = ""
    skill: str = ""
    is_declared: bool = False
    """The writer says that it left this out on purpose."""


class Claims(NamedTuple):
    """What the writer of a merge says of the sentences that it did not copy, by quoting them."""

    reworded: Sequence[tuple[str, str]] = ()
    """Each with the words of the merged skill that say it."""
    dropped: Sequence[tuple[str, str]] = ()
    """Each with the reason."""


class Account(NamedTuple):
    lost: list[Lost]
    new_code: list[str]
    """The commands, lines of code, paths and addresses that no member has."""
    new_prose: list[str]
    """The sentences that stand for nothing in any member."""
    reordered: list[str]
    """The steps that have come to stand before one that they followed."""
    miscited: list[str]
    """The sentences that cite a step by a number which it no longer has."""
    headings: list[str]
    """The headings that say something, and of which no word is left."""
    reworded: int
    unchecked: list[Rewrite]
    """The rewordings that had only their words compared."""


def lost_from(text: str, kept_in: Sequence[str]) -> list[Lost]:
    """List what a skill says and none of those texts does. A close rewording passes unverified."""
    kept = Contents(passage for other in kept_in for passage in _passages(other))
    passages = _passages(text)
    lost = [
        Lost(passage.kind, sentence)
        for passage, sentence in _not_copied(passages, kept)
        if kept.closest(sentence)[1] < _SURELY_A_REWORDING
    ]
    return [*lost, *_lost_code(passages, kept, lost)]


def account_for(
    members: Mapping[str, Sequence[Passage]], merged: Contents, claims: Claims, verifier: "Verifier"
) -> Account:
    """Account for the passages of each member, by its name. No text may hold a secret."""
    lost: list[Lost] = []
    rewrites: dict[Lost, list[str]] = {}
    seen: set[str] = set()
    for name, passages in members.items():
        for passage, sentence in _not_copied(passages, merged):
            if wording_of(sentence) in seen:
                continue
            seen.add(wording_of(sentence))
            if reason := _claimed(sentence, claims.dropped):
                lost.append(Lost(passage.kind, sentence, reason, name, is_declared=True))
            elif new := _new_wording(sentence, merged, claims):
                rewrites[Lost(passage.kind, sentence, skill=name)] = new
            else:
                lost.append(Lost(passage.kind, sentence, skill=name))
    sources = Contents(passage for passages in members.values() for passage in passages)
    numbers = {name: _new_numbers(passages, merged) for name, passages in members.items()}
    spoiled, unchecked = _verified(rewrites, sources, numbers, verifier)
    new_wordings = {old.text: new for old, new in rewrites.items()}
    lost += spoiled
    titles = {_title(passages) for passages in (*members.values(), merged.passages)}
    for name, passages in members.items():
        lost += _out_of_context(name, passages, merged, titles, new_wordings)
        for code in _lost_code(passages, merged, lost):
            reason = _claimed(code.text, claims.dropped)
            lost.append(Lost(code.kind, code.text, reason or code.why, name, bool(reason)))
    explained = {wording_of(sentence) for new in rewrites.values() for sentence in new}
    unsourced = (sentence for _, sentence in _not_copied(merged.passages, sources))
    return Account(
        lost=lost,
        new_code=[code.text for code in _lost_code(merged.passages, sources, ()) if not code.why],
        new_prose=[
            sentence
            for sentence in unsourced
            if not any(wording_of(sentence) in wording for wording in explained)
        ],
        reordered=[step for passages in members.values() for step in _reordered(passages, merged)],
        miscited=[text for passages in members.values() for text in _miscited(passages, merged)],
        headings=list(dict.fromkeys(_lost_headings(sources.passages, merged, titles))),
        reworded=len(rewrites) - len(spoiled),
        unchecked=unchecked,
    )


def _passages(text: str) -> list[Passage]:
    with suppress(TangledMarkdownError):
        return passages_in(text)
    return [Passage("paragraph", text)]


def _not_copied(passages: Sequence[Passage], kept: Contents) -> Iterator[tuple[Passage, str]]:
    for passage in passages:
        if passage.kind not in ("code", "heading"):
            yield from ((passage, sentence) for sentence in kept.missing_sentences(passage.text))


def _lost_code(passages: Sequence[Passage], kept: Contents, told: Sequence[Lost]) -> list[Lost]:
    """List the code and literals that are not kept, but for those in a passage that is `told`."""
    lost: list[Lost] = []
    known = {literal for one in told for literal in (one.text, *literals_in(one.text))}
    for passage in passages:
        if passage.kind != "code":
            missing = (text for text in literals_in(passage.text) if not kept.has_literal(text))
            lost += (Lost("literal", text) for text in missing)
        elif lines := kept.missing_lines(passage.text):
            lost.append(Lost("code", "\n".join(lines)))
        elif not kept.has_block(passage.text):
            why = "Its lines are there, but not together, in this order and so indented."
            lost.append(Lost("code", passage.text, why))
    return [one for one in dict.fromkeys(lost) if one.text not in known]


def _claimed(text: str, claims: Sequence[tuple[str, str]]) -> str | None:
    """Give what the writer says of the passage whose quotation holds this text, or most of it."""
    own = wording_of(text)
    for quote, said in claims:
        theirs = wording_of(quote)
        if own in theirs or (theirs in own and len(theirs) * 2 > len(own)):
            return said
    return None


def _new_wording(sentence: str, merged: Contents, claims: Claims) -> list[str]:
    """Find the sentences that may say the same: those that the writer names, else the closest."""
    if named := merged.around(_claimed(sentence, claims.reworded) or ""):
        return named
    closest, share = merged.closest(sentence)
    return closest if share >= _MAY_BE_A_REWORDING else []


def _verified(
    rewrites: Mapping[Lost, list[str]],
    sources: Contents,
    numbers: Mapping[str, Mapping[str, set[str]]],
    verifier: "Verifier",
) -> tuple[list[Lost], list[Rewrite]]:
    """Give the sentences whose new wording is in doubt, and the unchecked rewordings."""
    uses = Counter(sentence for new in rewrites.values() for sentence in new)

    def asked_about(old: str, new: Sequence[str]) -> Rewrite:
        """A new sentence may say more only if the rest can have come from another source."""
        is_shared = any(uses[sentence] > 1 or sources.places_of(sentence) for sentence in new)
        has_more_code = any(literal not in old for literal in literals_in(" ".join(new)))
        return Rewrite(old, " ".join(new), may_add=is_shared or has_more_code)

    asked = [
        asked_about(_as_renumbered(old.text, " ".join(new), numbers[old.skill]), new)
        for old, new in rewrites.items()
    ]
    spoiled, unchecked = [], []
    for old, rewrite, check in zip(rewrites, asked, verifier.check_all(asked), strict=True):
        if doubt := next((d for d in check.doubts if d.kind != "unchecked"), None):
            why = f"It became {excerpt(rewrite.new, _QUOTED_CHARS)} In doubt: {excerpt(doubt.text)}"
            spoiled.append(Lost(old.kind, old.text, f"{why} ({doubt.kind}).", old.skill))
        elif check.doubts:
            unchecked.append(rewrite)
    return spoiled, unchecked


def _title(passages: Sequence[Passage]) -> str:
    """Give the heading that a text opens with, if it stands over all the rest."""
    body = [passage for passage in passages if passage.kind != "description"]
    inner = (passage for passage in body if passage.kind != "heading")
    is_title = body and all(passage.context[:1] == (body[0].text,) for passage in inner)
    has_sections = sum(passage.kind == "heading" for passage in body) > 1
    return body[0].text if is_title and has_sections else ""


def _out_of_context(
    name: str,
    passages: Sequence[Passage],
    merged: Contents,
    titles: Collection[str],
    new_wordings: Mapping[str, Sequence[str]],
) -> Iterator[Lost]:
    """List the copied passages that have left a condition, or come under a prohibition."""

    def why_not(passage: Passage, copy: Passage) -> str:
        for old in (text for text in passage.context if text not in titles and binds(text)):
            # A lead that was reworded is the verifier's to judge.
            is_reworded = any(new in copy.context for new in new_wordings.get(old, ()))
            if not (
                is_reworded or any(binds_alike(old, new) for new in (*copy.context, copy.text))
            ):
                return f"It no longer stands under {excerpt(old)}."
        for new in (text for text in copy.context if text not in titles and _is_a_ban(text)):
            if not any(map(forbids, (*passage.context, passage.text))):
                return f"It now stands under {excerpt(new)}."
        return ""

    for passage in (passage for passage in passages if passage.kind != "heading"):
        reasons = [why_not(passage, copy) for copy in merged.copies_of(passage)]
        if reasons and all(reasons):
            yield Lost(passage.kind, passage.text, reasons[0], name)


def _is_a_ban(text: str) -> bool:
    return forbids(text) and not has_a_condition(text)


def _lost_headings(
    passages: Sequence[Passage], merged: Contents, titles: Collection[str]
) -> Iterator[str]:
    for title in (passage.text for passage in passages if passage.kind == "heading"):
        is_telling = title not in titles and not is_stock(title)
        if is_telling and not merged.places_of(title) and not merged.has_a_term_of(title):
            yield title


def _new_numbers(passages: Sequence[Passage], merged: Contents) -> dict[str, set[str]]:
    """Give by its number the numbers that each copied step has in the merged text."""
    numbers: dict[str, set[str]] = {}
    for step in (passage for passage in passages if passage.kind == "step"):
        for at in _places_of_step(step, merged):
            numbers.setdefault(step.number, set()).add(merged.passages[at].number)
    return numbers


def _as_renumbered(old: str, new: str, numbers: Mapping[str, set[str]]) -> str:
    """Give a sentence with the steps that its rewording cites, unless one is known to be wrong."""
    before, after = cited_steps(old), cited_steps(new)
    if len(before) != len(after):
        return old
    is_right = all(now in numbers.get(was, {now}) for was, now in zip(before, after, strict=True))
    return with_cited_steps(old, after) if is_right else old


def _reordered(passages: Sequence[Passage], merged: Contents) -> Iterator[str]:
    last = -1
    for step in (passage for passage in passages if passage.kind == "step"):
        if step.number in ("0", "1"):
            last = -1
        places = _places_of_step(step, merged)
        if later := [at for at in places if at >= last]:
            last = later[0]
        elif places:
            yield step.text


def _miscited(passages: Sequence[Passage], merged: Contents) -> Iterator[str]:
    renumbered = {old for old, new in _new_numbers(passages, merged).items() if old not in new}
    for passage in passages if renumbered else ():
        for sentence in sentences_in(passage.text):
            if merged.places_of(sentence) and not renumbered.isdisjoint(cited_steps(sentence)):
                yield sentence


def _places_of_step(step: Passage, merged: Contents) -> list[int]:
    opening = next(iter(sentences_in(step.text)), "")
    return [at for at in merged.places_of(opening) if merged.passages[at].number]
