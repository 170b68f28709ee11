"""Check each patch for a failing skill, whoever wrote it, and look for one with no model.

The rules do what the server says, try that, and go on if it then says more.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from memtend.core import limits
from memtend.hosts.library import Entry
from memtend.hosts.skills.placeholders import arguments_in, paths_in
from memtend.hosts.skills.recipe import PLAIN, Recipe, Request, read_recipe, request_in, split_skill
from memtend.hosts.skills.skill_file import skill_problem
from memtend.skills.heal.new_address import new_addresses
from memtend.skills.heal.new_reply import renamed_fields
from memtend.skills.heal.new_request import (
    allowed_methods,
    demanded_versions,
    guessed_parameters,
    moved_credentials,
    renamed_parameters,
)
from memtend.skills.incidents import Incident
from memtend.skills.library import Library
from memtend.skills.running.failure import Failure
from memtend.skills.running.runner import Call
from memtend.skills.trial import Attempt, try_unasked
from memtend.text.diff import changed_lines
from memtend.text.secrets.find import PLACEHOLDER, find_secrets

STALE_LINES = 3
"""How many lines of a plain skill may change when the error points to none."""
_OF_A_RECORD = ("moved", "gone", "shape")


@dataclass(frozen=True)
class Cure:
    text: str
    attempt: Attempt


@dataclass(frozen=True)
class Case:
    library: Library
    entry: Entry
    text: str
    incident: Incident
    shape: dict[str, str]
    """Of the last good reply."""
    good_arguments: dict[str, Any] | None
    """Of the call that gave that reply."""

    def attempt(self, text: str) -> Attempt:
        return try_unasked(self.library, self.entry, text, self.incident.arguments)

    def control(self, text: str) -> Call | None:
        """Repeat the last good call, if it differs from the failed one and is safe to repeat."""
        if self.good_arguments is None or self.good_arguments == self.incident.arguments:
            return None
        return try_unasked(self.library, self.entry, text, self.good_arguments).call

    def objection(self, text: str) -> str | None:
        """Say why a patch is refused. It could pass its trial by asking or sending less."""
        if problem := skill_problem(text):
            return problem
        old, new = split_skill(self.text), split_skill(text)
        was, now = read_recipe(old), read_recipe(new)
        added = "\n".join(changed_lines(self.text, text)[1])
        if (old.name(""), was.kind) != (new.name(""), now.kind):
            return "it changes the skill's name or kind"
        if PLACEHOLDER in added or find_secrets(added, self.library.secrets):
            return "it writes a credential, or its placeholder, into the skill"
        if was.kind == PLAIN:
            return _too_wide(self.text.split("\n"), text.split("\n"))
        checks_less = len(now.needs(new.body)) < len(was.needs(old.body))
        if checks_less or _shown(new.body) < _shown(old.body):
            return "it checks or shows less of the reply than before"
        sent, sends = (arguments_in(r.request and r.request.templates) for r in (was, now))
        if was.request and (not now.request or sent - sends):
            return "it no longer sends every argument"
        return None


def _too_wide(old: list[str], new: list[str]) -> str | None:
    if len(old) != len(new):
        return "it adds or removes lines, and only stale lines may change"
    changed = sum(one != other for one, other in zip(old, new, strict=True))
    return f"it changes more than {STALE_LINES} lines" if changed > STALE_LINES else None


def _shown(body: str) -> int:
    return sum(path[0] == "response" for path in paths_in(body))


def cure_by_rules(case: Case) -> Cure | None:
    seen, waiting, trials = {case.text}, [(case.text, case.incident.failure)], 0
    redirected: Cure | None = None
    while waiting:
        text, failure = waiting.pop()
        recipe = read_recipe(split_skill(text))
        stated = list(_patches(case, text, recipe, failure))
        may_guess = failure.cause == "parameter" and not stated
        patches = dict.fromkeys(guessed_parameters(text, recipe, failure) if may_guess else stated)
        candidates = [patch for patch in patches if patch not in seen and not case.objection(patch)]
        for candidate in candidates[: limits.HEAL_TRIALS - trials]:
            seen.add(candidate)
            attempt, trials = case.attempt(candidate), trials + 1
            if attempt.call is None:
                # With no trial to choose between them, several guesses are none.
                if len(candidates) == 1:
                    return Cure(candidate, attempt)
            elif attempt.failure is None:
                if attempt.call.notice is None:
                    return Cure(candidate, attempt)
                # It works, but a patch that needs no redirect would be better.
                redirected = redirected or Cure(candidate, attempt)
                waiting.append((candidate, attempt.call.notice))
            elif not may_guess and _says_more(attempt.failure, failure):
                waiting.append((candidate, attempt.failure))
    return redirected


def _says_more(new: Failure, old: Failure) -> bool:
    return new.is_drift and (new.message, new.body) != (old.message, old.body)


def _patches(case: Case, text: str, recipe: Recipe, failure: Failure) -> Iterator[str]:
    if (request := recipe.request) is None:
        return
    yield from addresses_for_every_call(case, text, request, failure)
    if failure.cause == "parameter":
        versions = list(demanded_versions(text, request, failure))
        yield from versions or renamed_parameters(text, request, failure)
    if failure.cause in ("auth", "parameter"):
        yield from moved_credentials(text, request, failure)
    if failure.cause == "method":
        yield from allowed_methods(text, request, failure)
    if failure.missing:
        yield from _new_fields(case, text, recipe, failure)


def _new_fields(case: Case, text: str, recipe: Recipe, failure: Failure) -> Iterator[str]:
    if control := case.control(text):
        if control.failure is None:
            return  # the field is there, only not in this record
        if control.failure.missing:
            failure = control.failure  # old and new values compare only within one record
    yield from renamed_fields(text, recipe, failure, case.shape)


def addresses_for_every_call(
    case: Case, text: str, request: Request, failure: Failure
) -> list[str]:
    """List the patches of the address that also follow from the last good call's redirect."""
    ours = list(new_addresses(text, request, failure, case.incident.arguments))
    control = case.control(text) if failure.moved_to else None
    if control is None or control.arguments.keys() != case.incident.arguments.keys():
        return ours
    if (other := control.failure or control.notice) and other.moved_to:
        theirs = list(new_addresses(text, request, other, control.arguments))
        return [patch for patch in ours if patch in theirs]
    return ours


def why_not_general(case: Case) -> str | None:
    """Say why the failure concerns one record only, so that a patch would break the others."""
    failure, request = case.incident.failure, request_in(case.text)
    if request is None or failure.cause not in _OF_A_RECORD:
        return None
    control = case.control(case.text)
    if control and not control.failure and (failure.cause == "shape" or not control.notice):
        return "The last good call still works as it did, so this concerns these arguments only."
    if failure.cause == "moved":
        addresses = addresses_for_every_call(case, case.text, request, failure)
        if set(addresses) <= {case.text}:
            return "The new address is not one that would serve every call, so nothing is patched."
    return None
