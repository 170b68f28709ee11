"""Call all that a surface offers, as its own registry lists it, and give what came out.

Arguments are built from each declaration. A parameter that names something gets its values from
`samples`, and any other text is filled with credentials.
"""

import argparse
import io
import json
import re
from dataclasses import replace
from itertools import product
from typing import NamedTuple, get_args

import msgspec

from memtend.agent.hermes import bridge
from memtend.agent.mcp.toolbox import Toolbox, parse_grant
from memtend.api import Memtend, MemtendError
from memtend.cli import chat, parser
from memtend.cli.catalogue import COMMANDS
from memtend.cli.chat.plain import restored
from memtend.cli.chat.verbs import SLOW_VERBS, VERBS
from memtend.cli.output import Output
from memtend.web.api import ROUTES
from tests.exits.world import ALL, BRANCH, IN_ENV, LONG, RECORD
from tests.harness import skill_text
from tests.models.server import Raw

MODEL = "openai:any"
# These would fetch from the internet, look up a host, or play for seconds on a sample of their own.
_ONLY_WITH = {
    "demo": [["--keep"]],
    "models fetch": [["--from", "no-such-folder"]],
    "serve": [["--port", "0"]],
}


class Left(NamedTuple):
    """What one call let out."""

    name: str
    text: str
    has_worked: bool = True


def samples(world, where):
    """Values by a parameter's name. `where` is the command, route or tool."""
    is_of_skills = "skill" in where or "try" in where
    ids = world.writes["skills" if is_of_skills else "memory"]
    if "drift" in where:
        ids = ["MEMORY", "edited"]
    elif "trim" in where:
        ids = [world.proposal]
    elif where.startswith("/api/change"):
        ids = [*world.writes["memory"], *world.writes["skills"], "edited", world.proposal, BRANCH]
    elif where.startswith("/api/write"):
        ids = world.writes["memory"] + world.writes["skills"]
    skills = ["deploy", "greet", "weather", "broken", "retired", "fresh"]
    if re.search("create|pin|delete|edit|write.file|remove.file", where):
        skills = ["deploy", "another"]
    texts = {
        "--file": skill_text("another", LONG),
        "--pairs": json.dumps({"a": LONG, "b": f"Less. {ALL}"}),
        "--rulings": json.dumps({"path": RECORD, "verdict": "archive", "reason": ALL}),
        "--charter": ALL,
    }
    if where == "memory batch":
        texts["--file"] = json.dumps([{"action": "add", "content": ALL}])
    files = {flag[2:]: [world.given(flag[2:], text)] for flag, text in texts.items()}
    names = {"names": [[name] for name in skills]} if where == "skill_combine" else {}
    if where in ("skills tidy", "skills merge"):
        names = {"names": skills}
    if where.startswith("/api/entry"):
        names = {"store": ["MEMORY"], "text": ["Likes tea.", ALL]}
    if where.endswith("reject-warned"):
        names = {"warning": ["secret"]}
    return files | {
        **dict.fromkeys(("id", "ids", "names"), ids),
        **dict.fromkeys(("name", "skill"), skills),
        **dict.fromkeys(("old", "old_text"), ("Yesterday I fixed", ALL)),
        "path": ["references/staging.md" if "skill" in where else RECORD],
        "ref": ["curate/another" if re.search("run|collapse", where) else BRANCH],
        "into": ["edited"],
        **names,
        "event": world.events,
        "proposal": [world.proposal],
        "record": [str(world.outbox / "recording")],
        "model": [MODEL, f"command:{world.program('model')}"],
        "query": ["staging", ALL],
        "find": ["2. See", "Use staging"],
        "content": [skill_text("another", LONG)],
        "key": ["notes", "notes.text"],
        "entries": ["USER 1"],
        "words": ["reject all", f"rewrite MEMORY 1 as {ALL}"],
        "entity": [f"host:{IN_ENV}"],
        "arg": [f"city={ALL}"],
        "args": [{"city": ALL}],
        "tools": ["all"],
        "older_than": ["1d"],
        "tip": [world.repo.sha(BRANCH)],
        **dict.fromkeys(("title", "claim"), ("Tea", ALL)),
    }


def command_lines(world, name):
    """Each choice of its required arguments, and then the first with each other one in turn."""
    if name in _ONLY_WITH:
        return _ONLY_WITH[name]
    known = samples(world, name)

    def spellings(argument):
        settings = argument.settings
        if settings.get("action") == "store_true":
            return [[argument.spelling]]
        is_number = settings.get("metavar") in ("N", "X", "PERCENT")
        values = settings.get("choices") or known.get(argument.name, ["1" if is_number else ALL])
        if argument.spelling.startswith("-"):
            return [[f"{argument.spelling}={value}"] for value in list(values)[:2]]
        return [[value] for value in values]

    arguments = parser.load_command(name).arguments
    needed = [a for a in arguments if a.settings.get("required") or a.spelling[0] != "-"]
    if any(argument.name == "model" for argument in arguments) and name.startswith("curate"):
        needed += [argument for argument in arguments if argument.name == "model"]
    lines = [[w for words in row for w in words] for row in product(*map(spellings, needed))]
    options = [words for a in arguments if a not in needed for words in spellings(a)]
    options += [[*words, f"--model={MODEL}"] for words in options if "--record" in words[0]]
    force = ["--force"] if ["--force"] in options else []
    is_optional = all(a.settings.get("nargs") in ("?", "*") for a in needed)
    bare = [[], *(words for words in options if re.fullmatch(r"[^=]*|--pairs.*", words[0]))]
    return [
        *lines,
        *([*lines[0], *force, *words] for words in options),
        *(bare if needed and is_optional else []),
    ]


def commands(world, monkeypatch):
    """Each is run once, and its result or error printed both as a page and as JSON."""
    for method in ("result", "error"):
        monkeypatch.setattr(Output, method, _in_both_forms(getattr(Output, method)))
    for name in COMMANDS:
        lines = command_lines(world, name)
        assert any(_parses(name, words) for words in lines), f"nothing parses for {name}"
        for words in lines:
            if name == "memory split":
                bullets = ("- " + entry.replace("\n", "\n  ") for entry in world.home.entries())
                world.home.write("\n".join(["# Memory", *bullets]))
            ran = world.run(*name.split(), *words)
            yield Left(name, ran.out + ran.err, ran.status in (0, 3))
            world.reset()


def _in_both_forms(show):
    def twice(output, outcome):
        show(replace(output, json=False), outcome)
        return show(replace(output, json=True), outcome)

    return twice


def _parses(name, words):
    try:
        return isinstance(
            parser.command_parser(name).parse_intermixed_args(words), argparse.Namespace
        )
    except MemtendError:
        return False


def python_api(world):
    """It has the commands' own data, so the first call of each is enough."""
    api = Memtend(world.home.path, world.repo.path)
    for name in COMMANDS:
        words = command_lines(world, name)[0]
        flags = dict((*word[2:].split("=", 1), True)[:2] for word in words if word[:2] == "--")
        try:
            yield Left(name, repr(api.call(name, *(w for w in words if w[:2] != "--"), **flags)))
        except MemtendError as error:
            yield Left(name, repr([error, vars(error)]), False)
        world.reset()


def python_methods(world):
    """Each named method, with each of its calls."""
    api = Memtend(world.home.path, world.repo.path)
    writes = [(subsystem, id_) for subsystem, ids in world.writes.items() for id_ in ids]
    calls = {
        **{name: [()] for name in ("audit", "review", "trim")},
        **dict.fromkeys(("diff", "approve", "reject"), (*writes, ("memory", IN_ENV))),
        "trim_apply": [("reject all",), (f"rewrite MEMORY 1 as {ALL}",)],
        "memory_add": [("Likes tea.",), (ALL,)],
        "curate_run": [()],
        "curate_merge": [(BRANCH,), (ALL,)],
        "undo": [(event,) for event in world.events],
    }
    flags = {"trim": {"force": True}, "curate_run": {"model": "fake", "ref": "curate/another"}}
    assert {*calls, "call"} == {name for name in vars(Memtend) if name[0] != "_"} - vars(api).keys()
    for name, arguments in ((name, one) for name, all_ in calls.items() for one in all_):
        try:
            yield Left(name, repr(getattr(api, name)(*arguments, **flags.get(name, {}))))
        except MemtendError as error:
            yield Left(name, repr([error, vars(error)]), False)
        world.reset()


def calls_of(schema, known):
    """Arguments that fit a JSON Schema: the required ones, and then each other one in turn."""
    parts = schema.get("$defs", {})

    def values(name, rule):
        rule = parts[rule["$ref"].rpartition("/")[2]] if "$ref" in rule else rule
        if "anyOf" in rule:
            return values(name, next(r for r in rule["anyOf"] if r.get("type") != "null"))
        if "enum" in rule:
            return rule["enum"]
        if name in known:
            return list(known[name])
        if rule.get("type") == "array":
            return [[], values(name, rule["items"])[:1]]
        if rule.get("type") == "object":
            return list(objects(rule))
        return {"string": [ALL], "boolean": [True]}.get(rule.get("type"), [1])

    def objects(rule):
        rules, required = rule.get("properties", {}), rule.get("required", [])
        rows = product(*(values(name, rules[name]) for name in required))
        firsts = [dict(zip(required, row, strict=True)) for row in rows]
        yield from firsts
        force = {"force": True} if "force" in rules else {}
        for name in (name for name in rules if name not in required):
            yield from (firsts[0] | force | {name: value} for value in values(name, rules[name]))

    return values("", schema)


def routes(world, panel):
    """The readers go first, as they show the digests that a decision needs."""
    digests = {}
    for route in sorted(ROUTES, key=lambda route: route.method):
        name, path = f"{route.method} {route.path}", route.path.removeprefix("/api/")
        known, statuses = samples(world, route.path), set()
        for given in calls_of(msgspec.json.schema(route.takes), known):
            subject = given.get("id") or (path.partition("/")[0], given.get("only"))
            if "digest" in given:
                given["digest"] = digests.get(subject, "0" * 64)
            reply = (panel.get if route.method == "GET" else panel.post)(path, **given)
            statuses.add(reply.status)
            if reply.status == 200 and "digest" in reply.data and route.method == "GET":
                digests[subject] = reply.data["digest"]
            if reply.status == 200 and path == "memory":
                [plain] = (e for e in reply.data["stores"][0]["entries"] if "Tea is" in e["text"])
                digests["entry", None] = plain["digest"]
            if reply.status == 200 and path == "corpus/record":
                digests[subject] = reply.data["contentHash"]
            if reply.status == 200 and path == "drift":
                digests |= {found["id"]: found["digest"] for found in reply.data["drift"]}
            yield Left(name, reply.text, reply.status == 200)
            world.wait_for_trim()
            world.reset()
        assert statuses != {400}, f"nothing parses for {name}"
    events = panel.events()
    next(events)
    world.home.stage("memory", action="add", content=LONG)
    kind, item = next(events)
    yield Left("GET /api/events", json.dumps(item), kind == "approval.requested")
    yield Left("no route", panel.raw("GET", f"/api/{IN_ENV}").text)


def tools(world):
    toolbox = Toolbox(world.home.path, world.repo.path, parse_grant("all"))
    listing = toolbox.listing()
    yield Left("the listing", repr(listing))
    for tool in listing:
        answers = []
        for given in calls_of(tool.schema, samples(world, tool.name)):
            answers.append(toolbox.call(tool.name, given))
            yield Left(tool.name, answers[-1].text, not answers[-1].is_error)
            world.reset()
        assert not all("Bad arguments" in a.text for a in answers), (
            f"nothing parses for {tool.name}"
        )


def plugin(world, monkeypatch):
    """Each kind of request, and each verb of the chat."""

    def ask(name, request):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(request).encode())))
        ran = world.run("bridge", "--json")
        world.reset()
        return Left(name, ran.out + ran.err, ran.status == 0 and "error: " not in ran.out)

    def converse(name, words):
        """The reply with all of its pages, and what is kept of it between them."""
        texts = []
        while not texts or "For more: /memtend next" in texts[-1]:
            request = {"format": 1, "ask": "chat", "words": "next" if texts else words}
            data = io.BytesIO(json.dumps(request).encode())
            monkeypatch.setattr("sys.stdin", io.TextIOWrapper(data))
            texts.append(restored(world.run("bridge", "--json").data["text"]))
            places = world.home.path.glob("memtend/chat/*.json")
            texts.insert(-1, "".join(place.read_text() for place in places))
        world.reset()
        return Left(name, "\n".join(texts), "error: " not in texts[1])

    write = {"action": "patch", "name": "greet", "old_string": ALL[:-1] + "?", "new_string": ""}
    known = samples(world, "skills") | {"payload": [write], "result": [{}], "name": ["recall"]}
    known |= {"arguments": [{"query": "staging"}], "words": ["help"]}
    place = {"holds": "command", "file": "SKILL.md", "line": 1, "start": 0, "end": 0}
    known |= {"step": [{"places": [place], "error": ALL, "command": ALL}]}
    for kind in get_args(bridge.Request):
        for request in calls_of(msgspec.json.schema(kind), known):
            yield ask(kind.__name__, request)
    ids = [*world.writes["memory"][:4], *world.writes["skills"]]
    names = ("", "staging", "MEMORY", "edited", "greet")
    answers = ("MEMORY 3", "MEMORY 3 as It is fixed.", f"USER 1 as {ALL}")
    decisions = (*ids, f"{ids[0]} {ALL}")
    endings = {
        **dict.fromkeys(("recall", "undo", "undo all", "log", "accept", "revert"), (*names, ALL)),
        **dict.fromkeys(("apply", "keep", "remove", "rewrite", "pin", "unpin"), answers),
        **dict.fromkeys(("diff", "approve", "reject", "replace"), decisions),
        **{verb: names for verb in (*VERBS, *SLOW_VERBS) if verb.startswith("skills ")},
        "park": (*decisions, "MEMORY 3"),
        "reject warned": ("", f"secret {ALL}"),
        "skills merge": ("deploy edited into edited",),
    }
    for verb in sorted({*VERBS, *SLOW_VERBS, *chat.READING_VERBS}):
        for ending in endings.get(verb, ("",)):
            yield converse(verb, f"{verb} {ending}")
    world.home.write(*world.home.entries(), f"The kettle listens on port 8412. {ALL}")
    rival = world.home.stage("memory", action="add", content=f"The kettle listens on port 9. {ALL}")
    yield converse("replace", f"replace {rival}")


def inquisitive_model(request):
    """Answers a model's request by calling every tool on offer, and then by giving up."""
    offered = [tool["function"] for tool in request.get("tools", [])]
    if not offered or any(message["role"] == "tool" for message in request["messages"]):
        return "{}"
    known = {
        "name": ["weather", "deploy"],
        "query": ["staging"],
        "path": [RECORD],
        "find": ["Use staging"],
        "script": [
            f"print(records())\nprint(read({RECORD!r}) * 9)\nraise OSError(read({RECORD!r}))"
        ],
        **{name: ["Nothing."] for name in ("replace", "content", "html", "to", "rel", "href")},
    }
    calls = [
        {"name": tool["name"], "arguments": json.dumps(given)}
        for tool in offered
        if tool["name"] != "finish"
        for given in calls_of(tool["parameters"], known)
    ]
    numbered = [{"id": str(n), "type": "function", "function": c} for n, c in enumerate(calls)]
    message = {"role": "assistant", "tool_calls": numbered}
    choice = {"index": 0, "finish_reason": "tool_calls", "message": message}
    return Raw(
        {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}
    )
