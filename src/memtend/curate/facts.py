"""The hard facts of records, and whether others keep them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from memtend.corpus import paths
from memtend.corpus.article import Article
from memtend.corpus.markup import read_markup
from memtend.corpus.memory import Memory
from memtend.judge.clauses import Statement
from memtend.judge.passage import Passage, lost_facts
from memtend.text.facts import Fact
from memtend.text.secrets.find import cut_secrets, find_secrets

_NEARLY = 0.9


def passage_of(memory: Memory) -> Passage:
    """Without its credentials, which a model never sees."""
    return _read(memory.html, frozenset()).passage


def sentences_of(memory: Memory) -> Sequence[Passage]:
    return _read(memory.html, frozenset()).passage.clauses


def facts_lost(memory: Memory, keepers: Iterable[Memory], known: frozenset[str]) -> list[str]:
    """A secret counts as one fact, and is not named: not even its pieces."""
    own, keeping = _read(memory.html, known), list(keepers)
    kept, secrets = (
        _together(keeping),
        {s for keeper in keeping for s in _read(keeper.html, known).secrets},
    )
    titled = (fact.text for fact in title_facts(memory, known) if not kept.holds(fact))
    lost = (
        *lost_facts(own.passage, kept),
        *titled,
        *(["a credential"] if own.secrets - secrets else []),
    )
    return list(dict.fromkeys(lost))


def facts_invented(memory: Memory, sources: Iterable[Memory]) -> list[str]:
    known, passage = _together(sources), passage_of(memory)
    stated = (*passage.facts, *title_facts(memory, ()))
    facts = (fact.text for fact in stated if not known.holds(fact))
    words = (passage.polar_words(sense)[0] for sense in sorted(passage.polarity - known.polarity))
    return list(dict.fromkeys([*facts, *words]))


def title_facts(memory: Memory, known: Iterable[str]) -> list[Fact]:
    """Titles are capitalised and numbered at will, so their names and numbers do not count."""
    if memory.title.replace(" ", "").isalpha():
        return []
    facts = Passage(cut_secrets(memory.title, known)).facts
    return [f for f in facts if f.kind not in ("name", "number")]


def fullest(memories: Sequence[Memory]) -> Memory:
    """Of records that say the same, the one with most of their facts, and then most to say.

    Between near equals, a filed record beats one in the inbox.
    """
    passages = list(map(passage_of, memories))
    facts = {fact.key: fact for passage in passages for fact in passage.facts}.values()
    enough = _NEARLY * max(len(passage.terms) for passage in passages)

    def fullness(memory: Memory) -> tuple[int, ...]:
        passage, is_filed = passage_of(memory), not memory.path.startswith(paths.INBOX)
        held = sum(map(passage.holds, facts)) + len(passage.polarity)
        size = min(len(passage.terms), round(enough))
        return memory.is_protected, held, size, is_filed, len(passage.text)

    return max(memories, key=fullness)


class _Text(NamedTuple):
    passage: Statement
    secrets: set[str]


@lru_cache(maxsize=2048)
def _read(html: str, known: frozenset[str]) -> _Text:
    prose = Article(read_markup(html)).prose()
    secrets = {prose[start:end] for start, end, _ in find_secrets(prose, known)}
    return _Text(Statement(cut_secrets(prose, known) if secrets else prose), secrets)


def _together(memories: Iterable[Memory]) -> Passage:
    return _joined("\n".join(f"{memory.title}\n{passage_of(memory).text}" for memory in memories))


@lru_cache(maxsize=64)
def _joined(text: str) -> Passage:
    return Passage(text)
