"""A tool is a function: its docstring is its description, and its signature its schema."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import msgspec

from memtend.client import Client
from memtend.core.errors import MemtendError

Reply = Mapping[str, object]
Offset = Annotated[int, msgspec.Meta(ge=0, le=10**9, description="The last reply's nextOffset.")]
Limit = Annotated[int, msgspec.Meta(ge=1, le=50)]
Query = Annotated[str, msgspec.Meta(max_length=2000)]
AN_ENTRY = "{an entry}"
"""In a description, it stands for the name of an entry that this host could have."""
_MOST_CHOICES = 50


def about(text: str) -> msgspec.Meta:
    return msgspec.Meta(description=text)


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

    def schema_for(self, documents: Sequence[str], *, is_lower: bool = True) -> dict[str, Any]:
        """Give its schema with the host's document names, in a target lowercase if `is_lower`."""
        stores = list(documents) if len(documents) <= _MOST_CHOICES else []
        targets = [name.lower() for name in stores] if is_lower else stores
        example = f"{documents[0] if documents else 'MEMORY'} §3"
        return _naming(self.schema, {"store": stores, "target": targets}, example)

    def __call__(self, client: Client, arguments: Mapping[str, Any]) -> Reply:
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
        return self._function(client, **msgspec.structs.asdict(checked))

    @cached_property
    def _arguments(self) -> type[msgspec.Struct]:
        _, *parameters = inspect.signature(self._function).parameters.values()
        fields = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in parameters
        ]
        return msgspec.defstruct(self.name, fields, kw_only=True, forbid_unknown_fields=True)


def _plain(schema: dict[str, Any], parts: Mapping[str, Any]) -> dict[str, Any]:
    """Take out references, unions with null and untyped enums, which some providers refuse."""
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


def _naming(schema: dict[str, Any], names: Mapping[str, list[str]], example: str) -> dict[str, Any]:
    """Give each free text property that is a key of `names` those values to choose from."""
    fields = dict(schema)
    if "description" in fields:
        fields["description"] = fields["description"].replace(AN_ENTRY, example)
    if "items" in fields:
        fields["items"] = _naming(fields["items"], names, example)
    if "properties" in fields:
        fields["properties"] = {
            key: {"enum": names[key], **rule}
            if names.get(key) and rule.get("type") == "string"
            else _naming(rule, names, example)
            for key, rule in fields["properties"].items()
        }
    return fields
