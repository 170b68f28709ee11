"""A failure that looks like drift may be about one record, and a patch would break the others."""

from memtend.hosts.skills.recipe import read_recipe
from memtend.hosts.skills.skill_text import split_skill
from memtend.skills.heal.case import Case
from memtend.skills.heal.rules import addresses_for_every_call

_OF_A_RECORD = ("moved", "gone", "shape")


def why_not_general(case: Case) -> str | None:
    """None if the failure may be the API's."""
    failure, request = case.incident.failure, read_recipe(split_skill(case.text)).request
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
