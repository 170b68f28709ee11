"""Find what a new version of a Markdown file no longer says, entry by entry.

An entry is not lost while each of its sentences stands somewhere in the file, however it is laid
out. So moving, rewrapping, nesting, joining or splitting it loses nothing.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from memtend.core.text import unix_lines
from memtend.hosts.markdown_file import Block, MarkdownFile

_LITERAL_KINDS = ("fence", "code", "table", "quote", "html")
_ALIKE = 0.5
"""The least share of words by which a new entry counts as the rewording of one that went."""
_MOST_PAIRS = 250_000

_COMMENT = re.compile(r"<!--(?:(?!<!--|-->).)*+-->", re.DOTALL)
_LINE_START = re.compile(r"(?m)^[ \t>]*+(?:(?:[-+*•]|\d{1,9}[.)]|#{1,6})[ \t]|(?=\|))")
_QUOTE_MARK = re.compile(r"(?m)^[ \t]*+>")
_SENTENCE_END = re.compile(r"[.!?;][*_`]*+(?=\s)|[。！？；]|\n[ \t]*+\n")
_WORD = re.compile(r"(?:(?<![^\s`])--?)?[^\W_\u3040-\u9fff]+|!=|\S")
_LINK = re.compile(r"\]\(\s*+(?:<([^<>\n]++)>|([^\s()]++))")

Words = tuple[str, ...]


class Loss(NamedTuple):
    place: int
    """Among the blocks of the earlier version."""
    block: Block
    successor: Block | None = None
    """What it was reworded or shortened to. None if it was dropped."""

    @property
    def text(self) -> str:
        return text_of(self.block)


def text_of(block: Block) -> str:
    """Give an entry's text, or that of a table, a quotation or code. Other blocks have none."""
    if block.kind in _LITERAL_KINDS and not is_comment(block):
        return unix_lines(block.source).strip()
    return block.entry


def is_comment(block: Block) -> bool:
    return block.kind == "html" and not _COMMENT.sub("", block.source).strip()


def words_of(text: str) -> Words:
    """Give what a text says, without case, emphasis, spacing, comments or punctuation."""
    plain = _QUOTE_MARK.sub("", _LINE_START.sub("", _COMMENT.sub("", text)))
    words = _WORD.findall(unicodedata.normalize("NFKC", plain).casefold())
    return tuple(word for word in words if len(word) > 1 or not _is_layout(word))


@cache
def _is_layout(character: str) -> bool:
    is_punctuation = unicodedata.category(character).startswith("P")
    return character in "`|" or (is_punctuation and character not in "/%@")


def sentences_of(text: str) -> set[Words]:
    """Cut a text at its sentences, bullets and rows, but not where a line merely wraps."""
    parted = _LINE_START.sub("\n\n", _COMMENT.sub("", text))
    return set(filter(None, map(words_of, _SENTENCE_END.split(parted))))


def links_in(text: str) -> set[str]:
    return {angled or bare for angled, bare in _LINK.findall(text)}


class Said:
    """All that a version of a file says."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.known: set[Words] = set()
        for block in blocks:
            if block.kind != "gap":
                text = text_of(block) or block.source
                self.known |= {words_of(text), *sentences_of(text)}

    def holds(self, text: str) -> bool:
        return words_of(text) in self.known or sentences_of(text) <= self.known


def find_losses(old: MarkdownFile, new: MarkdownFile) -> list[Loss]:
    """List what only the old version says, each text once and in its order."""
    texts = set(map(text_of, new.blocks))
    gone = {text_of(block): Loss(at, block) for at, block in reversed(list(enumerate(old.blocks)))}
    missing = [loss for text, loss in gone.items() if text and text not in texts]
    if not missing:
        return []
    said = Said(new.blocks)
    losses = sorted(loss for loss in missing if not said.holds(loss.text))
    staying = texts & gone.keys()
    went, came = _runs(old.blocks, staying), _runs(new.blocks, staying)
    lost, before = {loss.text for loss in losses}, Said(old.blocks)
    successors: dict[str, Block] = {}
    for neighbour, blocks in went.items():
        successors |= _paired(
            [block for block in blocks if text_of(block) in lost],
            came[neighbour],
            before,
        )
    return [loss._replace(successor=successors.get(loss.text)) for loss in losses]


def _runs(blocks: Iterable[Block], staying: set[str]) -> defaultdict[str, list[Block]]:
    """Group the entries that only one version has, by the last one above them that both have."""
    runs: defaultdict[str, list[Block]] = defaultdict(list)
    neighbour = ""
    for block in blocks:
        if (text := text_of(block)) and text in staying:
            neighbour = text
        elif text:
            runs[neighbour].append(block)
    return runs


def _paired(went: Sequence[Block], came: Sequence[Block], before: Said) -> dict[str, Block]:
    """Find each entry's rewording. One that stands for several entries is that of none."""
    if not came or len(went) * len(came) > _MOST_PAIRS:
        return {}
    candidates = [(block, set(words_of(text_of(block)))) for block in came]
    best = {text_of(block): found for block in went for found in _closest(block, candidates)}
    claims = Counter(best.values())
    return {
        text: block
        for text, block in best.items()
        if claims[block] == 1 and not _has_part_of_another(block, text, before)
    }


def _closest(block: Block, candidates: Sequence[tuple[Block, set[str]]]) -> Iterator[Block]:
    words = set(words_of(text_of(block)))

    def likeness(candidate: tuple[Block, set[str]]) -> float:
        other, its_words = candidate
        if other.kind != block.kind or not its_words:
            return 0
        shared = 2 * len(words & its_words) / (len(words) + len(its_words))
        return max(shared, _ALIKE) if its_words <= words else shared

    closest = max(candidates, key=likeness)
    links, its_links = links_in(block.source), links_in(closest[0].source)
    is_about_another_file = links and its_links and links.isdisjoint(its_links)
    if likeness(closest) >= _ALIKE and not is_about_another_file:
        yield closest[0]


def _has_part_of_another(successor: Block, text: str, before: Said) -> bool:
    """Tell whether putting the text in its place would take another old entry's sentence along."""
    foreign = sentences_of(text_of(successor)) - sentences_of(text)
    return any(before.holds(" ".join(sentence)) for sentence in foreign)
