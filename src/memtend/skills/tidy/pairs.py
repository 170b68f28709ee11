"""Ask a model which pairs of skills do one job, and group those that do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import combinations, islice, product
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.hosts.library import Entry
from memtend.hosts.skills.recipe import split_skill
from memtend.models.chat import BadAnswerError, Model, Reply, decode_answer
from memtend.skills.library import Library
from memtend.text.secrets.find import redact

Pair = tuple[Entry, Entry]

_CHARS_OF_A_SKILL = 3000
_CHARS_OF_A_DESCRIPTION = 200
_SKILLS_A_CALL = 20


class _Verdict(msgspec.Struct):
    a: str
    b: str
    same_job: bool


class _Answer(msgspec.Struct):
    pairs: list[_Verdict]


class _Groups(msgspec.Struct):
    groups: list[list[str]]


class _Remembered(Record, frozen=True):
    same_job: dict[str, bool]
    """By a hash of the model's name and the two texts."""
    likely: dict[str, list[list[str]]]
    """The groups that it last named, by a hash of its name and the list that it read."""


class PairJudge:
    """A model's verdicts. Each is remembered until either skill changes, so is paid for once."""

    def __init__(self, library: Library, model: Model, model_name: str) -> None:
        self._library, self._model, self._name = library, model, model_name
        self._path = library.host.cache / "skill_pairs.json"
        self._kept = _Remembered({}, {})
        with suppress(MemtendError):
            self._kept = load_record(self._path, _Remembered) or self._kept

    def likely_pairs(self, entries: Sequence[Entry]) -> list[Pair]:
        """Ask which skills sound alike. The shortlist misses those that share few words."""
        if not 2 < len(entries) <= limits.SKILLS_LISTED_TO_MODEL:
            return []
        skills = {entry.name: entry.description[:_CHARS_OF_A_DESCRIPTION] for entry in entries}
        if (key := digest(repr((self._name, skills)))[:20]) not in self._kept.likely:
            listed = [{"name": name, "description": text} for name, text in skills.items()]
            answer = decode_answer(self._reply("likely.md", {"skills": listed}), _Groups)
            groups = [sorted(skills.keys() & set(group)) for group in answer.groups]
            self._save(_Remembered(self._kept.same_job, {key: groups}))
        by_name = {entry.name: entry for entry in entries}
        small = (group for group in self._kept.likely[key] if len(group) <= limits.MERGED_SKILLS)
        return [(by_name[a], by_name[b]) for group in small for a, b in combinations(group, 2)]

    def verdict(self, pair: Pair) -> bool | None:
        return self._kept.same_job.get(self._key(pair))

    def judge(self, pairs: Sequence[Pair]) -> None:
        """Ask about those that have no verdict. Raises if the model fails."""
        unjudged = list({self._key(p): p for p in pairs if self.verdict(p) is None}.values())
        for batch in islice(_batches(unjudged), limits.TIDY_CALLS):
            self.remember(self._ask(batch))

    def remember(self, verdicts: Mapping[Pair, bool]) -> None:
        new = {self._key(pair): is_same for pair, is_same in verdicts.items()}
        self._save(_Remembered(self._kept.same_job | new, self._kept.likely))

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
        answer = decode_answer(self._reply("pairs.md", question), _Answer)
        asked = {frozenset(entry.name for entry in pair): pair for pair in pairs}
        said = {frozenset((one.a, one.b)): one.same_job for one in answer.pairs}
        if said.keys().isdisjoint(asked):
            raise BadAnswerError("it judged none of the pairs")
        return {pair: said[names] for names, pair in asked.items() if names in said}

    def _reply(self, instructions: str, question: object) -> Reply:
        prompt = msgspec.json.format(msgspec.json.encode(question), indent=1).decode()
        return self._model(Path(__file__).with_name(instructions).read_text("utf-8"), [prompt], [])

    def _save(self, kept: _Remembered) -> None:
        self._kept = kept
        with suppress(OSError):  # a cache that cannot be saved only costs another call
            save_record(self._path, kept)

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
