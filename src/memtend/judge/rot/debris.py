"""Find what tools and imports leave behind. It is known by its shape, and so in any language."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.judge.finding import excerpt
from memtend.judge.passage import Passage, is_readable
from memtend.judge.rot.machine_output import printed_lines

_FENCE = lazy_pattern(r"```[\s\S]*?```")
_LINE_NUMBER = lazy_pattern(r"^ *(\d{1,5})(?:\| ?\d{1,5})*\|(?![^\n]*\|)", re.MULTILINE)
_TRACEBACK = lazy_pattern(
    r"Traceback \(most recent call last\):"
    r"(?:(?:\n[ \t]+.*|\nFile \".*)+(?:\n[\w.]+(?:Error|Exception|Interrupt|Exit)\b.*)?"
    r"| +File \".{0,600}?(?:Error|Exception)\b(?:(?!\. ).)*\.?)"
    r"|^(?:[\w. \"]{0,80}(?:Error|Exception)\b.*)(?:\n[ \t]+at \S.*)+",
    re.MULTILINE,
)
_OUTPUT = lazy_pattern(
    r"(?:^|(?<=[.!?;] )|(?<=。)) ?(?:"
    r"\d+ files? changed(?:, \d+ (?:insertion|deletion)s?(?:\([+-]\))?)*"
    r"|files? (?:changed|modified|touched):(?: [\w/-]*\.[\w./-]+(?: \(\+\d[-−\d ,/]*\))?,?)+"
    r"|\[?task (?:id:? )?#?(?=[\w-]*\d)[\w-]+\]?:? "
    r"(?:status[:=] ?)?(?:queued|created|started|done|completed)"
    r"|\[?(?:process |command )?exit(?:ed with)?[ _](?:code|status)[:=]? ?\d+\]?"
    r"|=* ?\d+ (?:passed|failed)(?:, \d+ \w+)* in [\d.]+s ?=*"
    r"|\[?\d{4}-\d\d-\d\d[ t]\d\d:\d\d:\d\d\S* +\[?(?-i:ERROR|WARN|WARNING|INFO|DEBUG)\b.*"
    r"|npm (?:err!|warn) .*|\S+ +\| +\d+ [+-]+|http/[\d.]+ \d{3}(?: \w+){0,3}"
    r"|\{\"(?:success|ok|output|stdout|exit_code|error)\": ?.{0,2000}\}"
    r"|<(?P<tag>tool_\w+|function_\w+)>.{0,2000}</(?P=tag)>"
    r"|\[[. …]*(?:output )?truncated[^\]\n]{0,40}\]"
    r")(?:\.?$|\.(?= ))",
    re.IGNORECASE | re.MULTILINE,
)
_PROMPT = lazy_pattern(r"(?:\$|[\w.-]+@[\w.-]+:\S*[$#]) [a-z./~][^#`]*(?<![.!?])")
_SHELL_SYNTAX = lazy_pattern(r" --?[a-z]| \| | && |@\S+[$#] ")
_PRINTED = lazy_pattern(
    r"\S(?: {2,}|\t)\S|^[-dl][-rwx]{9}|^total \d|^\S*[\d/]\S*$|: command not found"
)
_CONFIDENCE = (
    r"[ck]onfiden(?:ce|za?)|confian(?:ce|[zç]a)|[置可]信度|信頼度|確信度|신뢰도"
    r"|уверенность|достоверность|độ tin cậy"
)
_SCORE = rf"(?:{_CONFIDENCE}|conf|score|relevance)"
_SOURCE = r"(?:source|src|orig\w+|f[ou]e?nte|quelle|来源|出典|источник|nguồn)"
_BRACKETS = lazy_pattern(r" ?(?:<!--|[\[(（【])([^\[\]()（）【】\n]{5,200}?)(?:-->|[\])）】])")
_TAG_ITEM = lazy_pattern(r"[;|，；、]|,(?!\d)| (?=\w+=)")
_TAG_FIELD = lazy_pattern(r"[\w ]{1,20}[:=：] ?\S+(?: \S+){0,2}|[\w-]+|\w+ [\d.,]+")
_RATING = lazy_pattern(
    rf"(?!score\W*\d\d%){_SCORE} ?[:=：]? ?(?:[01][.,]\d+|\d\d%|(?P<word>high|medium|low))"
)
_ANY_RATING = lazy_pattern(rf"(?:{_CONFIDENCE}) ?[:=：] ?\w+")
_CONVERSATION = lazy_pattern(rf"{_SOURCE} ?[:=：] ?(?:turn|session|message|msg)[\W_]*\d\S*")
_FIELD = lazy_pattern(r"(?:[-*] )?(?P<label>[^:：\n]{1,40})[:：]\**\s*(?P<value>.*)")
_ITALIC = lazy_pattern(r"[_*][^_*].*[_*]")
_NOTE = lazy_pattern(r"(?:^|(?<=[.!?]) |(?<=。))[\[【]([^\[\]【】\n]{5,120})[\]】]$", re.MULTILINE)
_NOTE_WITH_A_SLOT = lazy_pattern(r"[^{}]+ [^{}]+\{\{[^{}]+\}\}.*")
_CUT_SHORT = lazy_pattern(
    r"(?i)(?=.*\d).*(?:tr[uo]n[cq]|omitted|recortad|gekürzt|abgeschnitten|обрез|усеч|截断|省略|cắt|생략)"
)
_SLOT = lazy_pattern(r"\{\{[^{}]+\}\}|\{\w+\}|<[^<>]+>|\[[^\[\]]+\]")
_UNDECIDED = lazy_pattern(
    r"(?i)todo|tb[dc]|\?+|\.\.\.|…|\((?:empty|none \w+ed|not (?:set|\w+ed))\)|"
)
_STUB = lazy_pattern(r"(?i)[(\[]?(?:empty|null|none|undefined|n/a|todo|tbd|object object)[)\]]?")
_FORMAT = lazy_pattern(r"(?i)format|templat|vorlage|plantilla|mod[eè]l|模板|格式|шаблон|формат|mẫu")
_BROKEN_OFF = lazy_pattern(r"[(（]\w[^()（）\n.。]{0,80}\Z")
_RULE_LINE = lazy_pattern(r"[-=_*~─═━]{3,}")
_HEADING = lazy_pattern(r"#{1,6} [^:：,.。\d]{1,40}:?|\*\*[^*:：\d]{1,40}(?:[:：]\*\*|\*\*[:：])")
_BREADCRUMB = lazy_pattern(r"([^>:\n\d]{2,50} > )[^:：\n\d]{2,80}[:：]")
_MID_SENTENCE = lazy_pattern(r"[,;)，；]|\.\.\.|…|(?:and|or|but|which) ")
_PASSES = 3
_FORM_FIELDS = 3
_HEADING_WORDS = 4
_HEADING_CHARACTERS = 8


class Scrap(NamedTuple):
    start: int
    end: int
    kind: str


class Cleaned(NamedTuple):
    text: str
    reason: str
    """What went, or nothing."""


def cut_debris(text: str, titles: Collection[str] = (), *, is_about_user: bool = False) -> Cleaned:
    """Cut the debris from an entry. `titles` are the `imported_titles` of its file."""
    reasons = []
    # A cut can lay more bare, such as the heading of what went.
    for _ in range(_PASSES):
        text, reason = _cut_once(text, titles, is_about_user)
        reasons.append(reason)
        if not (text and reason):
            break
    return Cleaned(text, " ".join(reasons).strip())


def _cut_once(text: str, titles: Collection[str], is_about_user: bool) -> Cleaned:
    reasons = []
    if _is_numbered(text):
        text = _LINE_NUMBER.sub("", text).strip()
        reasons.append("It carries a file viewer's line numbers.")
        if _is_an_outline(text):
            return Cleaned("", "It is a file viewer's numbered lines, with nothing filled in.")
    if not text.strip("-=_*#~─═━ \n"):
        return Cleaned("", "It holds no words.")
    if _STUB.fullmatch(text):
        return Cleaned("", f"{excerpt(text)} is a stub.")
    # What stands in a code fence was put there on purpose.
    bare = text if _FENCE.fullmatch(text) else _FENCE.sub(lambda code: "`" * len(code[0]), text)
    found = [*_output(bare), *_shell(bare), *_tags(bare), *_blanks(bare), *_notes(bare)]
    found += [*_ends(bare, is_about_user), *_form(bare)]
    found += [
        Scrap(0, len(t), "the title of an imported file") for t in titles if text.startswith(t)
    ]
    pieces, position, examples = [], 0, dict[str, str]()
    for start, end, kind in sorted(found):
        examples.setdefault(kind, text[start:end])
        pieces.append(text[position:start])
        is_whole_line = text[start - 1 : start] in ("", "\n") and text[end : end + 1] == "\n"
        position = max(position, end + 1 if is_whole_line else end)
    if found:
        text = ("".join(pieces) + text[position:]).strip()
    reasons += [f"{excerpt(example)} is {kind}." for kind, example in examples.items()]
    is_empty = reasons and not text.strip("`\n -=_*")
    return Cleaned("" if is_empty else text, " ".join(reasons))


def imported_titles(entries: Iterable[str]) -> set[str]:
    """Find the title that an import put before each entry, as in "Memory > Tools: …"."""
    roots = Counter(match[1] for entry in entries if (match := _BREADCRUMB.match(entry)))
    titles = (Passage(root) for root, count in roots.items() if count > 1)
    found = {title.text for title in titles if title.has(hints.NOTEBOOK) and not title.is_rule}
    # Among several, the title is what tells their entries apart.
    return found if len(found) == 1 else set()


def doubt_about(text: str) -> str | None:
    """Word a question about what looks like debris but cannot be cut."""
    if _MID_SENTENCE.match(text):
        return "It starts in the middle of a sentence. Is a part missing?"
    if _BROKEN_OFF.search(text):
        return "It breaks off inside a bracket. Is a part missing?"
    if _TRACEBACK.search(text):
        return "It quotes a traceback. Would the last line do?"
    if _HEADING.fullmatch(text) and not Passage(text).is_instruction:
        return "It looks like a heading with nothing under it. Can it go?"
    return None


def _is_numbered(text: str) -> bool:
    """Whether every line has a number, and they count up. A short list of names is no file."""
    numbers = [int(match[1]) for match in _LINE_NUMBER.finditer(text)]
    is_counting = all(later == number + 1 for number, later in pairwise(numbers))
    return len(numbers) == text.count("\n") + 1 and is_counting


def _is_an_outline(text: str) -> bool:
    """Whether it is a heading, and fields with no values."""
    title, *lines = [line for _, line in _lines(text)] or [""]
    is_blank = all((field := _FIELD.fullmatch(line)) and not field["value"] for line in lines)
    is_wanted = _FORMAT.search(title) or Passage(text).is_instruction
    return bool(lines and is_blank and _is_bare_heading(title) and not is_wanted)


def _is_introduced(text: str, start: int) -> bool:
    """Whether a colon comes before it, which makes it an example or a format to follow."""
    return text[max(0, start - 20) : start].rstrip(" \n*").endswith((":", "："))


def _output(text: str) -> Iterator[Scrap]:
    for pattern, kind in ((_TRACEBACK, "a traceback"), (_OUTPUT, "a tool's output")):
        next_quoted_line = None
        for match in pattern.finditer(text):
            if _is_introduced(text, match.start()) or match.start() == next_quoted_line:
                next_quoted_line = match.end() + 1
            elif pattern is _TRACEBACK or not Passage(match[0]).is_rule:
                yield Scrap(*match.span(), kind)
    yield from (Scrap(*span, "a tool's output") for span in printed_lines(text, _OUTPUT))


def _lines(text: str) -> Iterator[tuple[int, str]]:
    return ((match.start(), match[0]) for match in re.finditer(r".+", text))


def _shell(text: str) -> Iterator[Scrap]:
    """Find pasted shell lines. Beside prose, one counts only if its output was pasted too."""
    lines = list(_lines(text))
    if all(_PROMPT.fullmatch(line) for _, line in lines) and _SHELL_SYNTAX.search(text):
        yield Scrap(0, len(text), "a pasted shell line")
    command = None
    for start, line in lines:
        pasted = Scrap(start, start + len(line), "a pasted shell line")
        if _PROMPT.fullmatch(line):
            command = None if _is_introduced(text, start) else pasted
        elif command and _is_printed(line):
            yield from (command, pasted)
        else:
            command = None


def _is_printed(line: str) -> bool:
    return bool(_PRINTED.search(line) or _OUTPUT.match(line)) and not Passage(line).is_instruction


def _tags(text: str) -> Iterator[Scrap]:
    """Find a tool's metadata tags, unless the text speaks of them or orders one."""
    tags = [match for match in _BRACKETS.finditer(text) if _is_tag(match)]
    prose = _BRACKETS.sub("", text)
    if not tags or re.search(rf"(?i)\b(?:{_SCORE}\b|tag|format)", prose):
        return
    is_order = Passage(prose).is_instruction
    for match in tags:
        rating = _RATING.search(match[1].lower())
        is_one_word = rating and rating["word"] and not _TAG_ITEM.search(match[1])
        is_object = text.endswith((" with", " as", " like"), 0, match.start())
        if not (is_object or _is_introduced(text, match.start()) or (is_one_word and is_order)):
            yield Scrap(*match.span(), "a tool's metadata tag")


def _is_tag(brackets: re.Match[str]) -> bool:
    """Whether it has only fields, of which one rates the entry or names its source turn."""
    items = [item.strip() for item in _TAG_ITEM.split(brackets[1].lower()) if item.strip()]
    if not all(map(_TAG_FIELD.fullmatch, items)):
        return False
    if any(re.match(_SOURCE, item) for item in items):
        signs = (_RATING, _ANY_RATING, _CONVERSATION)
        return any(sign.fullmatch(item) for sign in signs for item in items)
    if brackets[0].endswith((")", "）")):
        # In an aside, a score may be an exam's, and `conf=` a detector's.
        items = [item for item in items[:1] if not item.startswith(("score", "conf="))]
    return any(map(_RATING.fullmatch, items))


def _notes(text: str) -> Iterator[Scrap]:
    """Find brackets that stand as a sentence, and say that something is missing."""
    for match in _NOTE.finditer(text):
        note = Passage(match[1])
        if _is_introduced(text, match.start()) or note.is_rule or note.has(hints.STATIVE):
            continue
        if _CUT_SHORT.match(note.text):
            yield Scrap(*match.span(), "a tool's output")
        elif _NOTE_WITH_A_SLOT.fullmatch(note.text) and not _FORMAT.search(text):
            yield Scrap(*match.span(), "an unfilled template")


def _form(text: str) -> list[Scrap]:
    """Find the empty fields of an entry that is only a form, mostly unfilled."""
    lines = list(_lines(text))
    title = lines.pop(0)[1] if _HEADING.fullmatch(lines[0][1]) else ""
    fields = [(start, field) for start, line in lines if (field := _FIELD.fullmatch(line))]
    if len(fields) < max(2, len(lines)) or not fields[0][1]["value"]:
        return []
    if _FORMAT.search(title) or _instructs(Passage(title)) or _is_introduced(text, lines[0][0]):
        return []
    is_long = len(fields) >= _FORM_FIELDS
    sure = {at for at, field in fields if _is_unfilled(field, is_long)}
    empty = [(at, f) for at, f in fields if at in sure or _says_nothing(f)]
    if not sure or 2 * len(empty) <= len(fields):
        return []
    return [Scrap(at, at + field.end(), "an unfilled template") for at, field in empty]


def _says_nothing(field: re.Match[str]) -> bool:
    """Whether it is left open, or only rates the form."""
    return bool(_UNDECIDED.fullmatch(field["value"]) or _RATING.search(field[0].lower()))


def _is_unfilled(field: re.Match[str], is_in_a_long_form: bool) -> bool:
    value = field["value"]
    if is_in_a_long_form and value.startswith("{") and _SLOT.fullmatch(value):
        return True
    if value[:1] in "(（" and value[-1:] in ")）":
        value = f"_{value}_"
    return _is_blank(Passage(field["label"]), Passage(value), is_alone=True)


def _blanks(text: str) -> Iterator[Scrap]:
    for start, line in _lines(text):
        if line.rstrip().endswith((":", "：")):
            return  # what follows is a form to use
        field = _FIELD.fullmatch(line)
        label, value = (field["label"], field["value"]) if field else ("", line)
        if _is_blank(Passage(label), Passage(value), is_alone=line == text):
            yield Scrap(start, start + len(line), "an unfilled template")


def _is_blank(label: Passage, value: Passage, is_alone: bool) -> bool:
    if _instructs(label) or label.polarity or value.has(hints.RULE):
        return False
    if _ITALIC.fullmatch(value.text):
        is_bracketed = value.text[1] in "(（"
        if is_bracketed:
            return bool(value.has(hints.TEMPLATE)) or "?" in value.folded
        return not label.text and value.words[:2] == ["fill", "this"]
    if _SLOT.fullmatch(value.text) and is_alone:
        slot_words = set(re.split(r"[\W_]", value.folded))
        names_its_label = bool(label.words) and slot_words.issuperset(label.words)
        return names_its_label or bool(value.has(hints.TEMPLATE)) or value.words == ["todo"]
    return is_alone and bool(label.text and _RULE_LINE.fullmatch(value.text))


def _ends(text: str, is_about_user: bool) -> Iterator[Scrap]:
    """Find rule lines at either end, and a heading at the bottom."""
    lines = list(_lines(text))
    rules = [(start, line) for start, line in lines if _RULE_LINE.fullmatch(line)]
    if len(rules) == 1 and rules[0] in (lines[0], lines[-1]):
        start, line = rules[0]
        if not _is_introduced(text, start):
            yield Scrap(start, start + len(line), "a ruled line")
    *above, (start, line) = lines
    is_in_a_form = any(_HEADING.fullmatch(other) for _, other in above[-1:]) or any(
        other.rstrip("* ").endswith((":", "：")) or _PROMPT.fullmatch(other) for _, other in above
    )
    # Of a person, "# Vegan" may be all that there is to say.
    is_a_name = line.rstrip("*").endswith((":", "：")) or Passage(line).has(hints.SECTION)
    if _is_bare_heading(line) and not is_in_a_form and (is_a_name or not is_about_user):
        yield Scrap(start, start + len(line), "a heading with nothing under it")


def _instructs(name: Passage) -> bool:
    """Whether a heading or label does. "User preferences" only names a section."""
    rest = name.folded
    if section := name.has(hints.SECTION):
        rest = rest.replace(section, "").replace(name.has(hints.PERSON) or "#", "")
    return Passage(rest).is_instruction


def _is_bare_heading(line: str) -> bool:
    heading = Passage(line)
    if not _HEADING.fullmatch(line) or _instructs(heading) or heading.polarity:
        return False
    if heading.has(hints.PRESENT) or heading.has(hints.OBLIGATION):
        return False
    if len(heading.words) == 1 and not line.isascii() and heading.words[0] >= "\u3040":
        return len(heading.words[0]) <= _HEADING_CHARACTERS
    return len(heading.words) <= (_HEADING_WORDS if line.isascii() and is_readable(line) else 2)
