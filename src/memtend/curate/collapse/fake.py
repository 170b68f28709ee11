"""A scripted fold that needs no key: the anchor, then what the others add, word for word."""

from collections.abc import Sequence
from typing import Any

from memtend.core import clock
from memtend.corpus.compose import NewMemory, escape
from memtend.corpus.memory import Memory
from memtend.corpus.pieces import Piece, article_from, pieces_of
from memtend.curate.facts import title_facts
from memtend.judge.passage import Passage, lost_facts
from memtend.judge.relation import Judge
from memtend.models.scripted import Script

_ATTEMPTS = 5
_COMPARED = 12
_FILLER = "\n<p>(merged)</p>"
"""No new record may have the very article of an active one, which a plain repeat's would."""


def fold(members: Sequence[Memory], briefing: dict[str, Any]) -> Script:
    """`members` start with the anchor. It reads them whole, where the briefing has excerpts."""
    article, author = _merged(members, Judge()), members[0].author
    importance = round(max(member.importance or 0 for member in members)) or None
    for _ in range(_ATTEMPTS):
        new = NewMemory(
            briefing["title"],
            article,
            briefing["memoryType"],
            briefing["entities"],
            briefing["tags"],
            author=author,
            confidence=members[0].confidence,
            importance=importance,
        )
        put = {"kind": "put", "path": briefing["canonicalPath"], "html": new.html(clock.now())}
        result = yield "propose", {"ops": [put]}
        kinds = {violation["kind"] for violation in result.get("violations", ())}
        if result.get("appended") or not kinds:
            break
        article = article + _FILLER if "duplicate" in kinds else _merged(members, None)
    yield "finish", {"report": f"Kept each distinct sentence of {len(members)} records once."}


def _merged(members: Sequence[Memory], judge: Judge | None) -> str:
    """With a judge, a proven rewording is a repeat too. A model's guess would drop detail."""
    kept: dict[str, Piece] = {}
    for number, member in enumerate(members):
        for piece in pieces_of(member.html):
            paragraph = None if piece.paragraph is None else hash((number, piece.paragraph))
            piece = Piece((piece.unmarked() if number else piece).markup, paragraph)
            text = " ".join(piece.text.split()) if paragraph is not None else piece.text
            if text not in kept and not (number and judge and _is_said(text, list(kept), judge)):
                kept[text] = piece
    said = Passage("\n".join(kept))
    titles = (m.title for m in members if not all(map(said.holds, title_facts(m, ()))))
    return article_from(
        [*kept.values(), *(Piece(f"<p>{escape(t)}</p>", None) for t in dict.fromkeys(titles))]
    )


def _is_said(text: str, said: Sequence[str], judge: Judge) -> bool:
    passage = Passage(text)
    holding = [other for other in said[:_COMPARED] if not lost_facts(passage, Passage(other))]
    return any(
        c.relation == "same" for c in judge.compare_all([(text, other) for other in holding])
    )
