"""The story of a Claude Code project whose memory has outgrown what Claude Code loads."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from memtend.cli.demos.stage import Stage
from memtend.client import Client

_INSTRUCTIONS = """\
# Crumb

Orders and tills for a chain of bakeries.

- Always use pnpm, never npm.
- Run `pnpm run typecheck` before you push.
"""
_TOPICS = {
    "flour.md": "The mill delivers flour on Tuesdays, and wants the order by Friday noon.",
    "ovens.md": "The deck oven in Bath runs twenty degrees hot.",
}
_TOP = """\
- [Flour](flour.md) — when the mill delivers
- [Holidays](holidays.md) — opening hours at Christmas
- Use npm to install packages.
"""
_TOWNS = ("Bath", "Wells", "Frome", "Yeovil", "Taunton", "Bristol", "Devizes", "Swindon")
_SHELVES = 22
_ALLERGENS = "Never remove an allergen from a product without asking Maya."
_END = f"\n## Rules\n\n- {_ALLERGENS}\n- Always refund to the card that paid.\n"


def play(stage: Stage) -> str:
    home, project = stage.home / "claude", stage.home / "crumb"
    stage = replace(stage, home=home, project=project, agent="claude")
    with _state_in(project.parent / "state"):
        index = _plant(home, project)
        stage.say("Claude Code loads 200 lines of its memory index. This one has grown past that.")
        stage.run("audit")
        _make_room(stage)
        _put_back(stage, index)
    return "memtend audit --agent claude"


@contextmanager
def _state_in(folder: Path) -> Iterator[None]:
    """Keep the story's history out of the user's data folder."""
    before = os.environ.get("MEMTEND_STATE", "")
    os.environ["MEMTEND_STATE"] = str(folder)
    try:
        yield
    finally:
        os.environ["MEMTEND_STATE"] = before


def _plant(home: Path, project: Path) -> Path:
    """Write the project and Claude Code's memory of it. Give the path of the index."""
    home.mkdir()
    project.mkdir()
    (project / "CLAUDE.md").write_text(_INSTRUCTIONS, "utf-8")
    (project / "AGENTS.md").write_text("- Never put a real card number in a test.\n", "utf-8")
    (project / "package.json").write_text(json.dumps({"scripts": {"check": "tsc"}}), "utf-8")
    host = Client(home, agent="claude", project=project).locate()
    memory = host.home / host.note_folders[0]
    memory.mkdir(parents=True)
    for name, text in _TOPICS.items():
        (memory / name).write_text(f"{text}\n", "utf-8")
    (memory / "MEMORY.md").write_text(_TOP + "".join(map(_sensors, _TOWNS)) + _END, "utf-8")
    return memory / "MEMORY.md"


def _sensors(town: str) -> str:
    lines = (
        f"- Shelf sensor {n} is at s{n}.{town.lower()}.example.\n" for n in range(1, _SHELVES + 1)
    )
    return f"\n## {town} shop\n\n{''.join(lines)}"


def _make_room(stage: Stage) -> None:
    stage.say("A trim proposes to move detail into topic files, each with a line in the index.")
    proposal = stage.run("trim", is_shown=False)
    moves = [item.index for item in proposal.entries if item.is_suggested]
    stage.say(f"It suggests {len(moves)} moves. You would read them; here we take them all.")
    stage.run(f"trim apply MEMORY.md {' '.join(map(str, moves))}", is_shown=False)
    stage.run("status")


def _put_back(stage: Stage, index: Path) -> None:
    stage.say("Overnight, Claude Code consolidates its memory, and drops a rule without a word.")
    text = index.read_text("utf-8").replace(f"- {_ALLERGENS}\n", "")
    index.write_text(text.replace("- Use npm to install packages.\n", ""), "utf-8")
    [change] = stage.run("drift")["drift"]
    [rule] = (part for part in change.parts if _ALLERGENS in part.diff)
    stage.say("The rule goes back. The rest of the change stands.")
    stage.run(f"drift revert '{rule.id}'")
    stage.say("What stays dropped can still be found.")
    stage.run("recall npm")
