"""Run a skill, and the skills that it is composed of. Nothing is counted or stored here."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.library import Entry
from memtend.hosts.skills.placeholders import TooLargeError, fill, fill_text, paths_in
from memtend.hosts.skills.recipe import PLAIN, Recipe, RecipeError, Request, Step, split_skill
from memtend.hosts.skills.skill_file import checked_recipe
from memtend.skills.library import Library
from memtend.skills.running import network, reply
from memtend.skills.running.arguments import (
    BadArgumentError,
    Typed,
    checked_arguments,
    unknown_arguments,
)
from memtend.skills.running.failure import Failure, RunError, fail
from memtend.skills.running.reply import shape
from memtend.skills.running.request import build, read_credentials
from memtend.text.secrets.find import redact

_PROBLEM_CHARS = 300


@dataclass
class Call:
    entry: Entry
    text: str = ""
    """Of the skill, as it ran."""
    arguments: dict[str, Any] = field(default_factory=dict)
    output: str = ""
    docs: str | None = None
    failure: Failure | None = None
    notice: Failure | None = None
    """It worked, but only by way of a permanent redirect."""
    shape: dict[str, str] = field(default_factory=dict)
    has_called: bool = False
    """It made a request of its own."""
    warnings: list[str] = field(default_factory=list)


class UnaskedError(Exception):
    """The run needs a request that nobody has agreed to."""


@dataclass
class Runner:
    library: Library
    is_unasked: bool = False
    """Nobody asked for this run, so it may only GET, and follows no redirect to another host."""
    withholds_credentials: bool = False
    calls: list[Call] = field(default_factory=list)
    """Each that ended, a step before the skill that it is part of."""
    _running: list[str] = field(default_factory=list)
    _deadline: float = field(default_factory=lambda: time.monotonic() + limits.SKILL_SECONDS)

    def run(self, name: str, arguments: Mapping[str, Any]) -> Call:
        entry = self.library.find_usable(name)
        if self.library.is_disabled(entry):
            problem = f"The skill {entry.name} is listed in skills.disabled."
            raise MemtendError("ERR_DISABLED", problem, "The owner can take it off that list.")
        return self.run_text(entry, self.library.approvals.text(entry), arguments)

    def run_text(self, entry: Entry, text: str, arguments: Mapping[str, Any]) -> Call:
        """Run this text. Its own failure is in the result; only a caller's mistake is raised."""
        call = Call(entry, text)
        self._running.append(entry.name)
        try:
            call.output = self._output(call, text, arguments)
        except BadArgumentError as error:
            problem = redact(error.problem, self.library.secrets)[:_PROBLEM_CHARS]
            raise BadArgumentError(problem, error.names, entry.name) from None
        except TooLargeError as error:
            call.failure = Failure("limit", f"{entry.name} failed: its text is {error}")
        except RunError as error:
            joint = "" if error.failure.status else "failed: "
            call.failure = replace(error.failure, message=f"{entry.name} {joint}{error}")
        finally:
            self._running.pop()
        self.calls.append(call)
        return call

    def _output(self, call: Call, text: str, arguments: Mapping[str, Any]) -> str:
        skill = split_skill(text)
        try:
            recipe = checked_recipe(skill)
        except RecipeError as error:
            place = f"{call.entry.path}:{skill.line_of(error.field)}"
            raise fail("malformed", f"{place}: {error}") from None
        call.docs = recipe.docs
        if recipe.kind == PLAIN:
            return skill.body
        call.arguments = checked_arguments(recipe.parameters, arguments)
        unknown = unknown_arguments(recipe.parameters, arguments)
        call.warnings += (f"{call.entry.name} {warning}" for warning in unknown)
        scope = dict(call.arguments)
        if recipe.request:
            scope["response"] = self._response(call, recipe, recipe.request, skill.body)
        scope["steps"] = {}
        defaulted = call.arguments.keys() - arguments.keys()
        for step in recipe.steps:
            try:
                output = self._step(step.id, step.skill, fill(step.args, scope))
            except BadArgumentError as error:
                raise _blame(step, error, defaulted) from None
            scope["steps"][step.id] = {"output": output}
        return fill_text(skill.body.strip(), scope)

    def _response(self, call: Call, recipe: Recipe, request: Request, body: str) -> Any:
        if self.is_unasked and request.method != "GET":
            raise UnaskedError(f"{call.entry.name} sends a {request.method}")
        is_withheld = self.withholds_credentials and len(self._running) == 1
        env = {} if is_withheld else read_credentials(self.library.host, request)
        outgoing, config = build(request, call.arguments, env), self.library.config
        seconds = min(limits.REQUEST_SECONDS, self._deadline - time.monotonic())
        allowed = config.texts("skills.allowed_hosts")
        answer = network.send(outgoing, allowed, seconds, stay=self.is_unasked)
        secrets = self.library.secrets
        data = reply.accept(
            answer, request, recipe.needs(body), call.arguments, outgoing.scrub, secrets
        )
        call.shape, call.has_called = shape(data), True
        if answer.moved_to:
            message = f"{call.entry.name} API has moved for good, and still answers by a redirect"
            call.notice = reply.describe(answer, "", outgoing.scrub, secrets, "moved", message)
        return data

    def _step(self, step_id: str, name: str, arguments: Mapping[str, Any]) -> str:
        entry = self.library.lookup(name)
        if entry and entry.name in self._running:
            raise fail("malformed", f"its steps form a cycle: {' → '.join([*self._running, name])}")
        if len(self._running) >= limits.SKILL_DEPTH:
            raise fail("limit", f"skills are nested past the depth of {limits.SKILL_DEPTH}")
        if len(self.calls) >= limits.SKILL_CALLS:
            raise fail("limit", f"one run may call {limits.SKILL_CALLS} skills at most")
        if time.monotonic() > self._deadline:
            raise fail("timeout", f"it ran for over {limits.SKILL_SECONDS} seconds")
        # A step's output is always text, even where the next skill wants a number.
        typed = {k: Typed(v) if isinstance(v, str) else v for k, v in arguments.items()}
        try:
            inner = self.run(name, typed)
        except BadArgumentError:
            raise
        except MemtendError as error:
            raise fail("malformed", f"step {step_id}: {error.message.rstrip('.')}") from None
        if inner.failure:
            raise fail("step", f"step {step_id}: {inner.failure.message}")
        return inner.output


def _blame(step: Step, error: BadArgumentError, defaulted: set[str]) -> Exception:
    """Blame the caller for a value that a step refuses if it came from there, else the skill."""
    templates = [step.args.get(name) for name in error.names]
    sources = {path[0] for path in paths_in(templates)} - defaulted
    problem = f"step {step.id}: {error.problem}"
    if sources and "steps" not in sources and all(map(paths_in, templates)):
        return BadArgumentError(problem, sources)
    return fail("malformed", f"step {step.id}: {error.message.rstrip('.')}")
