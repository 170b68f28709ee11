"""A program written against the first release still works. Never regenerate its record."""

import json
from pathlib import Path

import pytest

from tests.releases.surface import SURFACES, part

RELEASED = json.loads(Path(__file__).with_name("surface-1.json").read_text("utf-8"))


def is_offered(fact, offers):
    """A text that is no longer limited to a list of values still allows each released one."""
    path, is_value, _ = fact.partition(" = ")
    is_limited = any(other.startswith(f"{path} = ") for other in offers)
    return fact in offers or bool(is_value and not is_limited and f"{path}: string" in offers)


def breaks(released, today):
    for name, then in released.items():
        if name not in today:
            yield f"{name} is gone"
            continue
        now = today[name]
        lost = (fact for fact in then["offers"] if not is_offered(fact, now["offers"]))
        yield from (f"{name} lost {fact}" for fact in lost)
        for argument in now["needs"]:
            # A new, optional object may have required fields of its own.
            is_in_old_object = any(
                fact.startswith(f"{argument.rpartition('.')[0]}:") for fact in then["offers"]
            )
            if argument not in then["needs"] and (argument.count(".") < 2 or is_in_old_object):
                yield f"{name} now needs {argument}"


@pytest.mark.parametrize("surface", RELEASED)
def test_all_that_was_released_is_still_there(surface, tmp_path):
    assert list(breaks(RELEASED[surface], SURFACES[surface](tmp_path))) == []


def test_a_loss_or_a_new_demand_is_a_break_and_an_addition_is_not():
    released = {"a": part([".x: string", ".y: object"]), "b": part([])}
    today = {"a": part([".y: object", ".z: object"], [".z", ".y.inner", ".z.inner"]), "c": part([])}
    assert list(breaks(released, today)) == [
        "a lost .x: string",
        "a now needs .y.inner",
        "a now needs .z",
        "b is gone",
    ]


def test_only_a_text_without_limits_stands_in_for_a_released_value():
    released = {"a": part([".free = X", ".other = X", ".number = X", ".gone = X"])}
    today = {"a": part([".free: string", ".other: string", ".other = Y", ".number: integer"])}
    assert list(breaks(released, today)) == [
        "a lost .gone = X",
        "a lost .number = X",
        "a lost .other = X",
    ]
