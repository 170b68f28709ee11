"""Heal with no model: do what the server says, try it, and go on if it then says more."""

from collections.abc import Iterator

from memtend.profile.front_matter import split_skill
from memtend.profile.recipe import read_recipe
from memtend.skills.heal.case import Case, Cure
from memtend.skills.heal.moved import new_addresses
from memtend.skills.heal.renamed_input import moved_credentials, renamed_parameters
from memtend.skills.heal.renamed_output import renamed_fields
from memtend.skills.running.failure import Failure

_MOST_TRIALS = 8


def cure_by_rules(case: Case) -> Cure | None:
    seen, waiting, trials = {case.text}, [(case.text, case.incident.failure)], 0
    while waiting:
        text, failure = waiting.pop()
        patches = dict.fromkeys(_patches(case, text, failure))
        candidates = [patch for patch in patches if patch not in seen and not case.objection(patch)]
        for candidate in candidates[: _MOST_TRIALS - trials]:
            seen.add(candidate)
            attempt, trials = case.attempt(candidate), trials + 1
            if attempt.failure is None:
                # With no trial to choose between them, several guesses are none.
                if attempt.call or len(candidates) == 1:
                    return Cure(candidate, attempt)
            elif attempt.failure.is_drift and attempt.failure.message != failure.message:
                waiting.append((candidate, attempt.failure))
    return None


def _patches(case: Case, text: str, failure: Failure) -> Iterator[str]:
    recipe = read_recipe(split_skill(text))
    if recipe.request is None:
        return
    yield from new_addresses(text, recipe.request, failure, case.incident.arguments)
    if failure.cause == "parameter":
        yield from renamed_parameters(text, recipe.request, failure)
    if failure.cause == "auth":
        yield from moved_credentials(text, recipe.request, failure)
    if failure.cause == "shape":
        yield from renamed_fields(text, recipe, failure, case.shape)
