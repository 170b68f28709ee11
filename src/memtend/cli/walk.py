"""Go through a trim proposal on a terminal, one entry at a time."""

import sys
from collections.abc import Sequence

from memtend.cli import ask
from memtend.cli.page import Page
from memtend.cli.views.terminal import item_page
from memtend.profile.home import Store
from memtend.trim.proposal import Item
from memtend.trim.rewrites import unsafe_text
from memtend.trim.words import Answer, Decision


def walk(items: Sequence[Item], choose: ask.Chooser = ask.by_line) -> Answer:
    """Nothing is applied until the walk ends, so Ctrl-C leaves all as it was."""
    decisions = []
    for number, item in enumerate(items, 1):
        Page().line().line((f"Entry {number} of {len(items)}", "dim")).extend(
            item_page(item)
        ).print(sys.stdout)
        first = "delete" if item.verdict == "KEEP" else "apply"
        choice = choose(first, "keep", "edit", "skip", "finish", default="skip")
        if choice == "finish":
            break
        if decision := _decision(item, choice):
            decisions.append(decision)
    print()
    return Answer(tuple(decisions))


def ask_store(index: int) -> Store:
    print(f"Both files have a §{index}. Which do you mean?")
    return "MEMORY" if ask.by_line("memory", "user") == "memory" else "USER"


def _decision(item: Item, choice: str) -> Decision | None:
    if choice == "apply":
        return Decision("apply", item.name)
    if choice == "keep":
        return Decision("keep", item.name)
    if choice == "delete":
        return Decision("remove", item.name)
    while choice == "edit" and (text := ask.read_line("New text (empty to skip): ")):
        if problem := unsafe_text(text, frozenset()):
            print(f"Refused: {problem}.")
        else:
            return Decision("rewrite", item.name, text)
    return None
