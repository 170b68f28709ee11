"""Repairs, merges, slimmings and retirements of skills, as a kind of change."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cached_property
from itertools import groupby

from msgspec.structs import replace

from memtend.core.errors import MemtendError, explained
from memtend.gate.cautions import Caution
from memtend.gate.decide import Decided
from memtend.gate.drift import drifted_texts
from memtend.gate.replay import INAPPLICABLE
from memtend.gate.sightings import remember
from memtend.hosts.host import Host
from memtend.hosts.staged import FOREGROUND
from memtend.review.changes import Change, Diff
from memtend.review.kinds import gone
from memtend.review.rewording import Rewordable
from memtend.skills.library import Library
from memtend.skills.tidy import decide
from memtend.skills.tidy.paths import waiting_ids
from memtend.skills.tidy.replay import Look, Replay
from memtend.skills.tidy.tidying import Tidying, read_tidying
from memtend.store.draft import Draft
from memtend.store.ledger import Event
from memtend.store.skill_folders import SKILL_FILE
from memtend.text.diff import text_diff

_TARGET = "Tidying of skills"
_LISTED_CHARS = 200


class Tidyings(Rewordable):
    """Each lands whole. A merge may be approved in the owner's own words."""

    name = "tidy"
    is_decided_singly = True

    def __init__(self, host: Host) -> None:
        self._host = host

    def ids(self) -> list[str]:
        return waiting_ids(self._host)

    def since(self) -> Mapping[str, datetime | None]:
        times: dict[str, datetime | None] = dict.fromkeys(self.ids())
        for id_ in times:
            with suppress(MemtendError):
                times[id_] = read_tidying(self._host, id_).created_at
        return times

    def changes(self) -> list[Change]:
        """List them oldest first, each with one warning of each kind."""
        changes = (self._examined(id_)[0] for id_ in self.ids())
        brief = (replace(change, warnings=tuple(_in_brief(change.warnings))) for change in changes)
        return sorted(brief, key=lambda change: change.since.timestamp() if change.since else 0)

    def show(self, ids: Sequence[str], *, is_shown: bool = True) -> Iterator[Diff]:
        for id_ in ids:
            change, replay = self._examined(id_)
            if replay is None:
                yield Diff(change, change.summary)
                continue
            if is_shown:
                remember(self._host, decide.GROUP, shown={id_: replay.digest})
            tidying = replay.tidying
            copies = (f"{name} comes along unchanged." for name in tidying.copies)
            yield Diff(
                change,
                change.summary,
                replay.diff(self._look.library.secrets),
                replay.digest,
                can_approve=True,
                can_reword=tidying.kind == "merge",
                notes=(*tidying.notes, *copies),
            )

    def approve(
        self, ids: Sequence[str], expect: str | None = None, text: str | None = None
    ) -> Decided:
        edited = None if text is None else self._edited(ids, text)
        done = decide.approve(self._host, ids[0], expect, edited)
        cautions = (
            f"Your text: {caution.message}" for caution in (edited.cautions if edited else ())
        )
        return replace(done, warnings=(*cautions, *done.warnings))

    def approve_as_shown(
        self,
        id_: str,
        digest: str | None,
        text: str | None = None,
        *,
        park: bool = False,
        replacing: str | None = None,
    ) -> Decided:
        return self.approve(self.require(id_), digest, text)

    def reject(self, ids: Sequence[str], reason: str | None, expect: str | None = None) -> Decided:
        return decide.reject(self._host, ids[0], reason)

    def reject_inapplicable(self) -> Decided:
        dead = [change.id for change in self.changes() if change.is_inapplicable]
        done = [decide.reject(self._host, id_, "it no longer applies") for id_ in dead]
        events = tuple(event for one in done for event in one.events)
        return Decided(events, tuple(dead), (), tuple(w for one in done for w in one.warnings))

    def id_in(self, event: Event) -> str | None:
        return event.pending

    def require(self, id_: str) -> list[str]:
        if id_ not in self.ids():
            raise gone(id_)
        return [id_]

    def text_to_edit(self, ids: Sequence[str]) -> str:
        return self._merge(ids).files[SKILL_FILE]

    def preview(self, ids: Sequence[str], text: str) -> tuple[str, list[Caution]]:
        replay = Replay(self._look, Draft(self._host), self._edited(ids, text))
        piece, secrets = replay.written[0], self._look.library.secrets
        return text_diff(piece.before, piece.after, piece.name, secrets), self._cautions(replay)

    @cached_property
    def _look(self) -> Look:
        return Look(Library(self._host))

    @cached_property
    def _drifted(self) -> set[str]:
        return drifted_texts(self._host)

    def _examined(self, id_: str) -> tuple[Change, Replay | None]:
        try:
            tidying = read_tidying(self._host, id_)
        except MemtendError as error:
            advice = Caution("unreadable", " ".join([*error.suggestions, "Or reject it."]))
            return self._change(id_, error.message, "Unreadable", warnings=(advice,)), None
        origin = None if tidying.origin == FOREGROUND else tidying.origin
        change = self._change(
            id_, tidying.summary, _TARGET, since=tidying.created_at, origin=origin
        )
        try:
            if problem := self._look.why_stale(tidying):
                stale = Caution(INAPPLICABLE, f"It no longer applies. {problem}")
                return replace(change, warnings=(stale,)), None
            replay = Replay(self._look, Draft(self._host), tidying)
            return replace(change, warnings=tuple(self._cautions(replay))), replay
        except (MemtendError, OSError) as error:
            return replace(change, warnings=(Caution("unchecked", explained(error).message),)), None

    def _cautions(self, replay: Replay) -> list[Caution]:
        cautions = replay.cautions
        folders = tuple(f"{folder}/" for folder in replay.tidying.bases)
        if folders and any(path.startswith(folders) for path in self._drifted):
            cautions.append(
                Caution("drifted", "It builds on an outside change that you have not accepted.")
            )
        return cautions

    def _merge(self, ids: Sequence[str]) -> Tidying:
        tidying = read_tidying(self._host, ids[0])
        if len(ids) > 1 or tidying.kind != "merge":
            problem = "Of the changes that tidy skills, only a merge can be edited, one at a time."
            raise MemtendError("ERR_INVALID_WRITE", problem, "Approve it, then edit the skill.")
        return Replay(self._look, Draft(self._host), tidying).tidying

    def _edited(self, ids: Sequence[str], text: str) -> Tidying:
        """Account for the members again, in the owner's text."""
        from memtend.skills.tidy.members import Members
        from memtend.skills.tidy.merge import OWNER, Written, checked_merge

        heir, *absorbed = self._merge(ids).skills
        members = Members(self._look.library, absorbed, heir)
        merge = checked_merge(members, Written(text, by=OWNER), FOREGROUND)
        return replace(merge.tidying, id=ids[0])


def _in_brief(cautions: Iterable[Caution]) -> Iterator[Caution]:
    for kind, run in groupby(cautions, key=lambda caution: caution.kind):
        first, *others = (" ".join(caution.message.split()) for caution in run)
        text = first if len(first) <= _LISTED_CHARS else f"{first[:_LISTED_CHARS]}…"
        yield Caution(kind, f"{text} (and {len(others)} more)" if others else text)
