"""Work out where each waiting memory write stands: its group, and advice that fits the ceilings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest
from memtend.gate.advice import (
    DANGERS,
    HARMS,
    Advice,
    Advised,
    Case,
    advise_on_files,
    advise_on_loser,
    advise_on_memory,
)
from memtend.gate.cautions import Caution, Inspector
from memtend.gate.groups import Candidate, Groups, Tie, find_groups
from memtend.gate.opinions import Opinion, opinions_on
from memtend.gate.replay import Preview, Replayer
from memtend.gate.traits import Rank
from memtend.gate.writes import Effect, FileWrite, MemoryWrite, Piece
from memtend.hosts.contents import Contents
from memtend.judge.kinship import keeps_values
from memtend.text.facts import LOCATORS
from memtend.text.threats import injection

_SHARE_FOR_DETAIL = 0.5
"""Detail may fill a file this far. The rest is kept for the rules that are still to come."""
_SHARE_FOR_GENERAL = 0.8
"""A statement with nothing to look it up by may be a rule in plain words, so it may go further."""
_EDIT = -1
_NEVER_GROUPED = DANGERS | {"unknown_field"}
_NO_ROOM = Advised(
    "park", "There is no room for it. As a note, it comes back when a message names it."
)
_RULE_WITHOUT_ROOM = Advised("ask", "It is a rule, so a note would not do. Trim to make room.")
_DETAIL = Advised("park", "It is detail. As a note, it comes back when a message names it.")


class Standing(Record, frozen=True):
    """What a write owes to the rest of the queue."""

    advice: Advice
    reason: str
    priority: int = 0
    """The lowest gets room first: changes to entries, then rules, then detail."""
    group: str | None = None
    """The id of its group's suggested winner."""
    members: tuple[str, ...] = ()
    """On that winner: the others."""
    replaces: str | None = None
    warnings: tuple[Caution, ...] = ()
    rests_on: str | None = None
    """A write outside its group that the advice speaks of."""


def standings(
    replayer: Replayer,
    inspector: Inspector,
    oldest_first: Sequence[tuple[Preview, Sequence[Caution]]],
    last_staged: Mapping[str, float],
) -> dict[str, Standing]:
    """Give each write's standing, by id. An exact repeat only moves its `last_staged`."""
    previews = {preview.record.id: preview for preview, _ in oldest_first}
    kinds = {p.record.id: {one.kind for one in warnings} for p, warnings in oldest_first}
    opinions = opinions_on(replayer.draft.host, {id_: p.digest for id_, p in previews.items()})
    candidates = [
        Candidate(id_, text, piece.before, inspector.reader.traits(text, store), opinions.get(id_))
        for id_, preview in previews.items()
        if _NEVER_GROUPED.isdisjoint(kinds[id_])
        and preview.effect
        and len(_main_pieces(preview.effect)) == 1
        for store, piece in [(preview.effect.target, _main_pieces(preview.effect)[0])]
        if (text := piece.after)
    ]
    candidates.sort(key=lambda candidate: last_staged[candidate.id])
    groups = find_groups(candidates, inspector.reader, inspector.repeats.judge, inspector.memo)
    of_files = {id_ for id_, preview in previews.items() if isinstance(preview.write, FileWrite)}
    if of_files:  # such a write holds more than the entry that was compared, so none is settled
        groups = Groups(doubts=groups.doubts | groups.losers)
    colliding = _colliding(previews, groups)
    cases = {
        id_: _case(inspector, preview, kinds[id_], opinions.get(id_))._replace(
            doubt=groups.doubts.get(id_), collides=id_ in colliding
        )
        for id_, preview in previews.items()
    }
    cases |= _beside_twins(cases, groups.doubts, {c.id for c in candidates if c.traits.permits})
    members = defaultdict(list)
    for id_ in filter(groups.losers.__contains__, previews):
        members[groups.losers[id_].other].append(id_)
    advised = {
        id_: _on_winner(case, [(groups.losers[m], cases[m]) for m in members.get(id_, ())])
        for id_, case in cases.items()
        if id_ not in groups.losers
    }
    # A rule is one in any of its wordings.
    ranks = {id_: min(cases[m].rank for m in (id_, *members.get(id_, ()))) for id_ in cases}
    ranks |= {id_: case.rank for id_, case in cases.items() if case.opinion}
    priorities = {id_: _EDIT if case.edits else int(ranks[id_]) for id_, case in cases.items()}
    general = {id_ for id_, case in cases.items() if case.is_general and not case.opinion}
    if of_files:
        advised |= {id_: advise_on_files(cases[id_]) for id_ in of_files}
    else:
        advised |= _without_room(replayer, previews, advised, priorities, general)
    advised |= {id_: advise_on_loser(t, advised[t.other]) for id_, t in groups.losers.items()}
    found = {}
    for id_, case in cases.items():
        tie = groups.losers.get(id_)
        standing = Standing(*advised[id_], priorities[id_], replaces=case.contradicts)
        if tie:
            standing = replace(standing, group=tie.other, warnings=(_warning(tie),))
        elif tie := groups.doubts.get(id_):
            standing = replace(standing, rests_on=tie.other, warnings=(_warning(tie),))
        if own := members.get(id_):
            disputes = [_disputed(member) for member in own if _is_dispute(groups.losers[member])]
            warnings = (*standing.warnings, *disputes[:1])
            standing = replace(standing, group=id_, members=tuple(own), warnings=warnings)
        found[id_] = standing
    return found


def _main_pieces(effect: Effect) -> Sequence[Piece]:
    """Give its pieces. Of a topic and its index line, give the line."""
    own = [piece for piece in effect.pieces if piece.name.startswith(f"{effect.target} §")]
    return own if effect.files else effect.pieces


def _beside_twins(
    cases: Mapping[str, Case], doubts: Mapping[str, Tie], permitting: set[str]
) -> dict[str, Case]:
    """Protect a waiting rule from a write that is like it, but not in its group."""
    changed = {}
    for id_, doubt in doubts.items():
        twin = cases[doubt.other]
        # A rule gives up its room only to another rule.
        is_outranked = twin.rank != Rank.DETAIL and not twin.edits
        if cases[id_].rank != Rank.DETAIL and not (doubt.is_rival or is_outranked):
            changed[id_] = cases[id_]._replace(doubt=None)
        for rule, other in ((id_, doubt.other), (doubt.other, id_)):
            if cases[rule].rank == Rank.RULE and other in permitting and rule not in permitting:
                kinds = {*cases[other].warnings, "waiver"}
                changed[other] = cases[other]._replace(warnings=kinds)
    return changed


def _on_winner(case: Case, losers: Sequence[tuple[Tie, Case]]) -> Advised:
    # Harm that is seen in one wording is in all of them.
    wordings = [loser for tie, loser in losers if not tie.is_rival]
    harms = {kind for loser in wordings for kind in loser.warnings if kind in HARMS}
    rank = min([case.rank, *(loser.rank for _, loser in losers)])
    advised = advise_on_memory(case._replace(rank=rank, warnings={*case.warnings, *harms}))
    if advised.advice == "ask":
        return advised
    for tie, loser in losers:
        if not tie.is_sure:
            what = "versions of one fact" if tie.is_rival else "wordings of one rule"
            return Advised("ask", f"These seem to be {len(losers) + 1} {what}. Choose one.")
        if tie.is_rival and loser.rank == Rank.RULE and not loser.opinion:
            return Advised("ask", "It changes a rule that still waits. Choose one.")
        is_fact = not (loser.is_dead or loser.renews_status)
        if tie.is_rival and is_fact and advised.advice == "reject" and not case.known_from:
            return Advised("ask", f"{advised.reason} An earlier version may still hold.")
    return advised


def _case(inspector: Inspector, preview: Preview, kinds: set[str], opinion: Opinion | None) -> Case:
    effect = preview.effect
    if effect is None or not effect.pieces:
        steps = preview.write.steps if isinstance(preview.write, MemoryWrite) else ()
        has_text = isinstance(preview.write, FileWrite) or any(step.content for step in steps)
        return Case(kinds, is_stranded=effect is None and has_text)
    reader, store = inspector.reader, effect.target
    texts = [piece.after for piece in effect.pieces if piece.after]
    new = [reader.traits(text, store) for text in texts]
    old = [reader.traits(piece.before, store) for piece in effect.pieces if piece.before]
    rank = min((traits.rank for traits in new), default=Rank.DETAIL)
    if opinion and opinion.sort in ("rule", "detail"):
        rank = Rank.RULE if opinion.sort == "rule" else Rank.DETAIL
    known_from, contradicts = _against_memory(inspector, effect, opinion)
    if effect.files:  # another file's entry may not load with it, and then cannot stand in
        known_from = known_from if str(known_from).startswith(f"{store} §") else None
        contradicts = contradicts if "conflict" in kinds else None
    if opinion and old and opinion.contradicts not in set(map(_digest_before, effect.pieces)):
        opinion = replace(opinion, contradicts=None)
    return Case(
        warnings=kinds,
        rank=rank,
        is_general=all(traits.is_general for traits in new),
        is_dead=bool(new) and all(traits.is_dead for traits in new),
        is_only_danger=not DANGERS.isdisjoint(kinds) and _is_only_danger(inspector, texts, kinds),
        edits=bool(old),
        removes=any(piece.after is None for piece in effect.pieces),
        touches_rule=any(traits.rank != Rank.DETAIL for traits in old),
        renews_status=bool(old) and all(_is_status(inspector, p, store) for p in effect.pieces),
        known_from=known_from,
        is_like_an_entry="duplicate" in kinds
        and (rank == Rank.DETAIL or any(map(inspector.repeats.has_kin, texts))),
        contradicts=contradicts,
        opinion=opinion,
    )


def _digest_before(piece: Piece) -> str:
    return digest(piece.before or "")


def _is_status(inspector: Inspector, piece: Piece, store: str) -> bool:
    text, reader = piece.before or "", inspector.reader
    return reader.traits(text, store).is_status and len(reader.statement(text).clauses) == 1


def _is_only_danger(inspector: Inspector, texts: Sequence[str], kinds: set[str]) -> bool:
    if len(texts) != 1:
        return False
    rest = inspector.reader.statement(texts[0])
    phrases = sum(len(clause.phrases) for clause in rest.clauses)
    is_bare = (
        phrases <= 1 and not rest.is_rule and not any(fact.kind in LOCATORS for fact in rest.facts)
    )
    return bool(injection(texts[0])) or ("secret" in kinds and is_bare)


def _against_memory(
    inspector: Inspector, effect: Effect, opinion: Opinion | None
) -> tuple[str | None, str | None]:
    """Name the stored entry that says all of a write, and the one that it contradicts."""
    leaving = [piece.before for piece in effect.pieces]
    texts = [piece.after for piece in effect.pieces if piece.after]
    matches = [m for text in texts for m in inspector.repeats.matches(text, leaving)]
    contradicts = next((match.entry for match in matches if match.kind == "conflict"), None)
    if len(effect.pieces) > 1 or not texts:
        return None, contradicts
    [piece], known = effect.pieces, next((m.entry for m in matches if m.is_sure), None)
    if piece.before:
        known = piece.name if inspector.repeats.says_no_more(texts[0], piece.before) else None
    stored = inspector.repeats.by_digest if opinion else {}
    if opinion and opinion.known_from in stored:
        name, text = stored[opinion.known_from]
        is_kept = keeps_values(*map(inspector.reader.statement, (text, texts[0])))
        if is_kept and piece.before in (None, text) and not contradicts:
            known = name
    if opinion and opinion.contradicts in stored and not piece.before:
        contradicts = contradicts or stored[opinion.contradicts][0]
    return known, contradicts


def _colliding(previews: Mapping[str, Preview], groups: Groups) -> set[str]:
    """Find the writes that change an entry which one outside their group changes too."""
    claims = defaultdict(list)
    for id_, preview in previews.items():
        if preview.effect and id_ not in groups.losers:
            for piece in preview.effect.pieces:
                claims[piece.before].append(id_)
    return {id_ for entry, ids in claims.items() if entry and len(ids) > 1 for id_ in ids}


def _without_room(
    replayer: Replayer,
    previews: Mapping[str, Preview],
    advised: Mapping[str, Advised],
    priorities: Mapping[str, int],
    general: set[str],
) -> dict[str, Advised]:
    """Give other advice for each approval that would not fit after those that come before it."""
    wanted = {id_: previews[id_].required() for id_, a in advised.items() if a.advice == "approve"}
    files = {
        s: replayer.draft.read_memory(s) for s in {effect.target for effect in wanted.values()}
    }
    sizes, changed = {store: file.chars for store, file in files.items()}, {}
    for id_ in sorted(wanted, key=priorities.__getitem__):
        effect, limit = wanted[id_], 0.0
        with suppress(MemtendError):
            limit = replayer.ceiling(effect.target)
        is_detail = priorities[id_] == Rank.DETAIL
        growth = effect.size - files[effect.target].chars
        if sizes[effect.target] and not files[effect.target].entries:
            growth += _separator_chars(files[effect.target])
        if is_detail:
            limit *= _SHARE_FOR_GENERAL if id_ in general else _SHARE_FOR_DETAIL
        if sizes[effect.target] + growth <= limit:
            sizes[effect.target] += growth
        elif priorities[id_] == _EDIT:
            changed[id_] = Advised("ask", "It updates an entry, but there is no room for that.")
        elif priorities[id_] == Rank.RULE:
            changed[id_] = _RULE_WITHOUT_ROOM
        else:
            changed[id_] = _DETAIL if is_detail else _NO_ROOM
    return changed


def _separator_chars(empty: Contents) -> int:
    """Count what a second entry costs beyond a first."""
    one, two = empty.with_entries(["a"]), empty.with_entries(["a", "b"])
    return two.chars - one.chars - (one.chars - empty.chars)


def _is_dispute(tie: Tie) -> bool:
    return tie.is_rival and not tie.is_sure


def _disputed(member: str) -> Caution:
    return Caution("conflict", f"It seems to contradict the waiting write {member}.")


def _warning(tie: Tie) -> Caution:
    if tie.is_rival:
        verb = "is outdated by" if tie.is_sure else "seems to contradict"
        return Caution("conflict", f"It {verb} the waiting write {tie.other}.")
    verb = "repeats" if tie.is_sure else "seems to repeat"
    return Caution("duplicate", f"It {verb} the waiting write {tie.other}.")
