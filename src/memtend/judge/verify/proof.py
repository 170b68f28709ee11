"""Prove by exact comparison that a rewrite says the same, so that no model need be asked."""

import re

from memtend.judge.verify.alignment import Alignment

_FULL_STOP = re.compile(r"(?<=[\w`)\]\"'%])[.;](?=\s|$)|[。；]|\n")
_OPENING = re.compile(r"[^\W\d_][^\W\d_A-ZА-Я]+,?")
_STOP = "\0"


def is_proven(both: Alignment) -> bool:
    """Whether both texts have the same words and punctuation in the same order.

    They may differ in "the", spacing, the capital that opens a sentence and the spelling of an
    unambiguous number. A clause may go if it is declared, and a line if it repeats the one above.
    """
    clauses = both.old.clauses
    if not all(both.declared.issuperset(clauses[word.clause]) for word in both.declared):
        return False
    staying = [number for number in clauses if not both.declared.issuperset(clauses[number])]
    old = "".join(both.old_clause_respelled(number, only_if_sure=True) for number in staying)
    return bool(staying) and _pieces(old) == _pieces(both.new.raw)


def _pieces(text: str) -> list[str]:
    lines = [line.strip() for line in text.split("\n")]
    unrepeated = [line for above, line in zip(["", *lines], lines, strict=False) if line != above]
    pieces = [_STOP]
    for piece in [*_FULL_STOP.sub(f" {_STOP} ", "\n".join(unrepeated)).split(), _STOP]:
        opens = pieces[-1] == _STOP
        if opens and _OPENING.fullmatch(piece):
            piece = piece.lower()
        if piece != "the" and not (opens and piece == _STOP):
            pieces.append(piece)
    return pieces
