"""Read a SKILL.md: its fields, its body, and the block that makes it runnable."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date
from itertools import count
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import msgspec

from memtend.core import limits
from memtend.core.patterns import lazy_pattern
from memtend.hosts.library import DESCRIPTION_CHARS, Flaw
from memtend.hosts.skills.placeholders import DataPath, credentials_in, parse_path, paths_in
from memtend.judge.skills.quoting import quoting_hint
from memtend.text.front_matter import FENCE, split_front_matter
from memtend.text.yaml_text import YamlError, load_yaml, loader_of

_METADATA = lazy_pattern(r"^metadata:.*(?:\n(?:[ \t#].*)?$)*", re.MULTILINE)
_NAME_CHARS = 64
PLAIN = "plain"
UNKNOWN = "unknown"
"""The kind of a skill whose block cannot be read. It must not pass for a plain one."""
_BLOCK_KEY = lazy_pattern(r"(?:^[ \t]+|[{,]\s*)[\"']?memtend[\"']?:", re.MULTILINE)


class SkillText(NamedTuple):
    head: str
    """The front matter with its --- lines. `head + body` is the file."""
    body: str
    fields: Mapping[Any, Any]
    flaw: Flaw | None = None

    def name(self, folder_name: str) -> str:
        name = self.fields.get("name")  # YAML turns a name such as off or 1.10 into something else
        return (name.strip()[:_NAME_CHARS] if isinstance(name, str) else "") or folder_name

    @property
    def description(self) -> str:
        lines = (line.strip() for line in self.body.split("\n"))
        prose = (line for line in lines if line and not line.startswith("#"))
        return _scalar(self.fields.get("description")) or next(prose, "")[:DESCRIPTION_CHARS]

    def line_of(self, key: str) -> int:
        """Give the line on which a field is first named, or 1."""
        found = re.search(rf"(?<![\w-]){re.escape(key)}[\"']?\s*:", self.head)
        return self.head.count("\n", 0, found.start()) + 1 if found else 1


def split_skill(text: str) -> SkillText:
    """Split a SKILL.md into its fields and its body, as leniently as the agents do."""
    if not text.startswith(FENCE):
        return SkillText("", text, {}, Flaw(1, "it does not begin with front matter"))
    parts = split_front_matter(text)
    if not parts.head:
        return SkillText("", text, {}, Flaw(1, "its front matter has no closing --- line"))
    return SkillText(parts.head, parts.body, *_fields(parts.yaml))


def _fields(text: str) -> tuple[Mapping[Any, Any], Flaw | None]:
    if len(text) > limits.FRONT_MATTER_CHARS:
        problem = f"its front matter is over {limits.FRONT_MATTER_CHARS:,} characters"
        return _by_lines(text[: limits.FRONT_MATTER_CHARS]), Flaw(1, problem)
    try:
        fields = load_yaml(text)
    except YamlError as error:
        flaw = Flaw(error.line or 1, f"its front matter is not valid YAML{quoting_hint(text)}")
        return _by_lines(text) | _metadata_alone(text), flaw
    if not isinstance(fields, dict):
        return {}, Flaw(2, "its front matter is not a mapping of fields")
    return fields, None


def _by_lines(text: str) -> dict[str, Any]:
    pairs = (line.partition(":") for line in text.split("\n") if not line[:1].isspace())
    return {key.strip(): value.strip().strip("\"'") for key, colon, value in pairs if colon}


def _metadata_alone(text: str) -> dict[str, Any]:
    """Parse only the metadata, so that a colon in the description does not cost the request."""
    block = _METADATA.search(text)
    try:
        fields = load_yaml(block[0]) if block else None
    except YamlError:
        return {}
    return fields if isinstance(fields, dict) else {}


def _scalar(value: object) -> str:
    return "" if isinstance(value, list | dict | set | None) else str(value).strip()


class RecipeError(Exception):
    """What is wrong, and the field that it is about."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port in (80, 443) else f"{host}:{self.port}"


class _Block(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Request(_Block, frozen=True):
    url: str
    method: str = "GET"
    query: dict[str, Any] = {}
    headers: dict[str, str | int | float] = {}
    json: Any = None

    @property
    def templates(self) -> list[Any]:
        return [self.url, self.query, self.headers, self.json]

    @property
    def credentials(self) -> list[str]:
        return credentials_in(self.templates)


class Step(_Block, frozen=True):
    id: str
    skill: str
    args: dict[str, Any] = {}


class Recipe(_Block, frozen=True):
    kind: Literal["plain", "template", "composed"] = "plain"
    parameters: dict[str, Any] = {}
    request: Request | None = None
    expect: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    docs: str | None = None

    def needs(self, body: str) -> list[DataPath]:
        """List the paths that a reply must hold: those expected, and those that the body shows."""
        shown = (path[1:] for path in paths_in(body) if path[0] == "response" and path[1:])
        return list(dict.fromkeys([*filter(None, map(parse_path, self.expect)), *shown]))


def origin_of(url: str) -> Origin | None:
    """Give the scheme, host and port of a plain http(s) address. None for anything else."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme, 0)
        host = (parts.hostname or "").rstrip(".").encode("idna").decode()
    except ValueError:
        return None
    is_plain = re.fullmatch(r"[\w.:-]+", host) and "@" not in parts.netloc and url.isprintable()
    is_http = parts.scheme in ("http", "https")
    return Origin(parts.scheme, host, port) if is_plain and is_http else None


def kind_of(skill: SkillText) -> str:
    """Give the kind that the skill states, valid or not."""
    block = _block(skill)
    if block is None:
        return UNKNOWN if skill.flaw and _BLOCK_KEY.search(skill.head or skill.body) else PLAIN
    if not isinstance(block, Mapping):
        return UNKNOWN
    kind = block.get("kind", UNKNOWN if block.keys() - {"docs"} else PLAIN)
    return kind.strip().lower()[:32] if isinstance(kind, str) else UNKNOWN


def read_recipe(skill: SkillText) -> Recipe:
    """Read the block, and check only its shape. `checked_recipe` checks the rest."""
    kind, block = kind_of(skill), _block(skill)
    if kind == UNKNOWN:
        raise RecipeError("memtend", "its memtend block cannot be read, or has no kind")
    if kind not in (PLAIN, "template", "composed"):
        raise RecipeError(
            "kind",
            f"{kind!r} is not plain, template or composed. memtend runs no code: "
            "a script is the owner's to add",
        )
    fields = _without_nulls(_as_json(block or {}, count(), 0))
    fields["kind"] = kind
    if isinstance(fields.get("expect"), str):
        fields["expect"] = [fields["expect"]]
    if isinstance(request := fields.get("request"), dict):
        fields["request"] = _keep_written_text(_request_fields(_without_nulls(request)), skill.head)
    try:
        return msgspec.convert(fields, Recipe)
    except msgspec.ValidationError as error:
        said = str(error)
        names = re.findall(r"unknown field `(\w+)", said) or re.findall(r"\.(\w+)", said)
        field = names[-1] if names else "memtend"
        raise RecipeError(field, f"its memtend block is malformed ({said})") from None


def request_in(text: str) -> Request | None:
    """Read the request in a SKILL.md. None if it has none, or if its block is malformed."""
    try:
        return read_recipe(split_skill(text)).request
    except RecipeError:
        return None


def parameter_names(schema: dict[str, Any]) -> list[str]:
    return [*schema.get("properties", ()), *schema.get("required", ())]


def validator_class(schema: dict[str, Any]) -> Any:
    """Give the validator class for the dialect that a schema names."""
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for

    has_dialect = isinstance(schema.get("$schema"), str)
    return validator_for(schema if has_dialect else {}, Draft202012Validator)


def _block(skill: SkillText) -> Any:
    metadata = skill.fields.get("metadata")
    return metadata.get("memtend") if isinstance(metadata, Mapping) else None


def _request_fields(fields: dict[str, Any]) -> dict[str, Any]:
    if "body" in fields and "json" not in fields:
        fields["json"] = fields.pop("body")
    if isinstance(fields.get("method"), str):
        fields["method"] = fields["method"].upper()
    return fields


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def _as_json(value: Any, counter: Iterator[int], depth: int) -> Any:
    """Convert YAML's values to JSON's, within limits: aliases can repeat a value without end."""
    if next(counter) > limits.RECIPE_VALUES or depth > limits.RECIPE_DEPTH:
        raise RecipeError("memtend", "its memtend block is too large or too deeply nested")
    if isinstance(value, list):
        return [_as_json(item, counter, depth + 1) for item in value]
    if isinstance(value, dict):
        if any(isinstance(key, bool) for key in value):
            raise RecipeError(
                "memtend", "YAML reads a key such as on or no as true or false; quote it"
            )
        return {str(key): _as_json(item, counter, depth + 1) for key, item in value.items()}
    if not isinstance(value, str | int | float | date | None):
        raise RecipeError("memtend", "its memtend block holds a value that JSON cannot")
    return value.isoformat() if isinstance(value, date) else value


def _keep_written_text(request: dict[str, Any], head: str) -> dict[str, Any]:
    """Keep the query and headers as `head` spells them, as YAML changes 1.10, NO or 01234."""
    sections = {name: request[name] for name in ("query", "headers") if name in request}
    if _is_all_text(sections):
        return request
    return {**request, **_restored(sections, _written_request(head))}


def _is_all_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_all_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | None)


def _written_request(head: str) -> Any:
    fields = split_front_matter(head).yaml
    # A slip in an earlier field, which the front matter's reader forgives, must not matter here.
    for text in (fields, fields[fields.find("\nmetadata:") :]):
        from yaml import YAMLError

        with suppress(YAMLError, LookupError, TypeError, RecursionError):
            written = loader_of(text, is_typed=False).get_single_data()
            return written["metadata"]["memtend"]["request"]
    return None


def _restored(typed: Any, written: Any, depth: int = 0) -> Any:
    # Deeper than a section's fields, a mapping is sent as JSON, and so keeps its types.
    if isinstance(typed, dict) and isinstance(written, dict) and depth < 2:
        return {key: _restored(item, written.get(key), depth + 1) for key, item in typed.items()}
    if isinstance(typed, list) and isinstance(written, list):
        return [_restored(*pair, depth + 1) for pair in zip(typed, written, strict=True)]
    return written if isinstance(written, str) and typed is not None else typed
