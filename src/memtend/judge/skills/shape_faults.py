"""Find empty and repeated sections, repeated paragraphs and broken numbering."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from memtend.core.patterns import lazy_pattern
from memtend.judge.skills.conditions import is_stock, label_of
from memtend.judge.skills.cues import cue, phrases
from memtend.judge.skills.fault import Fault, Mend, Quote
from memtend.judge.structure import Paragraph, Section, Shape, Step

_NUMBERED_TITLE = lazy_pattern(r"(\D{0,12})(\d{1,2})([A-Za-z]?)(?:[.)] |[:：、]| [-–—] )")
_BULLET = ("- ", "* ", "+ ")
_LABEL_BYTES = 50
"""Lengths are in bytes, as a Chinese character says about as much as three letters."""
_PARAGRAPH_BYTES = 40
_LONG_BYTES = 100


def shape_faults(shape: Shape, quote: Quote) -> Iterator[Fault]:
    repeats = list(_repeated_sections(shape, quote))
    repeated = {at for fault in repeats if fault.mend for at in fault.mend.lines}
    others = [
        *_empty_sections(shape, quote),
        *_repeated_paragraphs(shape, quote),
        *_misnumbered_lists(shape),
        *_misnumbered_headings(shape, quote),
    ]
    # Where it is unclear what is code, no line is safe to touch.
    is_clear = shape.open_fence is None and not shape.has_nested_fences
    for fault in [*repeats, *(fault for fault in others if fault.line - 1 not in repeated)]:
        yield fault if is_clear else fault._replace(mend=None)
    if shape.open_fence is not None:
        message = "A code fence is never closed, so all after it reads as code. Close it."
        yield Fault("open_fence", message, shape.open_fence + 1)


def _label(section: Section) -> str:
    return label_of(section.title)


def _is_stock(section: Section) -> bool:
    return is_stock(section.title)


def _dropping(shape: Shape, phrase: str, lines: range) -> Mend:
    """Drop whole blocks, with the blank lines on one side of them."""
    start, stop = lines.start, lines.stop
    while not shape.lines[stop - 1].strip():
        stop -= 1
    if start == shape.body_start:
        while stop < len(shape.lines) - 1 and not shape.lines[stop].strip():
            stop += 1
    elif stop == len(shape.lines) or not shape.lines[stop].strip():
        while start > shape.body_start and not shape.lines[start - 1].strip():
            start -= 1
    return Mend(phrase, dict.fromkeys(range(start, stop)))


def _empty_sections(shape: Shape, quote: Quote) -> Iterator[Fault]:
    neighbours = zip_longest(shape.sections, shape.sections[1:])
    empty = [(section, after) for section, after in neighbours if not shape.is_filled(section)]
    # Bare headings of its own making may be the outline of a report that the skill asks for.
    unusual = sum(not _is_stock(section) for section, _ in empty)
    for section, following in empty:
        if not _is_stock(section) and (unusual > 2 or _says_it_all(section)):
            continue
        # A title, or a heading over numbered ones, is only at the wrong level.
        if following and (section.level == 1 or _opens_a_count(following)):
            continue
        title, mend = quote(section.title), None
        if not unusual and _may_lose(shape, section):
            lines = range(section.line, section.stop)
            mend = _dropping(shape, f"drop the empty section {title}", lines)
        message = f"The section {title} is empty. Fill it, or take the heading out."
        yield Fault("empty_section", message, section.line + 1, mend)


def _says_it_all(section: Section) -> bool:
    """Tell whether a heading needs nothing under it, as "Step 7: save often" does not."""
    is_long = len(section.title.encode()) > _LABEL_BYTES
    return is_long or bool(re.search(r"[:：] ?\w|!", section.title))


def _opens_a_count(section: Section) -> bool:
    numbered = _NUMBERED_TITLE.match(section.title)
    return bool(numbered and int(numbered[2]) <= 1)


def _may_lose(shape: Shape, section: Section) -> bool:
    """Tell whether no link leads to a heading, and the skill has text without it."""
    return bool(shape.paragraphs) and _label(section).replace(" ", "-") not in shape.anchors


def _repeated_sections(shape: Shape, quote: Quote) -> Iterator[Fault]:
    """Find headings that stand twice under one parent. Under two, they mean two things."""
    namesakes = defaultdict(list)
    for section in shape.sections:
        if shape.is_filled(section):
            namesakes[section.parent, section.level, section.title.lower()].append(section)
    groups = [sections for sections in namesakes.values() if len(sections) > 1]
    topics = [section.line for section in shape.sections if groups and not _is_stock(section)]
    for sections in groups:
        title = quote(sections[0].title)
        latest: dict[str, Section] = {}
        for section in sections:
            lines = range(section.line, section.stop)
            if twin := latest.get(text := shape.text_of(lines).strip()):
                # "Restart" may rightly come twice, and so may "Notes" with other work between.
                is_apart = bisect_left(topics, twin.stop) < bisect_left(topics, section.line)
                is_idle = twin.stop == section.line or (_is_stock(section) and not is_apart)
                mend = _dropping(shape, f"drop the repeat of the section {title}", lines)
                message = f"The section {title} is repeated word for word. Keep one."
                yield Fault("repeated_section", message, lines.start + 1, mend if is_idle else None)
            latest[text] = section
        # Many of one name, such as "Example", each belong to the heading before.
        if len(latest) == 2 or (len(latest) > 2 and _label(sections[0]) in phrases("notes")):
            message = f"The heading {title} stands over {len(latest)} sections. Make them one."
            yield Fault("repeated_section", message, list(latest.values())[1].line + 1)


def _repeated_paragraphs(shape: Shape, quote: Quote) -> Iterator[Fault]:
    latest: dict[str, Paragraph] = {}
    for paragraph in shape.paragraphs:
        pieces = _pieces(shape, paragraph)
        for piece in [paragraph, *pieces] if len(pieces) > 1 else [paragraph]:
            text = " ".join(shape.text_of(piece.lines).split())
            twin, latest[text] = latest.get(text), piece
            if twin is None or not _is_a_statement(text):
                continue
            if twin.section is not piece.section and _may_recur(text, is_whole=piece is paragraph):
                continue
            message, mend = f"The paragraph {quote(text)} is repeated. Keep one.", None
            if _adds_nothing(shape, twin, piece):
                mend = _dropping(shape, f"drop the repeat of {quote(text)}", piece.lines)
            yield Fault("repeated_paragraph", message, piece.lines.start + 1, mend)
            if piece is paragraph:
                break


def _may_recur(text: str, *, is_whole: bool) -> bool:
    """Tell whether it is a short quotation, field or bullet, as parallel sections have alike."""
    if len(text.encode()) >= _LONG_BYTES:
        return False
    is_a_sentence = text.rstrip("*_)）").endswith(tuple(".!。！"))
    return not (is_whole and is_a_sentence) or text.startswith(">")


def _pieces(shape: Shape, paragraph: Paragraph) -> list[Paragraph]:
    """Split a paragraph at each line that is not indented."""
    starts = [at for at in paragraph.lines if not shape.lines[at][0].isspace()]
    bounds = pairwise([*starts, paragraph.lines.stop])
    return [Paragraph(range(start, stop), paragraph.section) for start, stop in bounds]


def _is_a_statement(text: str) -> bool:
    """Tell it from a label, a table's row and markup, which recur by design."""
    if len(text.encode()) < _PARAGRAPH_BYTES or text.startswith(("|", "<")):
        return False
    return not text.rstrip("*_").endswith((":", "：")) and any(map(str.isalpha, text))


def _adds_nothing(shape: Shape, first: Paragraph, repeat: Paragraph) -> bool:
    """Tell whether a repeat can go: it follows at once, or stands among the same notes."""
    text = shape.text_of(repeat.lines)
    if first.section is not repeat.section or shape.text_of(first.lines) != text:
        return False
    between = range(first.lines.stop, repeat.lines.start)
    is_a_note = repeat.section is not None and _label(repeat.section) in phrases("notes")
    if not any(shape.lines[at].strip() for at in between):
        return is_a_note or "`" not in text  # a command may be meant to run twice
    following = (shape.lines[at] for at in range(repeat.lines.stop, len(shape.lines)))
    has_children = next(filter(str.strip, following), "").startswith((" ", "\t", "```", "~~~"))
    is_same_list = text.startswith(_BULLET) and all(
        shape.lines[at].startswith((*_BULLET, " ")) for at in between
    )
    return is_a_note and is_same_list and not has_children


def _misnumbered_lists(shape: Shape) -> Iterator[Fault]:
    broken = [
        (steps, slip)
        for steps in shape.lists
        # A lone number at the start of a line is as likely a date or a code.
        if len(steps) > 1 and (slip := next((s for s in steps if not s.is_in_order), None))
    ]
    may_renumber = bool(broken) and not _relies_on_numbers(shape)
    for steps, slip in broken:
        message = f"The numbering is broken: {slip.slip}. See whether a step is lost, and renumber."
        mend = _renumbering(shape, steps) if may_renumber else None
        yield Fault("numbering", message, slip.line + 1, mend)


def _relies_on_numbers(shape: Shape) -> bool:
    """Tell whether a step may be cited by its number, or a list takes up another's count."""
    if any(steps[0].number > 1 for steps in shape.lists):
        return True
    word, number = cue("step").pattern, r"[\d一二三四五六七八九十]"
    citation = re.compile(rf"(?:{word}|[#§(（]) ?{number}|{number} ?(?:步|条|项)")
    return any(citation.search(line.lstrip("#").lower()) for line in shape.lines)


def _renumbering(shape: Shape, steps: Sequence[Step]) -> Mend | None:
    numbers = [step.number for step in steps]
    if len(set(numbers)) == len(numbers) and numbers != sorted(numbers):
        return None  # the numbers may be right, and the order wrong
    if numbers[-1] - numbers[0] != len(numbers) - 1 or not _are_steps(shape, steps):
        return None  # a step may be lost, or the numbers may be codes, keys or alternatives
    lines = {}
    for number, step in enumerate(steps, numbers[0]):
        following = "".join(shape.lines[step.line + 1 : step.line + 3])
        if number > 9 >= step.number and following.startswith(" "):
            return None  # what is indented under it would fall out of the step
        if number != step.number:
            lines[step.line] = re.sub(r"\d+", str(number), shape.lines[step.line], count=1)
    return Mend("renumber a list", lines) if lines else None


def _are_steps(shape: Shape, steps: Sequence[Step]) -> bool:
    """Tell whether a list stands under nothing or "Steps", and no text has one of its numbers."""
    above = [section for section in shape.sections if section.line < steps[0].line]
    numbers = {str(step.number) for step in steps}
    texts = (re.sub(r"^[\s>]*\d+[.)]", "", line) for _, line in shape.prose)
    is_named = any(not numbers.isdisjoint(re.findall(r"\d+", text)) for text in texts)
    return not is_named and (not above or above[-1].level == 1 or _is_stock(above[-1]))


def _misnumbered_headings(shape: Shape, quote: Quote) -> Iterator[Fault]:
    counts = defaultdict(list)
    for section in shape.sections:
        if numbered := _NUMBERED_TITLE.match(section.title):
            counts[section.level, numbered[1]].append((int(numbered[2]), numbered[3], section))
    for count in (count for count in counts.values() if count[0][0] <= 1):
        for (previous, earlier, before), (number, letter, section) in pairwise(count):
            is_a_branch = number == previous and letter != earlier  # 2a and 2b
            is_next = number in (0, 1, previous + 1) or is_a_branch or section.title == before.title
            if not is_next and section.parent == before.parent:
                message = f"The heading {quote(section.title)} follows {previous}. Renumber them."
                yield Fault("numbering", message, section.line + 1)
                break
