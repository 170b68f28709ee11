"""Ask the owner on a terminal, one entry at a time."""

import sys
from collections.abc import Collection

from memtend.cli.page import Page
from memtend.cli.views.terminal import item_page
from memtend.profile.home import Store
from memtend.trim.proposal import Item, Proposal
from memtend.trim.rewrites import unsafe_text
from memtend.trim.words import Answer, Decision


def walk(proposal: Proposal, done: Collection[str]) -> Answer:
    """Nothing is applied until the walk ends, so Ctrl-C leaves all as it was."""
    open_ = [
        i for i in proposal.entries if (i.verdict != "KEEP" or i.question) and i.name not in done
    ]
    decisions = []
    for number, item in enumerate(open_, 1):
        Page().line().line((f"{number} of {len(open_)}", "dim")).extend(item_page(item)).print(
            sys.stdout
        )
        first = "delete" if item.verdict == "KEEP" else "apply"
        choice = _choose(first, "keep", "rewrite", "skip", "finish", default="skip")
        if choice == "finish":
            break
        if decision := _decision(item, choice):
            decisions.append(decision)
    print()
    return Answer(tuple(decisions))


def ask_store(index: int) -> Store:
    print(f"Both files have a §{index}. Which do you mean?")
    return "MEMORY" if _choose("memory", "user") == "memory" else "USER"


def _decision(item: Item, choice: str) -> Decision | None:
    if choice == "apply":
        return Decision("apply", item.name)
    if choice == "keep":
        return Decision("keep", item.name)
    if choice == "delete":
        return Decision("remove", item.name)
    while choice == "rewrite" and (text := _read("New text (empty to skip): ")):
        if problem := unsafe_text(text, frozenset()):
            print(f"Refused: {problem}.")
        else:
            return Decision("rewrite", item.name, text)
    return None


def _choose(*options: str, default: str = "") -> str:
    prompt = "  ".join(f"[{option[0]}]{option[1:]}" for option in options)
    while True:
        typed = _read(f"{prompt} > ").lower() or default
        if typed and (matches := [option for option in options if option.startswith(typed)]):
            return matches[0]


def _read(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except EOFError:
        raise KeyboardInterrupt from None
