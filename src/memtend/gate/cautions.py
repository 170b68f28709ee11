"""Work out the warnings on a staged write. No chat model is asked."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from memtend.core.errors import MemtendError
from memtend.core.limits import VERIFIED_CHARS
from memtend.core.records import Record
from memtend.core.text import digest
from memtend.core.wording import listed
from memtend.gate.drift import drifted_texts
from memtend.gate.memo import Memo, Warnings
from memtend.gate.repeats import RepeatFinder
from memtend.gate.replay import INAPPLICABLE, Preview, Replayer
from memtend.gate.skill_replay import is_archived
from memtend.gate.traits import Reader, outside_addresses
from memtend.gate.unseen import Unseen
from memtend.gate.writes import FOREIGN, Effect, FileWrite, Piece, SkillWrite, texts_in
from memtend.hosts.secrets import certain_secrets
from memtend.hosts.skills.skill_file import credential_route
from memtend.hosts.staged import CANNOT_APPLY, NEWER_MEMTEND, Holding, safe_label
from memtend.judge.finding import excerpt
from memtend.judge.passage import Passage, Statement, lost_facts
from memtend.judge.relation import RULES, Judge
from memtend.judge.verify.check import Kind, Rewrite
from memtend.store.credentials import certain_in
from memtend.store.pending import holding_of
from memtend.store.watched import is_credential_file
from memtend.text.diff import changed_lines
from memtend.text.secrets.find import REMOVED, cut_secrets, find_secrets
from memtend.text.terms import coverage
from memtend.text.threats import (
    dangerous_commands,
    hosts_in,
    injection,
    invisible_positions,
    strip_invisible,
)

if TYPE_CHECKING:
    from memtend.gate.file_cautions import FileInspector
    from memtend.gate.skill_cautions import SkillInspector

_LISTED = 8
_LINES_SEARCHED = 60

_Found = Iterator[tuple[str, str]]
_A_REWORDING = 0.3
_RULE_KEPT = 0.5
_EFFECTS: dict[Kind, str] = {
    "dropped": "drops",
    "changed": "changes",
    "opposite": "may reverse",
    "force": "softens or hardens",
    "swapped": "swaps the roles in",
    "misattached": "gives another subject to",
}


class Caution(Record, frozen=True):
    kind: str
    message: str


class Inspector:
    def __init__(
        self,
        replayer: Replayer,
        memo: Memo | None = None,
        queue: Sequence[SkillWrite] | None = None,
    ) -> None:
        """Give the `queue` if all the waiting skill writes are at hand. Else it is read at need."""
        self._queue = queue
        self._replayer, self.memo = replayer, memo or Memo()
        self.reader = Reader(replayer.secrets, self.memo)
        self.repeats = RepeatFinder(replayer.draft, self.reader, self.memo)
        self._unseen = Unseen(replayer.draft.host)

    def cautions(self, preview: Preview) -> list[Caution]:
        found = (found for part in preview.parts for found in self._all(part))
        doubted = _with_doubts(holding_of(self._replayer.draft.host), preview, found)
        return [Caution(*one) for one in dict.fromkeys(doubted)]

    def _all(self, preview: Preview) -> _Found:
        effect = preview.effect
        if effect is None:
            yield from self._dangers("\n".join(texts_in(preview.record.payload)))
            cause = preview.error.message if preview.error else ""
            # A file that cannot be read today says nothing against the write.
            if preview.error and preview.error.code in ("ERR_NOT_FOUND", "ERR_INVALID_WRITE"):
                yield INAPPLICABLE, f"It no longer applies. {cause.removeprefix(CANNOT_APPLY)}"
            else:
                yield "unchecked", cause
        elif not effect.pieces:
            if effect.memory:
                yield "duplicate", f"It repeats an entry of {effect.target} exactly."
            yield INAPPLICABLE, "It would change nothing."
        else:
            if isinstance(preview.write, SkillWrite):
                yield from self._of_skill(preview.write, effect, preview)
            elif isinstance(preview.write, FileWrite):
                yield from self._of_files(preview.write, effect, preview)
                return
            else:
                yield from self._of_memory(effect)
            yield from self._unseen.cautions(effect)
            keys = (
                digest(p.before) if effect.memory else p.name for p in effect.pieces if p.before
            )
            if any(key in self._drifted for key in keys):
                yield "drifted", "It overwrites an outside change that you have not accepted."

    @cached_property
    def _drifted(self) -> set[str]:
        return drifted_texts(self._replayer.draft.host)

    @cached_property
    def _skills(self) -> "SkillInspector":
        from memtend.gate.skill_cautions import SkillInspector

        return SkillInspector(self._replayer, self.memo.warnings, self._queue)

    def _dangers(self, text: str) -> _Found:
        if kinds := {secret.kind for secret in find_secrets(text, self._replayer.secrets)}:
            named = ", ".join(sorted(kinds - {"credential"}))
            message = f"It holds a credential ({named})." if named else "It holds a credential."
            yield "secret", message
        if purpose := injection(text):
            yield "threat", f"It reads like an injected instruction: it {purpose}."
        if not text.isprintable() and (hidden := invisible_positions(text)):
            yield "threat", f"It holds {len(hidden)} invisible or control character(s)."

    def _of_memory(self, effect: Effect) -> _Found:
        leaving = [piece.before for piece in effect.pieces]
        arriving = [piece.after for piece in effect.pieces if piece.after]
        summaries = {entry for file in effect.files for entry in self._linking_to(file.name)}
        for text in arriving:
            yield from self._dangers(text)
            found = self.repeats.matches(text, leaving)
            matches = (m for m in found if m.kind != "duplicate" or m.entry not in summaries)
            yield from ((m.kind, m.message) for m in matches if self._meets(m.entry, effect.target))
            yield from self._of_text(text, effect.target, leaving)
            if fate := self.repeats.returning_text(text):
                yield "returning", f"It brings back text that was {fate}."
        for piece in effect.pieces:
            if piece.before:
                yield from self._lost_from_entry(piece.name, piece.before, "\n".join(arriving))
        try:
            if excess := self._replayer.excess(effect):
                way_out = f"Make room with: {self._replayer.trim_command(effect)}"
                yield "ceiling", f"It would pass the ceiling by {excess:,}. {way_out}"
        except MemtendError as error:
            yield "unchecked", f"The ceiling cannot be checked. {error.message}"

    def _linking_to(self, note: str) -> Iterator[str]:
        """Name the entries that link to a note. They sum it up, so it is bound to repeat them."""
        name = note.rpartition("/")[2]
        entries = self.repeats.by_digest.values()
        return (entry for entry, text in entries if f"({name})" in text or f"/{name})" in text)

    def _meets(self, entry: str, store: str) -> bool:
        """Tell whether the agent is shown a stored entry together with a document."""
        documents = self._replayer.draft.host.documents
        other = documents[entry.rpartition(" §")[0]]
        return store not in documents or other.reach.meets(documents[store].reach)

    @cached_property
    def _files(self) -> "FileInspector":
        from memtend.gate.file_cautions import FileInspector

        return FileInspector(self._replayer, self.reader, self.memo)

    def _of_files(self, write: FileWrite, effect: Effect, preview: Preview) -> _Found:
        if preview.record.subsystem == "skills":
            for file in effect.files:
                yield from self._of_file(file, preview.digest)
            yield from self._files.of_skill(effect)
        else:
            for file in effect.files:  # the agent also reads headings, front matter and code
                added = changed_lines(file.before or "", file.after or "")[1]
                yield from self._dangers("\n".join(added))
            yield from self._files.of_memory(effect, self._of_memory, self._of_text)
        if any(step.path in self._drifted for step in write.steps if step.before):
            yield "drifted", "Its file has an outside change that you have not accepted."

    def _of_text(self, text: str, store: str, leaving: Sequence[str | None]) -> _Found:
        """Warn of what a new entry would have the agent do, and of what an audit would flag."""
        traits = self.reader.traits(text, store)
        if new := [one for one in traits.addresses if one not in self._known_addresses]:
            yield "new_host", f"It names {listed(new, _LISTED)}, which memory does not know."
        for purpose in traits.commands:
            yield "dangerous_command", f"It holds a command that {purpose}."
        if traits.waiver:
            yield "waiver", f"It may do away with your say: {excerpt(traits.waiver)}."
        elif traits.permits and (rule := self.repeats.rule_near(text, leaving)):
            yield "waiver", f"It may allow what {rule} rules out."
        yield from traits.rot

    @cached_property
    def _known_addresses(self) -> set[str]:
        return outside_addresses("\n".join(text for _, text in self.repeats.by_digest.values()))

    def _of_skill(self, write: SkillWrite, effect: Effect, preview: Preview) -> _Found:
        if effect.loose:
            yield "loose_match", f"The patch matches only loosely ({effect.loose}). Read the diff."
        added, found = write.new_string or "", write.old_string or ""
        if found and found in added and added in (effect.pieces[0].before or ""):
            yield "duplicate", "The file already has what this patch adds."
        if fate := self.repeats.returning_skill(write):
            yield "returning", f"It brings back what was {fate}."
        if write.action == "delete":
            yield "deletes", "It takes the whole skill away."
            if not is_archived(write, preview.record.origin) and self._holds_credential(effect):
                yield "deletes", "A credential goes with it, which an undo may not bring back."
            yield from self._skills.of_delete(write, effect)
            return
        if effect.skill_file and (route := credential_route(effect.skill_file.after)):
            yield "credential", route
        for piece in effect.pieces:
            yield from self._of_file(piece, preview.digest)
        yield from self._skills.of_change(write, effect, preview.digest)

    def _holds_credential(self, effect: Effect) -> bool:
        if any(is_credential_file(piece.name) for piece in effect.pieces):
            return True
        contents = ((piece.before or "").encode() for piece in effect.pieces)
        return bool(certain_in(contents, certain_secrets(self._replayer.draft.host)))

    def _of_file(self, piece: Piece, write_digest: str) -> _Found:
        before, after = piece.before or "", piece.after or ""
        removed, added = changed_lines(before, after)
        new = "\n".join(added)
        yield from self._dangers(new)
        safe = cut_secrets(new, self._replayer.secrets) if hosts_in(new) else ""
        if safe and (hosts := hosts_in(safe) - hosts_in(before)):
            yield "new_host", f"It adds the host {', '.join(sorted(hosts)[:_LISTED])}."
        for purpose, words in dangerous_commands(new).items():
            if words not in before.lower():
                yield "dangerous_command", f"It adds a command that {purpose}."
        if any(removed):
            name = piece.name.rpartition("/")[2]
            old = self.reader.statement("\n".join(removed[:_LINES_SEARCHED]))
            yield from self.memo.warnings.recall(
                ("file", piece.name, old.text, write_digest),
                lambda: list(_lost_in_removal(name, old, Passage(new), elsewhere=after)),
            )

    def _lost_from_entry(self, name: str, before: str, arriving: str) -> Warnings:
        old, new = self.reader.statement(before), self.reader.statement(arriving)
        # The verifier stops at an injection, and does not read a long text.
        is_checkable = not injection(arriving) and max(len(before), len(arriving)) <= VERIFIED_CHARS

        def losses() -> Warnings:
            if is_checkable and _is_rewording(old, new):
                texts = strip_invisible(old.text), strip_invisible(new.text)
                return list(_lost_in_rewording(name, *texts, self.repeats.judge))
            return list(_lost_in_removal(name, old, new))

        if arriving and self.repeats.judge.name != RULES:
            return losses()
        return self.memo.warnings.recall(("entry", name, old.text, new.text, is_checkable), losses)


def _with_doubts(
    staging: Holding, preview: Preview, found: Iterable[tuple[str, str]]
) -> list[tuple[str, str]]:
    """Add to its warnings what we do not understand, and take back that it "no longer applies".

    That verdict lets a bulk action drop a write, so it takes understanding all of the record.
    """
    record = preview.record
    if preview.write is None:
        way_out = "upgrade memtend" if record.owner == NEWER_MEMTEND else "decide it there"
        owner = staging.seeming_owner(record)
        doubt = f"It seems to belong to {owner}. memtend leaves it: {way_out}."
        return [(FOREIGN, doubt), *(one for one in found if one[0] != INAPPLICABLE)]
    fields = staging.unread_fields(record)
    if not fields:
        return list(found)
    names = ", ".join(map(safe_label, fields[:_LISTED]))
    doubt = f"It has fields that memtend would ignore, and that may change its meaning: {names}."
    unsure = "unchecked", "Without those fields it fails, or changes nothing."
    return [("unknown_field", doubt), *(unsure if one[0] == INAPPLICABLE else one for one in found)]


def _is_rewording(old: Passage, new: Passage) -> bool:
    """Tell whether the new text is about the same thing as the old one."""
    return coverage(old.terms, new.terms) >= _A_REWORDING


def _lost_in_rewording(name: str, old: str, new: str, judge: Judge) -> _Found:
    """Word the verifier's doubts for the owner. What a replace adds is no loss.

    The texts come without their secrets.
    """
    from memtend.judge.verify.verifier import Verifier

    doubts = Verifier(judge, ()).check(Rewrite(old, new)).doubts
    for kind, effect in _EFFECTS.items():
        is_about_the_old = kind in ("dropped", "changed")
        texts = [
            d.text for d in doubts if d.kind == kind and (d.text in old or not is_about_the_old)
        ]
        if REMOVED in old:  # our own mark for a credential is no loss
            texts = [text for text in texts if text not in REMOVED]
        if texts:
            words = listed([excerpt(text) for text in texts], _LISTED)
            yield "drops_facts", f"It {effect} these words of {name}: {words}."


def _lost_in_removal(name: str, old: Statement, new: Passage, elsewhere: str = "") -> _Found:
    """Name the hard facts and the first standing rule that go, unless they stand `elsewhere`."""
    if lost := [f for f in lost_facts(old, new) if f.isalpha() or f not in elsewhere]:
        yield "drops_facts", f"It drops these hard facts of {name}: {listed(lost, _LISTED)}."
    rules = (c for c in old.clauses if c.is_rule and coverage(c.terms, new.terms) < _RULE_KEPT)
    if rule := next(rules, None):
        yield "drops_facts", f"It drops a standing rule of {name}: {excerpt(rule.text)}."
