"""Find where a text names a skill.

A name such as `invoice-run` counts wherever it stands. One such as `plan` is also an everyday
word, and counts only where the text sets it apart. A name that no skill has counts only where the
text calls it a skill.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.text.front_matter import split_front_matter

Span = tuple[int, int]

_LETTER = "0-9A-Za-z\u00c0-\u024f\u0370-\u052f"
"""The letters of scripts that put spaces between words. A name may touch any other."""
_WORD = lazy_pattern(rf"[{_LETTER}]++(?:[_-]++[{_LETTER}]++)*+")
_IN_WORD = lazy_pattern(rf"[{_LETTER}_-]")
_COMPOUND = lazy_pattern(r"[^\W_][_.-]+[^\W_]")

# Names beside the word "skill", alone or in a list, and perhaps in quotes or as code.
_SKILL = (
    r"(?:(?<![A-Za-z_-])(?i:skills?|habilidade?s?|compétences?|навык[а-я]{0,3})(?![A-Za-z_-])"
    r"|技能|スキル|스킬)"
)
_SKILL_WORD = lazy_pattern(f"(?=[SsHhCcНн技ス스]){_SKILL}")  # the first letter is quick to test
_OPEN, _CLOSE = "`*\"'“‘「『«[【《", "`*\"'”’」』»]】》"
_OPENS, _CLOSES = f"[{re.escape(_OPEN)}]", f"[{re.escape(_CLOSE)}]"
_NAME = rf"[{_LETTER}]++(?:[_.:/-][{_LETTER}]++)*+"
_ITEM = rf"{_OPENS}{{0,3}}+(?P<name>{_NAME}){_CLOSES}{{0,3}}+"
_AND = r"(?: ?[,，、/] ?(?:and |or )?| (?:and|or|&) | ?[和或与及] ?)"
_ONE_BEFORE = lazy_pattern(rf"(?<![{_LETTER}_.:/<{{$-]){_ITEM}(?P<gap>{_AND}| ?(?:这个|の)? ?)\Z")
_FIRST_AFTER = lazy_pattern(rf"\**(?P<gap> ?[:：]\** ?| (?:named |called )?|){_ITEM}")
_NEXT_AFTER = lazy_pattern(rf"(?P<gap>{_AND}){_ITEM}")

# Names in a call that loads a skill, and under a heading such as "Related skills".
_LOADED = lazy_pattern(
    rf"""(?:skill_(?:view|load|run)\( ?(?:name ?[=:] ?)?["']|--skills?[ =]["']?)(?P<name>{_NAME})"""
)
_RELATED_HEADING = lazy_pattern(
    rf"^#+ *(?:(?i:related|companion)|相关|关联|関連)的? ?{_SKILL}\W*$", re.MULTILINE
)
_LEADING_ITEM = lazy_pattern(rf"^ ?(?:[-*+|]|\d+\.) +{_ITEM}(?= ?[-–—:：(（|]|\r?$)", re.MULTILINE)
_LISTED_ITEM = lazy_pattern(r"""#.*|(?P<name>[^\s,\[\]"'#-][^,\[\]"'#\r\n]*)""")

# The words around a name.
_USE = r"(?:\b(?i:use|using|load|see|follow|run|invoke|consult)|用|加载|见|参考|按照?)"
_AFTER_USE = lazy_pattern(rf"{_USE} ?\Z")
_AFTER_USE_OF_THE = lazy_pattern(rf"{_USE} ?(?:the )?(?:skill |技能 ?)?\Z")
_AFTER_TITLE = lazy_pattern(r"\b(?!The |Use |Load |See |Skill )[A-Z]\w* \Z")
_GOES_ON = lazy_pattern(r"/|\.\w")
_OF_SKILLS = lazy_pattern(r" (?:files|folders|directories|names)\b")
_IN_A_PATH = lazy_pattern(r"[A-Za-z0-9]/\Z")
_ON_THE_WEB = lazy_pattern(r"\]\(https?://")
_ANY_SKILL = lazy_pattern(r"\b(?i:this|that|each|every|any|a|an|per|of) \Z")

# Paths.
_PATH_BEFORE = lazy_pattern(r"(?<![\w.~${}/\\-])[\w.~${}/\\-]*[/\\]\Z", re.ASCII)
_PATH_AFTER = lazy_pattern(r"(?:[/\\][\w.-]*[\w])*")
_IN_SKILLS = lazy_pattern(r"(?:\A|[/\\])skills[/\\]")
_OWN_FILE = lazy_pattern(r"(?:SKILL\.md|references|scripts|templates|assets)(?:/|\Z)")

# What could be a skill's name, and what only stands for one or describes one.
_STORABLE = lazy_pattern(r"[a-z0-9][a-z0-9._-]{1,63}")
_STAND_IN = lazy_pattern(
    r"(?:\A|[_-])(?:my|your|some|other|example|foo|bar|x+|name|slug)(?:[_-]|\Z)"
    r"|\Askills?(?:_|-.\Z|\Z)|\A(?:new|old|this|the)-skill\Z|\.[a-z]{1,4}\Z|\A[\d._-]+\Z"
)
_ADJECTIVE = lazy_pattern(r"(?:ed|-in|-level|-specific|-party|-purpose|-only|-like|-facing)\Z")

# Sentences on which skill took the place of which.
_SUCCESSION = lazy_pattern(
    r"\b(?i:supersed|replac(?:es|ed)|absorb|merged|consolidated|(?:adapted|derived) from|former"
    r"|renamed|the old(?:er)? )|取代|替代|合并|吸收|原先"
)
_HEIR = lazy_pattern(r"\b(?:by|into|to|use|see|load)\b|[到入进为]")
_SENTENCE_END = lazy_pattern(r"[.;!?] |[\n。；]")

_REACH = 200
_LONGEST_LIST = 20


class Mention(NamedTuple):
    name: str
    """In lower case."""
    start: int
    end: int
    how: Literal["called", "path", "marked", "bare"]
    """Called a skill, part of a path to its folder, set apart as code or a command, or neither."""
    prefix: str = ""
    """In a path, what stands before the name."""
    file: str = ""
    """In a path, the file or folder inside the skill."""


class Names:
    """The names to look for. The time that a text takes does not grow with their number."""

    def __init__(self, names: Iterable[str]) -> None:
        self._all = {name.lower() for name in names}
        # Those with a dot, a space or Chinese in them are not found as words.
        self._odd: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(self._all, key=len, reverse=True):
            if len(name) > 1 and not _WORD.fullmatch(name):
                self._odd[name[:2]].append(name)
        initials = re.escape("".join({start[0] for start in self._odd}))
        self._initial = re.compile(f"[{initials}]") if initials else None

    def __contains__(self, name: str) -> bool:
        return name in self._all

    def spans(self, text: str) -> list[Span]:
        """Find each name that stands as a word of its own, in any case."""
        lowered = text.replace("İ", "I").lower()  # the one letter that would become two
        odd = list(self._odd_spans(lowered))
        taken = {at for start, end in odd for at in range(start, end)}
        words = (word.span() for word in _WORD.finditer(lowered) if word[0] in self._all)
        return sorted([*odd, *(span for span in words if span[0] not in taken)])

    def _odd_spans(self, text: str) -> Iterator[Span]:
        end = 0
        for initial in self._initial.finditer(text) if self._initial else ():
            start = initial.start()
            if start < end or _is_inside_word(text, start):
                continue
            for name in self._odd.get(text[start : start + 2], ()):
                if text.startswith(name, start) and not _is_inside_word(text, start + len(name)):
                    end = start + len(name)
                    yield start, end
                    break


def find_mentions(text: str, names: Names, *, with_unknown: bool = False) -> list[Mention]:
    """Find the mentions of these names, and on request any other that the text calls a skill."""
    spans = names.spans(text)
    called = _called(text) if spans or with_unknown else {}
    found = {}
    for start, end in spans:
        if mention := _of_known(text, start, end, names, is_called=(start, end) in called):
            found[start] = mention
    for (start, end), is_sure in called.items() if with_unknown else ():
        name = text[start:end]
        if is_sure and start not in found and _STORABLE.fullmatch(name):
            found[start] = Mention(name, start, end, "called")
    return [found[start] for start in sorted(found)]


def is_compound(name: str) -> bool:
    """Tell whether a name is unlike an everyday word."""
    return bool(_COMPOUND.search(name))


def is_referred_to(text: str, start: int) -> bool:
    """Tell whether the reader is sent to the name, as in "see `a`", or it is a /command."""
    before = text[max(0, start - 30) : start].rstrip(_OPEN)
    return bool(_AFTER_USE_OF_THE.search(before)) or before[-2:] in ("/", " /", "`/", "\n/")


def is_of_the_past(text: str, start: int) -> bool:
    """Tell whether a mention's sentence says where a skill came from: "it replaces `a`"."""
    sentence = _SENTENCE_END.split(text[max(0, start - _REACH) : start])[-1]
    told = _SUCCESSION.search(sentence)
    return told is not None and not _HEIR.search(sentence, told.end())


def listed_under(key: str, yaml: str, *, is_nested: bool = False) -> list[Span]:
    """Find the items of a YAML list. It reads the text, which may not parse and must be edited."""
    opening = r"(?<![\w-])" if is_nested else "^"
    value = re.search(
        rf"{opening}{key}[\"']?:(\s*+\[[^\]]*+\]|.*+(?:\n[ \t]*+(?:- .*+|#.*+|\r?$))*+)",
        yaml,
        re.MULTILINE,
    )
    items = _LISTED_ITEM.finditer(yaml, *value.span(1)) if value else ()
    return [
        (item.start(), item.start() + len(name))
        for item in items
        if (name := (item["name"] or "").rstrip()) not in ("", "null", "~", "none", "None")
    ]


def related_in(text: str) -> list[Span]:
    """Find the skills that a SKILL.md lists as related."""
    skipped = len(text) - len(text.lstrip("\ufeff"))
    head = split_front_matter(text[skipped:]).head
    return [
        (start + skipped, end + skipped)
        for start, end in listed_under("related_skills", head, is_nested=True)
    ]


def _of_known(text: str, start: int, end: int, names: Names, *, is_called: bool) -> Mention | None:
    name = text[start:end].lower()
    before = text[max(0, start - _REACH) : start].rpartition("\n")[2]
    after = text[end : end + _REACH].partition("\n")[0]
    if path := _in_path(before, after, names):
        return Mention(name, start, end, "path", *path)
    is_called = is_called or (_is_beside_skill(before, after) and not _WORD.fullmatch(name))
    # In "the Google Ads skill", the word is only a part of another name.
    is_exact = text[start:end] == name
    is_title = not (is_exact or is_compound(name)) and _AFTER_TITLE.search(before[-40:])
    if (is_called and not is_title) or (is_exact and _is_invoked(before, name)):
        return Mention(name, start, end, "called")
    is_code = before.endswith("`") and after.startswith("`")
    is_command = before[-2:] in ("/", " /", "`/") and not _GOES_ON.match(after)
    # As in a script that joins a path from "skills" and the name.
    is_quoted = before.endswith(("'", '"')) and after[:1] == before[-1] and "skills" in before
    if is_exact and (is_code or is_command or is_quoted):
        return Mention(name, start, end, "marked")
    is_used = is_exact and _AFTER_USE.search(before[-12:]) and _ends_phrase(after)
    return Mention(name, start, end, "bare") if is_used or is_compound(name) else None


def _is_invoked(before: str, name: str) -> bool:
    """Tell "$ship-it" and "use $plan", which call a skill, from a shell's variable."""
    if not before.endswith("$"):
        return False
    return "-" in name or bool(_AFTER_USE.search(before[-16:-1].rstrip(_OPEN)))


def _ends_phrase(after: str) -> bool:
    """Tell "follow weather." and "use weather to", from "use weather data"."""
    word = _WORD.match(after.lstrip(" "))
    return word is None or word[0] in ("and", "then", "to", "for", "first", "when", "if")


def _is_beside_skill(before: str, after: str) -> bool:
    before = before.rstrip(f"{_OPEN} :：")
    is_led = any(word.end() == len(before) for word in _SKILL_WORD.finditer(before))
    return is_led or bool(_SKILL_WORD.match(after.lstrip(f"{_CLOSE} ")))


def _in_path(before: str, after: str, names: Names) -> tuple[str, str] | None:
    """Give what stands before and after a name that is a skill's folder in a path."""
    if not (before.endswith(("/", "\\")) or after.startswith(("/", "\\"))):
        return None
    leading, trailing = _PATH_BEFORE.search(before), _PATH_AFTER.match(after)
    prefix = leading[0] if leading else ""
    file = trailing[0][1:].replace("\\", "/") if trailing else ""
    if prefix.startswith("//") or (
        after[:1] == "." and _GOES_ON.match(after)
    ):  # a web address, or a file's name
        return None
    if _IN_SKILLS.search(prefix):
        first, _, rest = file.partition("/")
        is_category = not _OWN_FILE.match(file) and (first in names or _OWN_FILE.search(rest))
        is_asset = any(map(_OWN_FILE.match, re.split(r"[/\\]", prefix.rpartition("skills")[2])))
        return None if is_category or is_asset else (prefix, file)
    is_near = not prefix or ".." in prefix or prefix.startswith("$")
    return (prefix, file) if file == "SKILL.md" or (is_near and _OWN_FILE.match(file)) else None


def _called(text: str) -> dict[Span, bool]:
    """Find the words that are called a skill, and tell whether each is surely a name."""
    called: dict[Span, bool] = {}
    for word in _SKILL_WORD.finditer(text):
        if _IN_A_PATH.search(text, max(0, word.start() - 2), word.start()):
            continue  # a repository or a folder, as in acme/skills
        for span, is_sure in (*_before(text, word), *_after(text, word)):
            called[span] = called.get(span, False) or is_sure
    called |= {call.span("name"): True for call in _LOADED.finditer(text)}
    for heading in _RELATED_HEADING.finditer(text):
        end = text.find("\n#", heading.end())
        for item in _LEADING_ITEM.finditer(text, heading.end(), len(text) if end < 0 else end):
            called[item.span("name")] = _is_marked(text, item) or is_compound(item["name"])
    called = {(s, e): sure and not _STAND_IN.search(text[s:e]) for (s, e), sure in called.items()}
    for start, end in related_in(text):
        called[max(start, text.rfind("/", start, end) + 1), end] = True  # without its category
    return called


def _before(text: str, word: re.Match[str]) -> Iterator[tuple[Span, bool]]:
    """Read "the `a` and `b` skills" backwards from its last word."""
    end, is_plural = word.start(), word[0].endswith("s") or not word[0].isascii()
    for count in range(_LONGEST_LIST if is_plural else 1):
        item = _ONE_BEFORE.search(text, max(0, end - 80), end)
        if not item or bool(item["gap"].strip(" 这个の")) != bool(count):
            return
        name, is_marked = item["name"], _is_marked(text, item)
        if count and not (is_marked or is_compound(name)):
            return
        end = item.start()
        # "`github` skills" are those of a category.
        is_one = not word[0].endswith("s") or count > 0 or is_compound(name)
        is_sure = (is_one and is_marked) or (_is_used(text, item) and not word[0].endswith("s"))
        # "a *single* skill" and "never `cp` skill files" name none.
        is_a_kind = not is_compound(name) and (
            not _is_one_skill(text, item) or _OF_SKILLS.match(text, word.end())
        )
        is_elsewhere = _ON_THE_WEB.match(text, word.end())
        yield item.span("name"), is_sure and not (is_a_kind or is_elsewhere)


def _after(text: str, word: re.Match[str]) -> Iterator[tuple[Span, bool]]:
    """Read "skill `a`" or "skills: `a`, `b`" from its first word."""
    item = _FIRST_AFTER.match(text, word.end())
    has_colon = item and item["gap"].strip(" *") in (":", "：")
    is_any = _ANY_SKILL.search(text, max(0, word.start() - 8), word.start())
    for count in range(_LONGEST_LIST):
        if not item:
            return
        name, is_marked = item["name"], _is_marked(text, item)
        if not (is_marked or is_compound(name)):
            # Tell "see skill notes" from "the skill notes that" and from the heading "Skill notes".
            is_whole = _ends_phrase(text[item.end() : item.end() + 20])
            is_singular = (word[0].islower() and not word[0].endswith("s")) or not word[0].isascii()
            is_named = (is_whole and (has_colon or is_singular)) or _is_told_to_use(text, item)
            if count or is_any or not is_named:
                return
        is_sure = (is_marked and is_compound(name) and not is_any) or _is_used(text, item)
        yield item.span("name"), is_sure
        item = _NEXT_AFTER.match(text, item.end()) if has_colon or word[0].endswith("s") else None


def _is_marked(text: str, item: re.Match[str]) -> bool:
    start, end = item.span("name")
    return item.start() < start and text[start - 1] in _OPEN and text[end : end + 1] in set(_CLOSE)


def _is_used(text: str, item: re.Match[str]) -> bool:
    """Tell "load the tax-return skill" from "the long-running skill" and "use a built-in skill"."""
    name = item["name"]
    if not is_compound(name) or _ADJECTIVE.search(name):
        return False
    # An adjective seldom has three parts, and none stands in Latin letters before 技能.
    is_a_name = name.count("-") > 1 or not text[item.end() : item.end() + 2].isascii()
    return _is_told_to_use(text, item) or (is_a_name and _is_one_skill(text, item))


def _is_one_skill(text: str, item: re.Match[str]) -> bool:
    return not _ANY_SKILL.search(text, max(0, item.start() - 8), item.start())


def _is_told_to_use(text: str, item: re.Match[str]) -> bool:
    start = item.start("name")
    return bool(_AFTER_USE_OF_THE.search(text, max(0, start - 24), start))


def _is_inside_word(text: str, at: int) -> bool:
    return at > 0 and bool(_IN_WORD.match(text, at - 1) and _IN_WORD.match(text, at))
