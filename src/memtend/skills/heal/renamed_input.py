"""New names for a request's parameters, where the server's error gives them."""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from memtend.hosts.skills.recipe import Recipe, Request
from memtend.skills.heal.names import is_akin
from memtend.skills.heal.request_edits import rename_field
from memtend.skills.running.complaints import ABSENCE, complaints
from memtend.skills.running.failure import Failure
from memtend.skills.running.sent import Field, parameters

_QUOTE = r"[\s:=\[\\\"'`‘’“”]*"
_NAME = r"[A-Za-z_][\w-]*"
_NAMES = rf"{_NAME}(?:(?:, | and ){_NAME})*"
_FILLER = (
    r"(?:(?:the|an?|required|query|request|body|new|param(?:eter)?s?|fields?|arguments?"
    r"|property)\b\s*)*"
)
_CUE = (
    r"renamed(?: to| as)?|\buse|is now(?: called| named)?|replaced (?:by|with)|did you mean"
    r"|\bmissing|\brequired|\bexpected|\bpass|\bsend|(?:new|renamed)_\w+|\bto|->|→"
)
_AFTER_A_CUE = re.compile(rf"(?i)(?:{_CUE})(?!\w)(?={_QUOTE}{_FILLER}{_QUOTE}({_NAMES}))")
_BY_POSITION = re.compile(
    rf"(?i)\b({_NAMES}) (?:parameters? |fields? )?(?:(?:is|are) (?:required|missing)|can't be)"
    rf"|: ({_NAMES})\.?$"
)
_QUOTED = re.compile(rf"[\"'`‘“]({_NAME})[\"'`’”]")
_NO_NAME = re.compile(
    r"(?i)the|an?|this|param\w*|fields?|is|are|to|be|for|in|of|or|and|it|value|instead|required"
    r"|missing|use|please"
)
_ABOUT_A_HEADER = re.compile(r"(?i)\bheaders?\b")
_MOST_GUESSES = 3


def renamed_parameters(text: str, request: Request, failure: Failure) -> Iterator[str]:
    """Those that the server's words, or the likeness of the names, tie to an old one."""
    fields = parameters(request)
    said = complaints(failure.body)
    stated: dict[str, Field] = {}
    for sentence in said:
        blamed, wanted = blamed_fields([sentence], fields), wanted_names([sentence], fields)
        if len(blamed) == len(wanted):
            stated |= dict(zip(wanted, blamed, strict=True))
    free = [field for field in fields if field not in stated.values()]
    wanted = [name for name in wanted_names(said, fields) if name not in stated]
    blamed = blamed_fields(said, free)
    suspects = blamed or [f for f in free if f.arguments and not isinstance(f.template, dict)]
    pairs = stated | _paired(wanted, suspects)
    if len(blamed) == len(wanted) and len(pairs) < len(stated) + len(wanted):
        unpaired = [field for field in blamed if field not in pairs.values()]
        pairs |= dict(zip((n for n in wanted if n not in pairs), unpaired, strict=True))
    if pairs:
        yield _renamed(text, pairs)
    elif len(suspects) == 1:
        yield from (_renamed(text, {name: suspects[0]}) for name in wanted[:_MOST_GUESSES])


def guessed_parameters(text: str, recipe: Recipe, failure: Failure) -> Iterator[str]:
    """One name is missing, and nothing says which it replaces.

    Only required ones are suspects: the server would miss one that was renamed wrongly.
    """
    fields = parameters(recipe.request) if recipe.request else []
    required = set(recipe.parameters.get("required", ()))
    if len(wanted := wanted_names(complaints(failure.body), fields)) == 1:
        yield from (_renamed(text, {wanted[0]: f}) for f in fields if f.arguments & required)


def wanted_names(said: Iterable[str], fields: list[Field]) -> list[str]:
    """The parameters that the server asks for and was not sent, in the order that it names them."""
    names = []
    for sentence in filterfalse(_ABOUT_A_HEADER.search, said):
        found = list(_AFTER_A_CUE.finditer(sentence))
        if is_absence := ABSENCE.search(sentence):
            found += _BY_POSITION.finditer(sentence)
        quoted = list(_QUOTED.finditer(sentence)) if found or is_absence else []
        listed = _listed(quoted)
        # Where the server puts names in quotes, the other words are only words.
        if all(name in (field.name for field in fields) for name in listed):
            listed = _listed(found)
        names += [name.lower() if sentence.startswith(f"{name} can't") else name for name in listed]
    taken = {field.name for field in fields}
    return [name for name in dict.fromkeys(names) if name not in taken]


def _listed(found: list[re.Match[str]]) -> list[str]:
    in_order = sorted((m.start(m.lastindex or 0), m[m.lastindex or 0]) for m in found)
    names = (name for _, run in in_order for name in re.split(", | and ", run))
    return [name for name in names if not _NO_NAME.fullmatch(name)]


def blamed_fields(said: list[str], fields: list[Field]) -> list[Field]:
    """In the order that they are named. A field such as `to` is also a word, so quotes count."""
    text = "\n".join(said)
    for words in (_QUOTED.findall(text), re.findall(_NAME, text)):
        if named := [f for word in dict.fromkeys(words) for f in fields if f.name == word]:
            return named
    return []


def _paired(wanted: list[str], suspects: list[Field]) -> dict[str, Field]:
    pairs: dict[str, Field] = {}
    for name in wanted:
        free = [field for field in suspects if field not in pairs.values()]
        exact = [field for field in free if name in field.arguments]
        akin = [f for f in free if any(is_akin(name, old) for old in (f.name, *f.arguments))]
        if len(matches := exact or akin) == 1:
            pairs[name] = matches[0]
    return pairs


def _renamed(text: str, pairs: dict[str, Field]) -> str:
    # The deepest first, while the names above them still hold.
    for name, field in sorted(pairs.items(), key=lambda pair: -len(pair[1].place)):
        text = rename_field(text, field, name)
    return text
