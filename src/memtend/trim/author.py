"""Have a model write the trim: it answers, code and a second opinion check, and it mends once."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.agent_model import open_text_model
from memtend.hosts.host import Host
from memtend.hosts.secrets import redactor_of
from memtend.judge.verify.verifier import Verifier
from memtend.models import recording
from memtend.models.chat import Model, Reply, Tool, Turn
from memtend.trim import briefing, items
from memtend.trim.advice import Refused, read_advice
from memtend.trim.entry import Entry
from memtend.trim.proposal import Usage
from memtend.trim.survivors import ARCHIVE
from memtend.trim.verdicts import Worksheet
from memtend.trim.vetting import Edit, Vetter, adopt

_NAMES_LISTED = 8


class Author:
    def __init__(
        self, spec: str, host: Host, progress: Callable[[str], None], record: Path | None
    ) -> None:
        """Open the model. `record` is a folder for every prompt and reply."""
        redact = redactor_of(host).prompt
        if spec.startswith(recording.REPLAY):
            self._model = recording.replaying(Path(spec.removeprefix(recording.REPLAY)), redact)
        else:
            self._model = open_text_model(spec, _fake, lambda: host)
        if record:
            self._model = recording.recording(self._model, record, redact)
        self._can_review = spec != "fake"
        self._progress = progress
        self._warnings: list[str] = []
        self.usage = Usage()

    def revise(self, sheet: Worksheet) -> tuple[Edit, list[str]]:
        """Give a verdict for every entry, the model's or else the rules', and the warnings."""
        reviewer = self._metered if self._can_review else None
        verifier = Verifier(sheet.judge, sheet.snapshot.secrets, reviewer)
        parts, passages = (
            briefing.parts(sheet)[: limits.TRIM_PARTS],
            briefing.Passages(sheet.snapshot),
        )
        self._warn_of_unsent(sheet, parts)
        verdicts = dict(sheet.verdicts)
        for number, part in enumerate(parts, 1):
            if len(parts) > 1:
                self._progress(f"Part {number} of {len(parts)}.")
            vetter = Vetter(sheet, verifier, "model", passages.bearing_on(part))
            exchange = _Exchange(self._metered, vetter, part, self._progress)
            try:
                exchange.run()
            except MemtendError as error:
                self._warnings.append(f"{error.message} The rules decide the rest.")
                break
            finally:
                verdicts, clashes = adopt(verdicts, exchange.edits)
            self._warnings += exchange.warnings(clashes)
        warnings = dict.fromkeys([*self._warnings, *verifier.warnings])
        return verdicts, [sheet.snapshot.redact(warning) for warning in warnings]

    def _metered(self, instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
        calls, read, written = msgspec.structs.astuple(self.usage)
        self.usage = Usage(calls + 1, read, written)  # a call that fails counts too
        reply = self._model(instructions, turns, tools)
        self.usage = Usage(calls + 1, read + reply.input_tokens, written + reply.output_tokens)
        return reply

    def _warn_of_unsent(self, sheet: Worksheet, parts: Sequence[Sequence[Entry]]) -> None:
        sent = {entry for part in parts for entry in part}
        if unsent := [e.name for e in briefing.asked(sheet, list(sheet.cases)) if e not in sent]:
            self._warnings.append(
                f"{_listed(unsent)}: the rules decide, as a model is sent at most "
                f"{limits.TRIM_PARTS} parts of {limits.TRIM_PART_CHARS:,} characters."
            )


class _Exchange:
    """The conversation about one part: at most two answers, and a check of each."""

    def __init__(
        self, model: Model, vetter: Vetter, part: Sequence[Entry], progress: Callable[[str], None]
    ) -> None:
        self._model, self._vetter, self._part, self._progress = model, vetter, part, progress
        self._sheet = vetter.sheet
        self._asked = briefing.asked(self._sheet, part)
        self._turns: list[Turn] = []
        self._refused: list[Refused] = []
        self.edits: list[Edit] = []
        """The best so far. They stand if a later call fails."""

    def run(self) -> None:
        self._progress(f"Asking the model about {len(self._asked)} of the entries…")
        self.edits = self._ask(briefing.question(self._sheet, self._part, self._vetter.passages))
        if complaints := list(self._complaints()):
            self._progress(f"Sending back what needs mending ({len(complaints)})…")
            for mended in self._ask(briefing.mend_request(complaints)):
                self._take_if_better(mended)

    def warnings(self, clashes: Sequence[Refused]) -> Iterator[str]:
        """Say which entries are left to the rules, and why."""
        unanswered = dict.fromkeys(self._unanswered())
        reasons = {n: r.reason for r in self._refused for n in r.entries if n in unanswered}
        reasons |= {name: clash.reason for clash in clashes for name in clash.entries}
        for reason in dict.fromkeys(reasons.values()):
            names = _listed([name for name in reasons if reasons[name] == reason])
            yield f"{names}: the rules decide, as the model's answer was refused: {reason[:200]}."
        if silent := [name for name in unanswered if name not in reasons]:
            yield f"{_listed(silent)}: the rules decide, as the model gave no readable verdict."

    def _ask(self, request: str) -> list[Edit]:
        self._turns.append(request)
        reply = self._model(briefing.instructions(self._sheet), self._turns, [])
        # Tool calls are replayed as text: a server refuses a call that has no result.
        as_text = Reply("\n".join([reply.text, *(call.arguments for call in reply.calls)]))
        self._turns.append(as_text if reply.calls else reply)
        advice, malformed = read_advice(reply, self._sheet.snapshot.files)
        shown, asked = {e.name for e in self._part}, {e.name for e in self._asked}
        advice = [a for a in advice if shown >= set(a.entries) and asked & set(a.entries)]
        if advice:
            self._progress("Checking its answer…")
        edits, refused = self._vetter.vet(advice)
        self._refused += [r for r in (*malformed, *refused) if asked.intersection(r.entries)]
        return [self._or_the_rules(edit) for edit in edits]

    def _or_the_rules(self, edit: Edit) -> Edit:
        """Let a sure cut of the rules' stand where the model would save less."""
        entry, *others = edit
        by_rules = self._sheet.verdicts[entry]
        if not others and by_rules.verdict == "TRIM" and by_rules.after <= edit[entry].after:
            return {entry: by_rules}
        return edit

    def _complaints(self) -> Iterator[str]:
        verdicts, clashes = adopt(self._sheet.verdicts, self.edits)
        for refusal in (*self._refused, *clashes):
            yield f"{', '.join(refusal.entries)}: refused: {refusal.reason}."
        for edit in self.edits:
            if doubts := _doubts(edit):
                yield f"{', '.join(entry.name for entry in edit)}: {' '.join(doubts)}"
        refused = {name for refusal in self._refused for name in refusal.entries}
        if missing := [name for name in self._unanswered() if name not in refused]:
            yield f"{', '.join(missing)}: no readable verdict came. Give one, in valid JSON."
        else:
            yield from briefing.size_complaints(self._sheet, self._part, verdicts)

    def _unanswered(self) -> list[str]:
        answered = {entry for edit in self.edits for entry in edit}
        return [entry.name for entry in self._asked if entry not in answered]

    def _take_if_better(self, mended: Edit) -> None:
        rivals = [edit for edit in self.edits if edit.keys() & mended.keys()]
        if not rivals or _merit([mended]) >= _merit(rivals):
            self.edits = [*(edit for edit in self.edits if edit not in rivals), mended]


def _doubts(edit: Edit) -> list[str]:
    """Give what its author could mend: not a missing check, nor a removal of what it calls dead."""
    item = next(iter(edit.values()))
    if item.survivors == (ARCHIVE,) and item.verdict == "REMOVE":
        return []
    doubts = [d for d in item.check.doubts if d.kind != "unchecked"] if item.check else []
    return [*map(items.doubt_words, doubts), *item.cautions]


def _merit(edits: Sequence[Edit]) -> tuple[int, int, int]:
    """Rank by the saving that can be suggested, then by fewest doubts, then by any saving."""
    own = [item for edit in edits for item in edit.values()]
    return (
        sum(item.before - item.after for item in own if item.is_suggested),
        -sum(len(_doubts(edit)) for edit in edits),
        sum(item.before - item.after for item in own),
    )


def _listed(names: Sequence[str]) -> str:
    rest = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _fake(instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
    """Answer as the model `fake`: take "the" out of an entry if it can go, or else keep it."""
    verdicts = []
    for file in msgspec.json.decode(str(turns[0]))["files"].values():
        for entry in file["entries"]:
            text = entry["text"].replace(" the ", " ")
            if text == entry["text"] or set('`"') & set(text):
                verdict = {"verdict": "KEEP", "reason": "Nothing can go."}
            else:
                verdict = {"verdict": "TRIM", "reason": "Articles can go.", "text": text}
            verdicts.append({"entries": [entry["name"]], **verdict})
    return Reply(msgspec.json.encode({"verdicts": verdicts}).decode())
