"""Slim a large skill by moving whole sections, word for word, into files of their own.

Nothing is reworded or renumbered. The largest sections go first, so the short ones that say when
to use the skill and what to beware of stay in view.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import count, pairwise
from typing import NamedTuple

from memtend.core.wording import listed
from memtend.judge.skills.conditions import forbids, label_of
from memtend.judge.skills.cues import phrases
from memtend.judge.skills.passages import inline_commands, is_lead, squeezed
from memtend.text.front_matter import split_front_matter
from memtend.text.markdown import Block, read_outline


class Size(NamedTuple):
    lines: int
    chars: int

    def share_of(self, other: "Size") -> float:
        return max(self.lines / other.lines, self.chars / other.chars)


_AIM = Size(400, 20_000)
"""It leaves the agent room to add to the skill."""
_OPENING = Size(60, 4000)
_ONE_FILE = Size(400, 20_000)
_WORTH_A_FILE = Size(12, 800)
_MOST_RUNS = 30
_TITLES_NAMED = 12
_TITLE_CHARS = 80
_SLUG_CHARS = 40
_FILLED_IN = re.compile(r"\$\{[A-Z]+_(?:SKILL_DIR|SESSION_ID)\}|\$ARGUMENTS|\{baseDir\}")


class Moved(NamedTuple):
    """Neighbouring sections that leave together."""

    start: int
    end: int
    stub: str
    """What stands in their place: the first one's heading, and a line for each file."""
    files: dict[str, str]
    """Joined in their order, these are the text from `start` to `end`."""


class Slimmed(NamedTuple):
    text: str
    moves: list[Moved]

    @property
    def files(self) -> dict[str, str]:
        return {name: text for move in self.moves for name, text in move.files.items()}

    def whole(self) -> str:
        """Put each file back in the place of its stub. That must give the original."""
        text = self.text
        for move in self.moves:
            before, after = text[: move.start], text[move.start :].removeprefix(move.stub)
            text = before + "".join(move.files.values()) + after
        return text


def slimmed(text: str, taken: Collection[str], is_public: Callable[[str], bool]) -> Slimmed:
    """Slim a SKILL.md, which has the files `taken`. Only a public title becomes a file's name.

    Raises TangledMarkdownError.
    """
    blocks = read_outline(text).top_level
    cutter = _Cutter(text, {name.casefold() for name in taken}, is_public)
    size, moves = size_of(text), list[Moved]()
    for run in sorted(cutter.runs(blocks), key=cutter.reluctance):
        if size.share_of(_AIM) <= 1:
            break
        moves.append(move := cutter.moved(run))
        gone, stub = size_of(text[move.start : move.end]), size_of(move.stub)
        size = Size(size.lines - gone.lines + stub.lines, size.chars - gone.chars + stub.chars)
    moves.sort()
    for move in reversed(moves):
        text = text[: move.start] + move.stub + text[move.end :]
    return Slimmed(text, moves)


def size_of(text: str) -> Size:
    return Size(text.count("\n"), len(text))


def has_variables(text: str) -> bool:
    """Tell whether it holds what a host fills in only when it stands in the SKILL.md."""
    return bool(_FILLED_IN.search(text) or inline_commands(text))


class _Run(NamedTuple):
    blocks: Sequence[Block]
    end: int

    @property
    def start(self) -> int:
        return self.blocks[0].start

    def cut(self, places: Sequence[int]) -> list["_Run"]:
        """Cut it before the blocks at these positions."""
        bounds = pairwise(sorted({0, *places, len(self.blocks)}))
        return [
            _Run(self.blocks[a:b], self.blocks[b].start if b < len(self.blocks) else self.end)
            for a, b in bounds
        ]


class _Cutter:
    def __init__(self, text: str, taken: set[str], is_public: Callable[[str], bool]) -> None:
        self._text, self._taken, self._is_public = text, taken, is_public

    def runs(self, blocks: Sequence[Block]) -> Iterator[_Run]:
        """Give what may move: large sections alone, and small neighbours together."""
        if not blocks:
            return
        opening, *rest = self._sections(_Run(blocks, len(self._text)))
        if overflow := self._past_the_opening(opening):
            rest.insert(0, overflow)
        whole = size_of(split_front_matter(self._text).body)
        fair_share = Size(whole.lines // _MOST_RUNS + 1, whole.chars // _MOST_RUNS + 1)
        joined: list[_Run] = []
        for run in rest:
            pair = (*joined[-1:], run)
            if joined and all(self._share(one, fair_share) < 1 for one in pair):
                joined[-1] = _Run([*joined[-1].blocks, *run.blocks], run.end)
            else:
                joined.append(run)
        yield from (run for run in joined if self._share(run, _WORTH_A_FILE) >= 1)

    def reluctance(self, run: _Run) -> tuple[bool, bool, float]:
        """Rank a run. Warnings go last, as the agent must know them without looking."""
        needs_host = has_variables(self._text[run.start : run.end])
        return needs_host, _warns(run), -self._share(run, _AIM)

    def moved(self, run: _Run) -> Moved:
        first = run.blocks[0]
        heading = self._text[first.start : first.end] if first.kind == "heading" else ""
        files, lines = {}, list[str]()
        for part in self._parts(run):
            name = self._new_name(_titles(part) or _titles(run))
            files[name] = self._text[part.start : part.end]
            lines.append(f"Read `{name}` {_occasion(part, is_first=not lines)}.")
        stub = "\n".join([heading, *(f"{line}\n" for line in lines)])
        return Moved(run.start, run.end, f"{stub}\n" if run.end < len(self._text) else stub, files)

    def _sections(self, run: _Run) -> list[_Run]:
        """Cut at the outermost headings, and then each section that is too large for a file."""
        headings = [(at, b.level) for at, b in enumerate(run.blocks) if at and b.kind == "heading"]
        if not headings:
            return [run]
        outermost = min(level for _, level in headings)
        parts = run.cut([at for at, level in headings if level == outermost])
        return [
            section
            for part in parts
            for section in (self._sections(part) if self._share(part, _ONE_FILE) > 1 else [part])
        ]

    def _past_the_opening(self, run: _Run) -> _Run | None:
        """Give the blocks of the first section that do not fit in an opening."""
        for at, block in enumerate(run.blocks):
            if size_of(self._text[run.start : block.end]).share_of(_OPENING) > 1:
                cut = next((n for n in range(at, 0, -1) if self._may_cut(run.blocks, n)), 0)
                return _Run(run.blocks[cut:], run.end)
        return None

    def _may_cut(self, blocks: Sequence[Block], at: int) -> bool:
        """Keep a heading or a lead with what follows, and a list that counts 1, 1, 1 together."""
        previous, block = blocks[at - 1], blocks[at]
        is_lazy = block.kind == previous.kind == "item" and block.label == previous.label != ""
        is_led = previous.kind == "heading" or is_lead(self._text[previous.start : previous.end])
        return not (is_lazy or is_led)

    def _parts(self, run: _Run) -> list[_Run]:
        """Cut between blocks, so that no file is too large unless a single block is."""
        places, first = [], run.blocks[0]
        for at, block in enumerate(run.blocks[1:], 1):
            size = Size(block.lines.stop - first.lines.start, block.end - first.start)
            if size.share_of(_ONE_FILE) > 1 and self._may_cut(run.blocks, at):
                places.append(at)
                first = block
        return run.cut(places)

    def _share(self, run: _Run, size: Size) -> float:
        lines = run.blocks[-1].lines.stop - run.blocks[0].lines.start + 1
        return Size(lines, run.end - run.start).share_of(size)

    def _new_name(self, titles: Sequence[str]) -> str:
        words = re.findall(r"[^\W_]+", next(filter(self._is_public, titles), "").casefold())
        slug = "-".join(words)[:_SLUG_CHARS].strip("-") or "details"
        names = (f"references/{slug}{f'-{n}' if n > 1 else ''}.md" for n in count(1))
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name


def _titles(run: _Run) -> list[str]:
    """Give its outermost headings, or if there is one alone, it and those directly under it."""
    headings = [block for block in run.blocks if block.kind == "heading" and block.label]
    levels = sorted(block.level for block in headings)
    shown = (block for block in headings if block.level <= max(levels[:2]))
    return [squeezed(block.label) for block in shown]


def _warns(run: _Run) -> bool:
    titles = (block.label for block in run.blocks if block.kind == "heading")
    return any(forbids(title) or label_of(title) in phrases("warnings") for title in titles)


def _occasion(part: _Run, *, is_first: bool) -> str:
    """Say when to read a file, by the headings or the steps that it holds."""
    titles = [f"“{t}”" for t in _titles(part) if len(t) <= _TITLE_CHARS]
    steps = [block.label for block in part.blocks if block.kind == "item" and block.label]
    has_one_list = len(steps) > 1 and len(set(steps)) == len(steps)
    numbers = f"steps {steps[0]} to {steps[-1]}" if has_one_list else ""
    if titles and _warns(part):
        return f"before you start, as it warns of {listed(titles, _TITLES_NAMED)}"
    if titles:
        return f"when you need {listed(titles, _TITLES_NAMED)}{numbers and f' ({numbers})'}"
    if numbers:
        return f"before {numbers}"
    return "before you go on" if is_first else "for the rest"
