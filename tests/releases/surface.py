"""Describe memtend's public surface, from outside: commands, JSON, routes, tools and Python API.

For each part there are the facts that it `offers`, which must last, and the arguments that it
`needs`, which must not grow. To record a release, run this with that release's source first on
the path, and with a fresh HOME:

    PYTHONPATH=RELEASE/src python -m tests.releases.surface > tests/releases/NAME.json
"""

import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import anyio
from mcp import Client, StdioServerParameters

from memtend.api import Memtend
from tests.releases.tour import TIDES, TOOL_CALLS, Tour, call_commands, printed

JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean"}


def part(offers, needs=()):
    return {"offers": sorted(set(offers)), "needs": sorted(set(needs))}


def fields_of(value, path=""):
    """List each field of a JSON value, with its type. A null says only that the field is there."""
    if path:
        yield path
    if value is not None:
        yield f"{path}: {JSON_TYPES.get(type(value), 'number')}"
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from fields_of(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from fields_of(inner, f"{path}[]")


def rules_in(schema, document, path="", seen=()):
    """Walk a JSON Schema, and give each rule with the path that it is for."""
    if reference := schema.get("$ref"):
        if reference not in seen:
            target = document
            for name in reference.split("/")[1:]:
                target = target[name]
            yield from rules_in(target, document, path, (*seen, reference))
        return
    yield path, schema
    for choice in (*schema.get("anyOf", ()), *schema.get("oneOf", ())):
        yield from rules_in(choice, document, path, seen)
    inner = {f"{path}.{name}": rule for name, rule in schema.get("properties", {}).items()}
    inner |= {f"{path}[]": schema.get("items"), f"{path}.*": schema.get("additionalProperties")}
    for inner_path, rule in inner.items():
        if isinstance(rule, dict):
            yield from rules_in(rule, document, inner_path, seen)


def schema_part(schema, document):
    offers, needs = [], []
    for path, rule in rules_in(schema, document):
        types = rule.get("type", [])
        offers += [f"{path}: {name}" for name in ([types] if isinstance(types, str) else types)]
        values = [rule["const"]] if "const" in rule else rule.get("enum", [])
        offers += [f"{path} = {value}" for value in values]
        needs += [f"{path}.{name}" for name in rule.get("required", [])]
    return part(offers, needs)


def command_names():
    """Ask tab completion, which knows the commands that --help leaves out."""

    def next_words(*words):
        return printed("completion", "bash", "--", *words, "")[1].split()

    for first in next_words():
        usage = printed(first, "--help")[1]
        if usage.startswith(f"usage: memtend {first} [-h]"):
            yield first
        yield from (
            f"{first} {second}"
            for second in next_words(first)
            if printed(first, second, "--help")[1].startswith(f"usage: memtend {first} {second} ")
        )


def commands(folder):
    found = {}
    for name in command_names():
        text = printed(*name.split(), "--help")[1]
        usage = " ".join(text.partition("\n\n")[0].split())
        flags = re.findall(r"--[\w-]+", text)
        choices = [word for group in re.findall(r"{(.*?)}", usage) for word in group.split(",")]
        required = usage.removeprefix(f"usage: memtend {name}")
        while (shorter := re.sub(r"\[[^][]*\]", "", required)) != required:
            required = shorter
        found[name] = part([*flags, *choices], re.sub("{.*?}", "CHOICE", required).split())
    return found


def replies(folder):
    tour = Tour(folder)
    call_commands(tour)
    return {
        line: part([f"exit {status}", said.get("type") or said["code"], *fields_of(said)])
        for line, (status, said) in tour.replies.items()
    }


def routes(folder):
    """Read them from the running panel's OpenAPI document, which tests/web holds every reply to."""
    tour = Tour(folder)
    command = [sys.executable, "-m", "memtend", "serve", "--port", "0", "--home", tour.home]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as panel:
        try:
            address = urlsplit(panel.stdout.readline().strip())
            connection = HTTPConnection(address.netloc, timeout=30)
            connection.request("GET", f"/api/openapi.json?{address.query}")
            document = json.load(connection.getresponse())
            connection.close()
        finally:
            panel.terminate()
    found = {}
    for path, methods in document["paths"].items():
        for method, route in methods.items():
            query = route.get("parameters", [])
            takes = {
                "properties": {given["name"]: given["schema"] for given in query},
                "required": [given["name"] for given in query if given.get("required")],
                "anyOf": _schemas_in(route.get("requestBody", {})),
            }
            answer = route["responses"]["200"]
            gives = {"anyOf": _schemas_in(answer), "properties": answer.get("x-events", {})}
            found[f"{method.upper()} {path}"] = schema_part(takes, document)
            found[f"{method.upper()} {path} gives"] = part(schema_part(gives, document)["offers"])
    return found


def _schemas_in(message):
    return [form.get("schema", {}) for form in message.get("content", {}).values()]


def tools(folder):
    tour = Tour(folder)
    tour.file("profile/skills/ports/SKILL.md", TIDES.replace("name: tides", "name: ports"))
    tour.file("profile/skills/ports/references/list.md", "Dover")
    tour("drift")
    tour("drift accept --all")
    arguments = ["-m", "memtend", "mcp", *tour.options]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    found = {}

    async def ask():
        async with Client(server) as client:
            for tool in (await client.list_tools()).tools:
                found[tool.name] = schema_part(tool.input_schema, tool.input_schema)
            for name, given in TOOL_CALLS.items():
                result = await client.call_tool(name, given)
                outcome = "fails" if result.is_error else "works"
                fields = fields_of(json.loads(result.content[0].text))
                found[f"{name} gives"] = part([outcome, *fields])

    anyio.run(ask)
    return found


def python_api(folder):
    found = {}
    for name, method in inspect.getmembers(Memtend, inspect.isfunction):
        if name == "__init__" or not name.startswith("_"):
            offers, needs = [], []
            for place, given in enumerate(inspect.signature(method).parameters.values()):
                is_placed = given.kind is given.POSITIONAL_OR_KEYWORD
                offers.append(f"{given.name} at {place}" if is_placed else given.name)
                if given.default is given.empty:
                    needs.append(given.name)
                else:
                    offers.append(f"{given.name} = {given.default!r}")
            found[name] = part(offers, needs)
    tour = Tour(folder)
    tend = Memtend(tour.home, tour.repo)
    staged, unwanted = tend.memory_add("Be brief."), tend.memory_add("Be slow.", target="user")
    answers = {
        "memory_add": staged,
        "audit": tend.audit(),
        "review": tend.review(),
        "trim": tend.trim(force=True, target=70),
        "trim_apply": tend.trim_apply("MEMORY 2"),
        "diff": tend.diff("memory", staged["id"]),
        "approve": tend.approve("memory", staged["id"]),
        "reject": tend.reject("memory", unwanted["id"], reason="no"),
        "curate_run": tend.curate_run(model="fake", ref="curate/new", dry_run=True),
        "curate_merge": tend.curate_merge("curate/waiting"),
        "undo": tend.undo(),
        "call": tend.call("skills sweep", force=True, dry_run=True),
    }
    return found | {f"{name} gives": part(fields_of(data)) for name, data in answers.items()}


SURFACES = {look.__name__: look for look in (commands, replies, routes, tools, python_api)}


def _as_lines(surfaces):
    """JSON with one part to a line."""
    blocks = []
    for name, parts in surfaces.items():
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in parts.items())
        blocks.append(f'"{name}": {{\n' + ",\n".join(lines) + "\n}")
    return "{\n" + ",\n".join(blocks) + "\n}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(_as_lines({name: look(Path(scratch, name)) for name, look in SURFACES.items()}))
