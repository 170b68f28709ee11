"""Find what a new version of a Markdown file no longer says, entry by entry.

An entry is not lost while each of its sentences stands somewhere in the file, however it is laid
out. So moving, rewrapping, nesting, joining or splitting it loses nothing.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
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

    @property
    def dropped(self) -> str:
        """The text that has nothing in its place: all, some sentences, or none if reworded."""
        if self.successor is None:
            return self.text
        old, new = _sentences(self.text), sentences_of(text_of(self.successor))
        added = sentences_of("".join(self.new_lines))
        is_only_shortened = new & old.keys() and new <= old.keys() | added
        lost = (sentence for words, sentence in old.items() if words not in new)
        return "\n".join(lost) if is_only_shortened else ""

    @property
    def new_lines(self) -> list[str]:
        """The inner bullets or rows that its successor has gained. They stay when it returns."""
        if self.successor is None:
            return []
        old, new = (_inner_lines(block) for block in (self.block, self.successor))
        gone = [set(words) for words in old if words not in new]
        if len(gone) * len(new) > _MOST_PAIRS:
            gone = []  # too many to tell which were reworded, so all stay
        return [
            line
            for words, line in new.items()
            if words not in old and all(_likeness(was, set(words)) < _ALIKE for was in gone)
        ]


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
    return set(_sentences(text))


def _sentences(text: str) -> dict[Words, str]:
    parted = _LINE_START.sub("\0", _COMMENT.sub("", text))
    pieces = _SENTENCE_END.sub("\\g<0>\0", parted).split("\0")
    return {words: piece.strip() for piece in pieces if (words := words_of(piece))}


def _inner_lines(block: Block) -> dict[Words, str]:
    """Give the bullets within a bullet, or a table's rows, as they are stored."""
    if block.kind not in ("item", "table"):
        return {}
    starts = [found.start() for found in _LINE_START.finditer(block.own)]
    parts = (block.own[start:end] for start, end in pairwise([*starts[1:], len(block.own)]))
    return {words_of(part): part for part in parts}


def _likeness(old: set[str], new: set[str]) -> float:
    shared = 2 * len(old & new) / (len(old) + len(new) or 1)
    return max(shared, _ALIKE) if new and new <= old else shared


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
    candidates = list(map(_Wording.of, came))
    best = {text_of(block): found for block in went for found in _closest(block, candidates)}
    claims = Counter(best.values())
    return {
        text: block
        for text, block in best.items()
        if claims[block] == 1 and not _has_part_of_another(block, text, before)
    }


class _Wording(NamedTuple):
    block: Block
    words: set[str]
    opening: Words

    @classmethod
    def of(cls, block: Block) -> "_Wording":
        text = text_of(block)
        return cls(block, set(words_of(text)), next(iter(_sentences(text)), ()))

    def likeness(self, new: "_Wording") -> float:
        if new.block.kind != self.block.kind:
            return 0
        return max(_likeness(self.words, new.words), _ALIKE if new.opening == self.opening else 0)


def _closest(block: Block, candidates: Sequence[_Wording]) -> Iterator[Block]:
    own = _Wording.of(block)
    closest = max(candidates, key=own.likeness)
    links, its_links = links_in(block.source), links_in(closest.block.source)
    is_about_another_file = links and its_links and links.isdisjoint(its_links)
    if own.likeness(closest) >= _ALIKE and not is_about_another_file:
        yield closest.block


def _has_part_of_another(successor: Block, text: str, before: Said) -> bool:
    """Tell whether putting the text in its place would take another old entry's sentence along."""
    foreign = sentences_of(text_of(successor)) - sentences_of(text)
    return any(before.holds(" ".join(sentence)) for sentence in foreign)
