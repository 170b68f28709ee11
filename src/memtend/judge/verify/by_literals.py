"""Compare the paths, commands and addresses of two texts."""

from collections.abc import Iterator

from memtend.judge.verify.alignment import Alignment
from memtend.judge.verify.suspicion import Strength, Suspicion
from memtend.judge.verify.words import Word

_JOINERS = "/\\:@ ._"


def compare_literals(both: Alignment) -> Iterator[Suspicion]:
    gone, new = (
        [word for word in both.missing(text.words) if word.kind == "literal"]
        for text in (both.old, both.new)
    )
    for word in new:
        if _is_made_from_the_original(word, both):
            why = "{} is not written so in the original. Copy it letter for letter."
            yield Suspicion("changed", Strength.STRONG, both.new, [word], why)
        else:
            why = "{} is not in the original. Copy paths, commands and addresses letter for letter."
            yield Suspicion("literal", Strength.CERTAIN, both.new, [word], why)
    commands = tuple(word.key for word in gone if " " in word.key)
    for word in both.new.words if commands else ():
        is_copied = word.kind == "literal" and word not in new
        if is_copied and any(command.startswith(f"{word.key} ") for command in commands):
            why = "{} is only the start of the original's command. Copy all of it."
            yield Suspicion("literal", Strength.CERTAIN, both.new, [word], why)
    for word in gone:
        strength = Strength.STRONG if new else Strength.CERTAIN
        yield Suspicion("dropped", strength, both.old, [word], "{} is gone. Keep it as written.")


def _is_made_from_the_original(word: Word, both: Alignment) -> bool:
    """Whether it is the end of one of the original's paths, or joins two of its literals."""
    key, olds = word.key, both.old.words
    literals = [old.key for old in olds if old.kind == "literal"]
    if any(literal.endswith((f"/{key}", f"\\{key}")) for literal in literals):
        return True
    is_from_a_literal = any(key.casefold() in literal.casefold() for literal in literals)
    if key.casefold() in both.old.raw.casefold() and not is_from_a_literal:
        return True
    pieces = {old.key for old in olds} | {old.text for old in olds}
    cuts = (at for at, character in enumerate(key) if character in _JOINERS)
    if "{" in key or (key.endswith(".js") and key.removesuffix(".js") in pieces):
        return True
    return any({key[:at], key[at + 1 :]} <= pieces for at in cuts)
