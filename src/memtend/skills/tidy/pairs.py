"""Ask a model which of the shortlisted pairs do one job, and group those that do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, product
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.hosts.library import Entry
from memtend.hosts.skills.recipe import split_skill
from memtend.models.chat import BadAnswerError, Model, decode_answer
from memtend.skills.library import Library
from memtend.text.secrets.find import redact

Pair = tuple[Entry, Entry]

_CHARS_OF_A_SKILL = 3000
_SKILLS_A_CALL = 20


class _Verdict(msgspec.Struct):
    a: str
    b: str
    same_job: bool


class _Answer(msgspec.Struct):
    pairs: list[_Verdict]


class _Remembered(Record, frozen=True):
    same_job: dict[str, bool]
    """By a hash of the model's name and the two texts."""


class PairJudge:
    """A model's verdicts. Each is remembered until either skill changes, so is paid for once."""

    def __init__(self, library: Library, model: Model, model_name: str) -> None:
        self._library, self._model, self._name = library, model, model_name
        self._path = library.host.cache / "skill_pairs.json"
        self._known: dict[str, bool] = {}
        with suppress(MemtendError):
            self._known = (load_record(self._path, _Remembered) or _Remembered({})).same_job

    def verdict(self, pair: Pair) -> bool | None:
        return self._known.get(self._key(pair))

    def judge(self, pairs: Sequence[Pair]) -> None:
        """Ask about those that have no verdict. Raises if the model fails."""
        unjudged = [pair for pair in pairs if self.verdict(pair) is None]
        for batch in islice(_batches(unjudged), limits.TIDY_CALLS):
            self.remember(self._ask(batch))

    def remember(self, verdicts: Mapping[Pair, bool]) -> None:
        self._known |= {self._key(pair): is_same for pair, is_same in verdicts.items()}
        with suppress(OSError):  # a cache that cannot be saved only costs another call
            save_record(self._path, _Remembered(self._known))

    def groups(self, pairs: Sequence[Pair]) -> list[list[Entry]]:
        """Join the pairs that do one job, but never two skills that were judged to differ."""
        group_of: dict[Entry, tuple[Entry, ...]] = {}
        for pair in filter(self.verdict, pairs):
            ours, theirs = (group_of.get(entry, (entry,)) for entry in pair)
            joined = tuple(dict.fromkeys((*ours, *theirs)))
            is_barred = any(self.verdict(across) is False for across in product(ours, theirs))
            if not is_barred and len(joined) <= limits.MERGED_SKILLS:
                group_of |= dict.fromkeys(joined, joined)
        return [list(group) for group in dict.fromkeys(group_of.values())]

    def _ask(self, pairs: Sequence[Pair]) -> dict[Pair, bool]:
        entries = dict.fromkeys(entry for pair in pairs for entry in pair)
        question = {
            "skills": [self._shown(entry) for entry in entries],
            "pairs": [{"a": one.name, "b": other.name} for one, other in pairs],
        }
        instructions = Path(__file__).with_suffix(".md").read_text("utf-8")
        prompt = msgspec.json.format(msgspec.json.encode(question), indent=1).decode()
        answer = decode_answer(self._model(instructions, [prompt], []), _Answer)
        asked = {frozenset(entry.name for entry in pair): pair for pair in pairs}
        said = {frozenset((one.a, one.b)): one.same_job for one in answer.pairs}
        if said.keys().isdisjoint(asked):
            raise BadAnswerError("it judged none of the pairs")
        return {pair: said[names] for names, pair in asked.items() if names in said}

    def _shown(self, entry: Entry) -> dict[str, str]:
        body = redact(split_skill(entry.read()).body, self._library.secrets)
        text = body if len(body) <= _CHARS_OF_A_SKILL else f"{body[:_CHARS_OF_A_SKILL]}…"
        return {"name": entry.name, "description": entry.description, "text": text}

    def _key(self, pair: Pair) -> str:
        return digest(" ".join([self._name, *sorted(entry.digest for entry in pair)]))[:20]


def _batches(pairs: Sequence[Pair]) -> Iterator[list[Pair]]:
    """Fill each call with the best pairs left, and all others among the skills that it shows."""
    while pairs:
        shown: set[Entry] = set()
        for pair in pairs:
            if len(shown.union(pair)) <= _SKILLS_A_CALL:
                shown.update(pair)
        yield [pair for pair in pairs if shown.issuperset(pair)]
        pairs = [pair for pair in pairs if not shown.issuperset(pair)]
