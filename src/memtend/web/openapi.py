"""The OpenAPI document, made from the routes' own types."""

from typing import Any

import msgspec

from memtend import __version__
from memtend.core.errors import Code
from memtend.core.records import Record
from memtend.web.api import ROUTES
from memtend.web.events import EVENTS
from memtend.web.replies import API_VERSION
from memtend.web.route import Route

Schema = dict[str, Any]

_PLACE = "#/components/schemas/"
_PROFILE = {
    "name": "profile",
    "in": "query",
    "description": "A name from /api/panel. Default: the place that the server was started on.",
    "schema": {"type": "string"},
}


class Failure(Record, frozen=True):
    api_version: str
    code: Code
    error: str
    suggestions: list[str]
    data: dict[str, Any] | None = None


def document() -> Schema:
    kinds = [Failure, *EVENTS.values(), *(kind for r in ROUTES for kind in (r.takes, r.gives))]
    references, components = msgspec.json.schema_components(kinds, ref_template=_PLACE + "{name}")
    schemas = dict(zip(kinds, references, strict=True))
    refused = {"description": "Refused or failed.", "content": _json(schemas[Failure])}
    paths: dict[str, Schema] = {"/api/events": {"get": _stream(schemas, refused)}}
    for route in ROUTES:
        operation = _operation(route, schemas, components)
        operation["responses"]["default"] = refused
        paths.setdefault(route.path, {})[route.method.lower()] = operation
    return {
        "openapi": "3.1.0",
        "info": {"title": "memtend", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, schemas: dict[Any, Schema], components: Schema) -> Schema:
    fields = {
        "apiVersion": {"const": API_VERSION},
        "type": {"const": route.type},
        "data": schemas[route.gives],
    }
    envelope = {"type": "object", "properties": fields, "required": list(fields)}
    operation: Schema = {
        "operationId": route.handle.__name__,
        "summary": route.summary,
        "parameters": [_PROFILE],
        "responses": {"200": {"description": "Done.", "content": _json(envelope)}},
    }
    if route.method == "POST":
        return operation | {
            "requestBody": {"required": True, "content": _json(schemas[route.takes])}
        }
    query = components[schemas[route.takes]["$ref"].removeprefix(_PLACE)]
    operation["parameters"] += (
        {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
        for name, schema in query["properties"].items()
    )
    return operation


def _stream(schemas: dict[Any, Schema], refused: Schema) -> Schema:
    events = {
        "description": "Server-sent events. x-events gives the `data` of each.",
        "content": {"text/event-stream": {"schema": {"type": "string"}}},
        "x-events": {name: schemas[kind] for name, kind in EVENTS.items()},
    }
    return {
        "operationId": "events",
        "summary": "Follow the queue.",
        "parameters": [_PROFILE],
        "responses": {"200": events, "default": refused},
    }


def _json(schema: Schema) -> Schema:
    return {"application/json": {"schema": schema}}
