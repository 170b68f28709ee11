"""Propose a trim of memory, answer it, and pin entries against it."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from memtend.client import Area
from memtend.client import records as r
from memtend.core.errors import MemtendError
from memtend.hosts.contents import file_name
from memtend.store import governor
from memtend.text.search.terms import UNSPACED
from memtend.trim.answers import (
    Answer,
    ChooseStore,
    Decision,
    check_meant,
    check_read,
    note_shown,
    parse_answer,
    parse_names,
)
from memtend.trim.choices import set_pins
from memtend.trim.entry import entry_name, unsafe_text
from memtend.trim.items import doubt_words
from memtend.trim.proposal import (
    LOW_CONFIDENCE,
    Item,
    Proposal,
    Total,
    Usage,
    Verdict,
    has_choices,
    load_proposal,
    open_items,
    open_proposal,
    units,
)
from memtend.trim.snapshot import read_entries

if TYPE_CHECKING:
    from memtend.review.model_trim import Trimmed
    from memtend.trim.submitted import Refusal, Submitted

__all__ = ["Answer", "Decision", "Item", "Proposal", "Total", "Usage", "Verdict", "governor"]
__all__ += ["LOW_CONFIDENCE", "UNSPACED", "doubt_words", "entry_name", "has_choices", "units"]
__all__ += ["answer_for", "file_name", "parse_answer", "parse_names"]

WhichDocument = Callable[[int, Sequence[str]], str]
"""Picks one of the documents that all have an entry with this number."""


class TrimsArea(Area):
    def propose(
        self,
        *,
        force: bool = False,
        target: float | None = None,
        model: str | None = None,
        record: Path | None = None,
        progress: Callable[[str], None] = lambda step: None,
    ) -> Proposal:
        """Make a proposal for the owner to read. `target` is a percentage of each ceiling."""
        from memtend.trim.propose import DEFAULT_TARGET, propose

        if record and model is None:
            raise MemtendError("ERR_INVALID_FLAG", "--record needs a model.", "Add --model.")
        proposal = propose(
            self._host,
            self._client.now,
            force=force,
            target=DEFAULT_TARGET if target is None else target,
            model=model,
            corpus=self._client.corpus.checkout(),
            progress=progress,
            record=record,
        )
        note_shown(self._host, proposal)
        return proposal

    def propose_unseen(
        self,
        model: str | None,
        *,
        force: bool = False,
        target: float | None = None,
        progress: Callable[[str], None] = lambda step: None,
    ) -> Trimmed:
        """Make a proposal that does not count as read. If the model fails to open, rules decide."""
        from memtend.review.model_trim import trim_with
        from memtend.trim.propose import DEFAULT_TARGET

        corpus = self._client.corpus.checkout()
        target = DEFAULT_TARGET if target is None else target
        return trim_with(
            model,
            self._host,
            self._client.now,
            corpus,
            force=force,
            target=target,
            progress=progress,
        )

    def propose_for_agent(
        self, own: Sequence[Submitted], *, force: bool, target: float
    ) -> tuple[Proposal, list[Refusal]]:
        """Make an unread proposal from the agent's verdicts, and list those that were refused."""
        from memtend.trim.submitted import propose_for_agent

        now, corpus = self._client.now, self._client.corpus.checkout()
        return propose_for_agent(self._host, now, own, force=force, target=target, corpus=corpus)

    def configured_model(self) -> str | None:
        """Give the model that the settings name for a trim."""
        return self._host.settings().model_for("trim")

    def show(self, proposal_id: str | None = None, *, is_shown: bool = True) -> Proposal:
        """Give a saved proposal, by default the latest. `is_shown`: the owner will read it."""
        proposal = load_proposal(self._host, proposal_id)
        if is_shown:
            note_shown(self._host, proposal)
        return proposal

    def waiting(self) -> tuple[Proposal | None, list[Item]]:
        """Give the latest proposal and its unanswered entries, if there are any."""
        return open_proposal(self._host)

    def open_items(self, proposal: Proposal) -> list[Item]:
        return open_items(self._host, proposal)

    def refusal_of(self, item: Item, text: str) -> str | None:
        """Say why this text may not take the entry's place, if it may not."""
        unsafe = unsafe_text(text, self._client.redactor().secrets)
        return unsafe or self._host.read(item.store).problem(item.index - 1, text)

    def answer(
        self,
        words: str,
        proposal_id: str | None = None,
        *,
        over_ceiling: str | None = None,
        which: WhichDocument | None = None,
    ) -> r.Outcome:
        """Apply an answer in words, such as "apply MEMORY §2, keep USER §1"."""
        proposal = load_proposal(self._host, proposal_id)
        names, documents = {item.name for item in proposal.entries}, self._host.documents
        answer = parse_answer(words, names, self._among(names, which), documents)
        if proposal_id is None:
            check_meant(self._host, proposal, answer)
        check_read(self._host, proposal, answer)
        return self.apply(proposal, answer, over_ceiling)

    def choose(
        self,
        proposal_id: str,
        choices: Sequence[r.Choice],
        rejects_the_rest: bool = False,
        over_ceiling: str | None = None,
    ) -> r.Outcome:
        """Apply an answer that is a choice for each entry. What is held is no error."""
        from memtend.review.trim_answer import answer_of

        proposal = load_proposal(self._host, proposal_id)
        answer = answer_of(proposal, choices, rejects_the_rest=rejects_the_rest)
        return self.apply(proposal, answer, over_ceiling, or_refuse=False)

    def preview(self, proposal_id: str, choices: Sequence[r.Choice]) -> r.Projected:
        """Give the sizes that these choices would lead to, and what rewrites lose."""
        from memtend.review.trim_answer import project

        return project(self._host, load_proposal(self._host, proposal_id), choices)

    def apply(
        self,
        proposal: Proposal,
        answer: Answer,
        over_ceiling: str | None = None,
        *,
        or_refuse: bool = True,
    ) -> r.Outcome:
        """Verify and apply an answer. `over_ceiling` approves the diff that a halt showed.

        With `or_refuse`, it is an error if all of it was held.
        """
        from memtend.trim.apply import apply_answer

        outcome = apply_answer(self._host, proposal, answer, over_ceiling)
        has_effect = outcome.applied or outcome.kept or outcome.rejected
        if has_effect or not (outcome.held and or_refuse):
            return outcome
        named = {decision.name for decision in answer.decisions}
        held = (f"{entry_name(h.store, h.index)} is held: {h.reason}." for h in outcome.held)
        whole_merges = [
            f'For the whole merge: memtend trim apply "{answer_for(unit)}"'
            for unit in units(self.open_items(proposal))
            if 0 < sum(item.name in named for item in unit) < len(unit)
        ]
        raise MemtendError(
            "ERR_HELD",
            "\n".join(["Nothing was changed.", *held]),
            *whole_merges,
            "For a proposal on the files as they are now, run: memtend trim --force",
            data=msgspec.to_builtins(outcome),
        )

    def pin(
        self, words: str, *, is_pinned: bool = True, which: WhichDocument | None = None
    ) -> list[r.Entry]:
        """Pin or unpin entries, such as "MEMORY §2 and §3", and give all that are pinned."""
        live = read_entries(self._host)
        names, documents = {entry.name for entry in live}, self._host.documents
        chosen = parse_names(words, names, self._among(names, which), documents) if words else []
        return set_pins(self._host, live, chosen, is_pinned)

    def _among(self, names: Collection[str], which: WhichDocument | None) -> ChooseStore | None:
        if which is None:
            return None
        return lambda n: which(n, [d for d in self._host.documents if entry_name(d, n) in names])


def answer_for(unit: Sequence[Item]) -> str:
    """Give the words that apply an entry, or all the members of a merge."""
    return f"apply {', '.join(item.name for item in unit)}"
