"""Find the project's own commands and files that a text tells the agent to use."""

from collections.abc import Iterator
from typing import Literal, NamedTuple
from urllib.parse import unquote

from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.judge.passage import Passage
from memtend.text.markdown import read_outline, without_code

Kind = Literal["package script", "make target", "just recipe", "program", "link"]

_NAME = r"(\w[\w:.-]*+)(?!\S)"
_COMMANDS: tuple[tuple[Kind, str], ...] = (
    ("package script", rf"(?:npm|pnpm) run(?:-script)? {_NAME}"),
    ("package script", r"npm (test)(?!\S)"),
    # These also run any installed program, but no program has a colon in its name.
    ("package script", rf"(?:yarn|pnpm|bun)(?: run)? (?=[\w-]++:){_NAME}"),
    ("make target", rf"make {_NAME}(?: \w++=\S*+)*+$"),
    ("just recipe", rf"just {_NAME}$"),
    (
        "program",
        r"(?:(?:uv run )?(?:python3?|node|bash|sh|ruby|tsx) |uv run |(?=\./))"
        r"((?:\./)?\w[\w-]*/[\w./-]+\.(?:py|sh|rb|[cm]?[jt]s))(?!\S)",
    ),
)
_PATTERNS = [(kind, lazy_pattern(pattern)) for kind, pattern in _COMMANDS]
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console")
_SEPARATOR = lazy_pattern(r"&&|\|\|?|;|(?<!\S)#.*")
_LEAD = lazy_pattern(r"^(?:\$ )?(?:\w++=\S*+ )*+")
_ELSEWHERE = lazy_pattern(r"\bcd [~/$.]|git clone| --(?:prefix|dir|cwd|if-present)\b")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?;。])\s|\n\s*(?:[-*|\n])")
_SPAN = lazy_pattern(r"`([^`\n]++)`")
_LINK = lazy_pattern(r"\]\(([^\s():#?<>{}$*]{1,300})(?:#[^\s()]*+)?\)")
_EXAMPLE = lazy_pattern(r"(?i)\be\.g\b|\bexample|\bsuch as\b|\bif\b|\bunless\b")
_STAND_IN = lazy_pattern(r"(?i)(?:^|[/_.-])(?:path/to|my|your|foo|example|name|xxx?)(?:$|[/_.-])")


class Mention(NamedTuple):
    kind: Kind
    name: str
    words: str
    """The command or the link's target, as it is written."""


def mentions_in(text: str) -> list[Mention]:
    """List each once. One that is forbidden, past, an example or for elsewhere is left out."""
    found = (*_in_code_blocks(text), *_in_prose(without_code(text)))
    return [mention for mention in dict.fromkeys(found) if not _STAND_IN.search(mention.name)]


def _in_code_blocks(text: str) -> Iterator[Mention]:
    for block in read_outline(text).code:
        code = text[block.start : block.end]
        if block.label.lower() in _SHELLS and not _ELSEWHERE.search(code):
            for line in code.splitlines():
                yield from _commands(line)


def _in_prose(text: str) -> Iterator[Mention]:
    for sentence in _SENTENCE_END.split(text):
        prose = _SPAN.sub(" ", sentence)
        found = [Mention("link", unquote(target), target) for target in _LINK.findall(prose)]
        for span in _SPAN.finditer(sentence):
            commands = list(_commands(span[1]))
            lead = sentence[max(0, span.start() - 80) : span.start()].rpartition(",")[2]
            if commands and not Passage(_SPAN.sub(" ", lead)).polarity:
                found += commands
        if found and not _ELSEWHERE.search(sentence) and _is_current(_LINK.sub("]", prose)):
            yield from found


def _is_current(prose: str) -> bool:
    cues = (hints.CHANGE, hints.FORMER, hints.PAST, hints.TODO)
    return not (_EXAMPLE.search(prose) or any(map(Passage(prose).has, cues)))


def _commands(line: str) -> Iterator[Mention]:
    for part in _SEPARATOR.split(line):
        command = _LEAD.sub("", " ".join(part.split()))
        for kind, pattern in _PATTERNS:
            if match := pattern.match(command):
                yield Mention(kind, match[1], match[0])
