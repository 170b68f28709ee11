"""Patch a request's parameters, version, method or credential as the server's error demands."""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from memtend.hosts.skills.recipe import Recipe, Request
from memtend.skills.heal.edits import put_entry, remove_field, rename_field, set_field
from memtend.skills.heal.new_reply import is_akin
from memtend.skills.running.failure import Failure
from memtend.skills.running.reply import ABSENCE, complaints
from memtend.skills.running.request import Field, headers, parameters, query_fields, unsent_headers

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
_VERSION = re.compile(r"(?<![\w/.-])(?:\d{4}-\d\d-\d\d(?:-preview)?|v?\d{1,2}(?:\.\d+)*)(?![\w/-])")
_SCHEME = re.compile(r"Authorization: ?([A-Z]\w+) |\b([A-Z]\w+)\W? (?:scheme|prefix)")
_KEY_NAME = re.compile(r"(?i)key|token|auth|secret|id$")


def renamed_parameters(text: str, request: Request, failure: Failure) -> Iterator[str]:
    """Rename parameters where the server's words, or a likeness of names, tie new to old."""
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
    """Guess which parameter the one missing name replaces, where nothing says so.

    Only required ones are suspects: the server would miss one that was renamed wrongly.
    """
    fields = parameters(recipe.request) if recipe.request else []
    required = set(recipe.parameters.get("required", ()))
    if len(wanted := wanted_names(complaints(failure.body), fields)) == 1:
        yield from (_renamed(text, {wanted[0]: f}) for f in fields if f.arguments & required)


def wanted_names(said: Iterable[str], fields: list[Field]) -> list[str]:
    """List the parameters that the server asks for and was not sent, in its order."""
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
    """List the fields that the server names, in order. Quotes count, as `to` is also a word."""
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


def demanded_versions(text: str, request: Request, failure: Failure) -> Iterator[str]:
    """Set the version that the server names, in a header or query field that is missing or old."""
    sentences = complaints(failure.body)
    said, query = "\n".join(sentences), query_fields(request)
    if re.search(r"(?i)header|\bx-", said):
        lacking = [Field(name, ("headers",), None) for name in unsent_headers(request, said)]
    else:
        lacking = [Field(name, ("query",), None) for name in wanted_names(sentences, query)]
    fixed = [f for f in (*headers(request), *query) if not f.arguments and not f.credentials]
    named = [*lacking, *(field for field in fixed if "version" in said.lower())]
    if field := next((field for field in named if "version" in field.name.lower()), None):
        versions = [v for v in dict.fromkeys(_VERSION.findall(said)) if v != field.template]
        yield from (set_field(text, field, version) for version in versions[:_MOST_GUESSES])


def allowed_methods(text: str, request: Request, failure: Failure) -> Iterator[str]:
    """Switch to the one allowed method. Never to DELETE, nor to a GET that would drop a body."""
    allowed = re.findall(r"[A-Z]+", failure.headers.get("allow", "").upper())
    fitting = ["POST", "PUT", "PATCH"]
    if request.json is None:
        fitting.append("GET")
    methods = [method for method in fitting if method in allowed and method != request.method]
    if len(methods) == 1:
        yield put_entry(text, ("request", "method"), methods[0])


def moved_credentials(text: str, request: Request, failure: Failure) -> Iterator[str]:
    carriers = [f for f in (*headers(request), *query_fields(request)) if f.credentials]
    if len(carriers) != 1 or len(carriers[0].credentials) != 1:
        return
    [old], said = carriers, complaints(failure.body)
    in_header = old.place == ("headers",)
    # A 400 may ask for any header. It is about the key only if it also refuses the key's parameter.
    if failure.cause == "parameter" and (in_header or not blamed_fields(said, [old])):
        return
    challenge = failure.headers.get("www-authenticate", "")
    if not in_header and not re.search(r"(?i)header|bearer|\bx-", failure.body + challenge):
        names = filter(_KEY_NAME.search, wanted_names(said, parameters(request)))
        if renamed := [rename_field(text, old, name) for name in names][:_MOST_GUESSES]:
            yield from renamed
            return
    key = f"{{{{ env.{old.credentials[0]} }}}}"
    for name, value in _headers_asked_for(request, "\n".join(said), challenge, key)[:_MOST_GUESSES]:
        if not in_header:
            yield set_field(remove_field(text, old), Field(name, ("headers",), value), value)
        elif (name.lower(), _bare(value)) != (old.name.lower(), _bare(old.template)):
            yield rename_field(set_field(text, old, value), old, name)


def _headers_asked_for(
    request: Request, said: str, challenge: str, key: str
) -> list[tuple[str, str]]:
    named = unsent_headers(request, f"{said}\n{challenge}")
    own = [n for n in named if n.lower() != "authorization" and "version" not in n.lower()]
    ways = [(name, key) for name in sorted(own, key=lambda name: "-" not in name)]
    # A challenge that names a header of its own is not about Authorization.
    challenged = "" if unsent_headers(request, challenge) else challenge
    schemes = [
        *("".join(groups) for groups in _SCHEME.findall(said)),
        *re.findall(r"^[A-Za-z]+(?![\w-])", challenged),
        *(["Bearer"] if "bearer" in said.lower() else []),
    ]
    # Basic and Digest need the key encoded, which a placeholder cannot do.
    ways += [("Authorization", f"{s} {key}") for s in schemes if s not in ("Basic", "Digest")]
    if not schemes and "authorization" in map(str.lower, named):
        ways += [("Authorization", f"Bearer {key}"), ("Authorization", key)]
    return list(dict.fromkeys(ways))


def _bare(template: object) -> str:
    return str(template).replace(" ", "")
