"""Find, read, run, heal, check, tidy, age and write skills.

An `origin` says who is acting: AGENT, its BACKGROUND review, or the owner in the FOREGROUND.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from memtend.client import Area
from memtend.client import records as r
from memtend.hosts.staged import AGENT, BACKGROUND, FOREGROUND
from memtend.skills.tidy.answer import Answer as MergeAnswer
from memtend.skills.tidy.answer import Disputed, Dropped, Reworded

__all__ = ["AGENT", "BACKGROUND", "FOREGROUND", "Disputed", "Dropped", "MergeAnswer", "Reworded"]


class SkillsArea(Area):
    def listing(self, origin: str = FOREGROUND, *, everything: bool = False) -> r.Listing:
        """List the skills. With `everything`, also the archived, disabled and unapproved ones."""
        from memtend.skills.discover import skill_list_docs

        return skill_list_docs(self._host, origin, everything=everything)

    def search(
        self, query: str, origin: str = FOREGROUND, *, limit: int = 10, everything: bool = False
    ) -> r.Listing:
        from memtend.skills.discover import skill_search

        return skill_search(self._host, query, origin, limit=limit, everything=everything)

    def show(self, name: str) -> r.Listing:
        """Give one skill, and count no view."""
        from memtend.skills.discover import show_skill

        return show_skill(self._host, name)

    def load(self, name: str, origin: str, *, offset: int = 0, full: bool = False) -> r.Loaded:
        """Read a page of a skill, as the agent does."""
        from memtend.skills.discover import skill_load

        return skill_load(self._host, name, origin, offset=offset, full=full)

    def read_asset(self, name: str, path: str, origin: str = FOREGROUND) -> r.Asset:
        from memtend.skills.discover import skill_read_asset

        return skill_read_asset(self._host, name, path, origin)

    def offers(self) -> tuple[bool, Iterable[r.Offer]]:
        """Say whether the agent may use the library, and give the skills that it may run."""
        from memtend.skills.discover import offers
        from memtend.skills.library import Library
        from memtend.skills.settings import is_admitted

        library, is_read_only = Library(self._host), self._client.is_read_only
        allowed = (offer for offer in offers(library) if offer.only_gets or not is_read_only)
        return is_admitted(library.config, AGENT), allowed

    def run(self, name: str, arguments: Mapping[str, Any]) -> r.Ran:
        from memtend.skills.invoke import skill_run

        return skill_run(self._host, name, arguments, only_counts=self._client.is_read_only)

    def report(self, name: str, error: str | None = None) -> r.Reported:
        """Note how following a plain skill went: well, or with this error."""
        from memtend.skills.invoke import skill_report

        return skill_report(self._host, name, error)

    def heal(
        self,
        name: str | None,
        model: str | None = None,
        steps: int | None = None,
        force: bool = False,
    ) -> r.Healed:
        """Stage a patch for a skill that fails. With no name, for each whose last run failed."""
        from memtend.skills.heal.rounds import DEFAULT_STEPS, heal

        steps = DEFAULT_STEPS if steps is None else steps
        return heal(self._host, name, model, steps=steps, force=force)

    def try_write(
        self, id_: str, arguments: Mapping[str, Any] = {}, *, send_credentials: bool = False
    ) -> r.Tried:
        """Repeat the failed call on a waiting patch, or make one with these arguments."""
        from memtend.skills.trial import try_write

        return try_write(self._host, id_, arguments, send_credentials=send_credentials)

    def sweep(self, *, force: bool = False, dry_run: bool = False) -> r.Swept:
        """Age the agent's unused skills, and report on all."""
        from memtend.skills.sweep import sweep

        return sweep(self._host, self._client.now, force=force, dry_run=dry_run)

    def check(self, name: str | None = None, origin: str = FOREGROUND) -> r.CheckedSkills:
        """Find the faults of every skill or of one, and the pairs that may do one job."""
        from memtend.skills.check import check_skills
        from memtend.skills.settings import admit

        admit(self._host.settings(), origin)
        return check_skills(self._host, self._client.now, name)

    def uses(self, name: str) -> r.Uses:
        from memtend.skills.uses import uses_of

        return uses_of(self._host, name)

    def tidy(
        self, names: Sequence[str] = (), model: str | None = None, origin: str = FOREGROUND
    ) -> r.Tidied:
        """Propose repairs, merges, slimmings and retirements. The `model` "none" asks no model."""
        from memtend.skills.tidy.propose import tidy

        return tidy(self._host, self._client.now, origin, names, model)

    def merge(
        self,
        names: Sequence[str],
        into: str,
        origin: str = FOREGROUND,
        *,
        text: str | None = None,
        model: str | None = None,
    ) -> r.MergedSkills:
        """Propose a merge, with this text or else a model's. With no model, the rules join them."""
        from memtend.skills.tidy.propose import propose_merge

        answer = None if text is None else MergeAnswer(body=text)
        return propose_merge(self._host, names, into, origin, answer=answer, model=model)

    def merge_as_answered(
        self, names: Sequence[str], into: str, answer: MergeAnswer
    ) -> r.MergedSkills:
        """Propose the agent's own merge, with its account of what it did not copy."""
        from memtend.skills.tidy.propose import propose_merge

        return propose_merge(self._host, names, into, AGENT, answer=answer)

    def tidyings_named(self, words: Sequence[str]) -> list[str]:
        """Give the ids of the waiting tidyings that these words start, if all do."""
        from memtend.gate.queue import ids_named
        from memtend.skills.tidy.paths import waiting_ids

        waiting = set(waiting_ids(self._host))
        found = [ids_named(word, waiting) for word in words]
        return [ids[0] for ids in found] if all(len(ids) == 1 for ids in found) else []

    def set_ageing(self, name: str, *, ages: bool) -> r.Changed:
        """Hand a skill over to the sweep, or take it back."""
        from memtend.skills.lifecycle import set_ageing

        return set_ageing(self._host, name, ages=ages)

    def pin(self, name: str, *, is_pinned: bool = True) -> r.Changed:
        from memtend.skills.lifecycle import set_pinned

        return set_pinned(self._host, name, is_pinned=is_pinned)

    def restore(self, name: str) -> r.Changed:
        from memtend.skills.lifecycle import restore

        return restore(self._host, name)

    def create(self, name: str, text: str, origin: str, category: str | None = None) -> r.Submitted:
        """Send a new skill through the gate, which the writes below pass too."""
        from memtend.skills.authoring import skill_create

        return skill_create(self._client.open(may_be_empty=True), name, text, origin, category)

    def edit(self, name: str, text: str, origin: str) -> r.Submitted:
        from memtend.skills.authoring import skill_edit

        return skill_edit(self._host, name, text, origin)

    def patch(
        self, name: str, old: str, new: str, origin: str, path: str | None, everywhere: bool = False
    ) -> r.Submitted:
        """Replace a piece of SKILL.md, or of the skill's file at `path`."""
        from memtend.skills.authoring import skill_patch

        return skill_patch(self._host, name, old, new, origin, path=path, replace_all=everywhere)

    def write_file(self, name: str, path: str, text: str | None, origin: str) -> r.Submitted:
        """Write one of a skill's other files. With None, remove it."""
        from memtend.gate.writes import SkillWrite
        from memtend.skills.authoring import write_skill

        if text is None:
            return write_skill(self._host, SkillWrite("remove_file", name, file_path=path), origin)
        write = SkillWrite("write_file", name, file_path=path, file_content=text)
        return write_skill(self._host, write, origin)

    def delete(
        self, name: str, origin: str, *, hard: bool = False, heir: str | None = None
    ) -> r.Submitted:
        """Archive a skill, or if `hard` remove it. The `heir` is the skill that does its job."""
        from memtend.skills.authoring import skill_delete

        return skill_delete(self._host, name, origin, hard=hard, heir=heir)


def typed_arguments(pairs: Iterable[str], skill: str | None = None) -> dict[str, Any]:
    """Read arguments that a person typed as name=value. The skill's schema gives their types."""
    from memtend.skills.running.arguments import BadArgumentError, Typed

    arguments = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals or not name or name in arguments:
            problem = f"write each one once, as name=value, and not as {pair!r}"
            raise BadArgumentError(problem, skill=skill)
        arguments[name] = Typed(value)
    return arguments
