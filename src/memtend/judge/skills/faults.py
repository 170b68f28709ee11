"""Find the faults that the text of a skill shows by itself."""

from collections.abc import Collection, Iterator

from memtend.core.patterns import lazy_pattern
from memtend.judge.finding import excerpt
from memtend.judge.skills.cues import cue, phrases
from memtend.judge.skills.fault import Fault, Quote
from memtend.judge.skills.head_faults import head_faults
from memtend.judge.skills.shape_faults import shape_faults
from memtend.judge.structure import Shape, shape_of
from memtend.text.secrets.find import redact

MOST_LINES = 500
MOST_CHARS = 50_000
"""For a skill whose lines are few but long."""
_SENTENCE_END = lazy_pattern(r"(?<=[.!?;])\s|(?<=[。！？；])")
_QUOTED = lazy_pattern(r'"[^"]{0,200}"|“[^”]{0,200}”|「[^」]{0,200}」|`[^`]{0,200}`')


def faults_in(text: str, secrets: Collection[str] = ()) -> list[Fault]:
    """List the faults of a SKILL.md in the order of its lines. No message holds a secret."""
    shape, quote = shape_of(text), quoting_without(secrets)
    faults = [
        *head_faults(text, shape),
        *shape_faults(shape, quote),
        *_too_long(text),
        *_broken_claims(text, shape, quote),
    ]
    return sorted(faults, key=lambda fault: fault.line)


def quoting_without(secrets: Collection[str]) -> Quote:
    return lambda text: excerpt(redact(text, secrets), 80)


def _too_long(text: str) -> Iterator[Fault]:
    lines = text.removesuffix("\n").count("\n") + 1
    if lines > MOST_LINES or len(text) > MOST_CHARS:
        size = f"It has {lines:,} lines and {len(text):,} characters, all read at each use."
        yield Fault("too_long", f"{size} Move sections to references/: memtend skills tidy", 1)


def _broken_claims(text: str, shape: Shape, quote: Quote) -> Iterator[Fault]:
    """Find the first flat claim that something does not work. The agent will never try again."""
    lowered = _lowered(text)
    if not (cues := [phrase for phrase in phrases("broken") if phrase in lowered]):
        return
    for paragraph in shape.paragraphs:
        for at, sentence in _sentences(shape, paragraph.lines):
            if any(phrase in _lowered(sentence) for phrase in cues) and _is_a_claim(sentence):
                way_out = "Check whether that is still so, as the agent will not try again."
                yield Fault("broken_claim", f"It says {quote(sentence)}. {way_out}", at + 1)
                return


def _sentences(shape: Shape, lines: range) -> Iterator[tuple[int, str]]:
    """Give each sentence with the line on which its item begins. A wrapped line begins none."""
    items: dict[int, list[str]] = {}
    start = lines.start
    for at in lines:
        line = shape.lines[at].strip()
        start = start if line[0].isalpha() or line[0] == "`" else at
        items.setdefault(start, []).append(line)
    for at, item in items.items():
        if not item[0].startswith("|"):  # a table of symptoms
            sentences = _SENTENCE_END.split(" ".join(item).lstrip("-*> "))
            yield from ((at, sentence.rstrip(".。")) for sentence in sentences)


def _is_a_claim(sentence: str) -> bool:
    said = _lowered(_QUOTED.sub("it", sentence))
    is_a_label = said.rstrip("*").endswith(("?", "？", ":", "："))
    return bool(cue("broken").search(said)) and not (is_a_label or cue("proviso").search(said))


def _lowered(text: str) -> str:
    return text.lower().replace("’", "'")
