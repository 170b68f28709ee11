"""A tool is a function: its docstring is its description, and its signature its schema."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import msgspec

from memtend.core.errors import MemtendError
from memtend.corpus.store import Corpus
from memtend.hosts.host import Host
from memtend.review.stores import Stores

Reply = Mapping[str, object]
Offset = Annotated[int, msgspec.Meta(ge=0, le=10**9, description="The last reply's nextOffset.")]
Limit = Annotated[int, msgspec.Meta(ge=1, le=50)]
Query = Annotated[str, msgspec.Meta(max_length=2000)]


def about(text: str) -> msgspec.Meta:
    return msgspec.Meta(description=text)


@dataclass(frozen=True)
class Context:
    """One look at the stores, for one call."""

    stores: Stores
    repo: Path | None
    now: datetime
    is_read_only: bool

    @property
    def host(self) -> Host:
        if self.stores.host is None:
            raise _missing("profile", "--home")
        return self.stores.host

    @property
    def corpus(self) -> Corpus:
        if self.stores.corpus is None:
            raise _missing("corpus", "--repo")
        return self.stores.corpus


@dataclass(frozen=True)
class Listed:
    """What a client is told of a tool."""

    name: str
    description: str
    schema: dict[str, Any]
    is_read_only: bool


class Tool:
    def __init__(self, function: Callable[..., Reply]) -> None:
        self._function = function
        self.name = function.__name__
        self.description = " ".join((function.__doc__ or "").split())

    @cached_property
    def schema(self) -> dict[str, Any]:
        [root], parts = msgspec.json.schema_components([self._arguments], ref_template="{name}")
        return dict(_plain(root, parts))

    def __call__(self, context: Context, arguments: Mapping[str, Any]) -> Reply:
        # Models send null for what they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None}
        try:
            checked = msgspec.convert(given, self._arguments, strict=False)
        except msgspec.ValidationError as error:
            names, required = self.schema["properties"], self.schema["required"]
            takes = ", ".join(name if name in required else f"{name} (optional)" for name in names)
            raise MemtendError(
                "ERR_INVALID_FLAG",
                f"Bad arguments: {error}.",
                f"Call {self.name} again. It takes: {takes or 'nothing'}.",
            ) from None
        return self._function(context, **msgspec.structs.asdict(checked))

    @cached_property
    def _arguments(self) -> type[msgspec.Struct]:
        _, *parameters = inspect.signature(self._function).parameters.values()
        fields = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in parameters
        ]
        return msgspec.defstruct(self.name, fields, kw_only=True, forbid_unknown_fields=True)


def _plain(schema: dict[str, Any], parts: Mapping[str, Any]) -> dict[str, Any]:
    """Without references, unions with null or untyped enums, which some providers refuse."""
    fields = dict(schema)
    if "$ref" in fields:
        fields |= parts[fields.pop("$ref")]
    if "anyOf" in fields:
        [kind] = (option for option in fields.pop("anyOf") if option != {"type": "null"})
        fields |= kind
    if "enum" in fields:
        fields["type"] = "string"
    if "items" in fields:
        fields["items"] = _plain(fields["items"], parts)
    if "properties" in fields:
        fields["properties"] = {k: _plain(v, parts) for k, v in fields["properties"].items()}
    if fields.get("default") in (None, "", (), []):
        fields.pop("default", None)
    fields.pop("title", None)
    return fields


def _missing(store: str, flag: str) -> MemtendError:
    return MemtendError(
        "ERR_NOT_FOUND",
        f"This server has no {store}.",
        f"Go on without it. The owner can name one with {flag}.",
    )
