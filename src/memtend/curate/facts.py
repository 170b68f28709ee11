"""The hard facts of records, and whether others keep them."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from memtend.corpus import paths
from memtend.corpus.article import Article
from memtend.corpus.markup import read_markup
from memtend.corpus.memory import Memory
from memtend.judge import lexicon
from memtend.judge.compare import lost_facts
from memtend.judge.passage import Passage
from memtend.judge.secrets import cut_secrets

_NEARLY = 0.9


def passage_of(memory: Memory) -> Passage:
    """Without its credentials: they are no fact to keep, and a model never sees them."""
    return _passage(memory.html)


def facts_lost(memory: Memory, keepers: Iterable[Memory]) -> list[str]:
    passage = passage_of(memory)
    if not (passage.facts or passage.polarity):
        return []
    kept = "\n".join(f"{keeper.title}\n{passage_of(keeper).text}" for keeper in keepers)
    return lost_facts(passage, _joined(kept))


def facts_invented(memory: Memory, sources: Iterable[Memory]) -> list[str]:
    known = _joined("\n".join(f"{source.title}\n{passage_of(source).text}" for source in sources))
    passage = passage_of(memory)
    words = (
        passage.has(lexicon.POLARITY[name]) for name in sorted(passage.polarity - known.polarity)
    )
    return [*(fact.text for fact in passage.facts if not known.holds(fact)), *filter(None, words)]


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


@lru_cache(maxsize=2048)
def _passage(html: str) -> Passage:
    return Passage(cut_secrets(Article(read_markup(html)).prose()))


@lru_cache(maxsize=64)
def _joined(text: str) -> Passage:
    return Passage(text)
