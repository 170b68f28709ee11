"""Go through a trim proposal on a terminal, one entry or merge at a time."""

import sys
from collections.abc import Sequence

from memtend.cli import ask
from memtend.cli.call import Call
from memtend.cli.page import Page, has_colour
from memtend.cli.views.terminal import unit_page
from memtend.client.trims import Answer, Decision, Item, units


def walk(call: Call, items: Sequence[Item], choose: ask.Chooser = ask.by_line) -> Answer:
    """Ask about each in turn. Nothing is applied until the end, so Ctrl-C changes nothing."""
    decisions, steps = [], units(items)
    for number, unit in enumerate(steps, 1):
        page = Page().line().line((f"Entry {number} of {len(steps)}", "dim"))
        call.show(page.extend(unit_page(unit, has_colours=has_colour(sys.stdout))))
        first = "delete" if unit[0].verdict == "KEEP" else "apply"
        options = [first, "keep"] if unit[0].group else [first, "keep", "edit"]
        choice = choose(*options, "skip", "finish", default="skip")
        if choice == "finish":
            break
        decisions += [decision for item in unit if (decision := _decision(call, item, choice))]
    print()
    return Answer(tuple(decisions))


def _decision(call: Call, item: Item, choice: str) -> Decision | None:
    if choice == "apply":
        return Decision("apply", item.name)
    if choice == "keep":
        return Decision("keep", item.name)
    if choice == "delete":
        return Decision("remove", item.name)
    while choice == "edit" and (text := ask.read_line("New text (empty to skip): ")):
        if problem := call.client.trims.refusal_of(item, text):
            print(f"Refused: {problem}.")
        else:
            return Decision("rewrite", item.name, text)
    return None
