"""Give a plain skill the address that its server names, and judge a patch by its trial."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from memtend.core import limits
from memtend.judge.skills.conditions import forbids, has_a_condition
from memtend.judge.skills.passages import sentences_in
from memtend.skills.heal.plain.case import Edits, Line, PlainCase, Written
from memtend.skills.heal.plain.probe import Probe, probe
from memtend.skills.heal.plain.spelling import Spelling
from memtend.skills.incidents import Place
from memtend.skills.running.failure import Failure

_FETCHES = re.compile(r"\b(?:curl|wget|https?|xh) |=$")


class PlainCure(NamedTuple):
    edits: Edits
    probe: Probe


def tried(case: PlainCase, spelling: Spelling) -> Probe:
    """Try a new address. A refusal proves nothing if the GET lacked what the skill would send."""
    result = probe(case, spelling)
    if (failure := result.failure) is None:
        return result
    is_passing = failure.cause in ("server", "rate_limit")
    is_for_lack = not result.is_exact and failure.status in (400, 401, 403, 422)
    if is_passing or is_for_lack:
        return Probe(untried=f"the new address answers that with HTTP {failure.status}")
    return result


def cure_by_rules(case: PlainCase, failure: Failure) -> PlainCure | None:
    if not case.addresses:
        return None
    old = case.addresses[0].spelling
    waiting, seen = list(dict.fromkeys(old.successors(failure))), {old.written}
    while waiting and len(seen) <= limits.HEAL_TRIALS:
        written = waiting.pop(0)
        seen.add(written)
        new = old.as_respelled(written)
        result = tried(case, new)
        if result.failure:
            if result.failure.moved_to:  # it has moved once more
                onward = new.successors(result.failure)
                waiting += (address for address in onward if address not in seen)
        elif result.trial or not waiting:  # with no trial, several guesses are none
            edits = _edits(case, failure, new)
            return PlainCure(edits, result) if edits else None
        else:
            return None
    return None


def _edits(case: PlainCase, failure: Failure, new: Spelling) -> Edits:
    """Respell each mention of the address, with its own blanks and examples."""
    first = case.addresses[0].spelling
    changes: dict[Place, str] = {}
    for found in (found for found in case.addresses if not _is_warned_of(case, found)):
        if found.spelling.written == first.written:
            changes.update(_parts(case, found, new.written))
        elif written := _same_move(found.spelling, failure, new):
            changes.update(_parts(case, found, written))
    edits: dict[Line, str] = {}
    for place in sorted(changes, key=lambda place: -place.start):
        line = Line(place.file, place.line)
        text = edits.get(line, case.text(line))
        before, after = text[: place.start], text[place.end :]
        edits[line] = before + _quoted(case, place, before, changes[place]) + after
    return edits


def _is_warned_of(case: PlainCase, found: Written) -> bool:
    """Tell whether the words before it say not to call it. They are not stale."""
    place = found.places[-1]
    before = case.text(Line(place.file, place.line))[: place.start]
    words = _FETCHES.split("".join(sentences_in(before)[-1:]))[0]
    return place.file.endswith(".md") and forbids(words) and not has_a_condition(words)


def _same_move(spelling: Spelling, failure: Failure, new: Spelling) -> str | None:
    def path_of(one: Spelling) -> str:
        return (one.address() or one.written).partition("?")[0]

    successors = islice(spelling.successors(failure), limits.HEAL_TRIALS)
    return next((s for s in successors if path_of(spelling.as_respelled(s)) == path_of(new)), None)


def _parts(case: PlainCase, found: Written, new: str) -> Iterator[tuple[Place, str]]:
    """Say what each place becomes. Of a base and a path, only one may change."""
    if len(found.places) == 1:
        yield found.places[0], new
        return
    base, path = found.places
    root = case.at(base).rstrip("/")
    if new.startswith(f"{root}/"):
        yield path, new.removeprefix(root)
    elif new.endswith(case.at(path)):
        yield base, new.removesuffix(case.at(path)) + case.at(base).removeprefix(root)


def _quoted(case: PlainCase, place: Place, before: str, new: str) -> str:
    """Quote an address that gains an ampersand, which would end a shell command."""
    is_bare = before.count('"') % 2 == 0 and before.count("'") % 2 == 0
    is_in_shell = _FETCHES.search(before) or len(case.statement(place)) > 1
    gains_one = "&" in new and "&" not in case.at(place)
    return f'"{new}"' if gains_one and is_bare and is_in_shell else new
