"""The names that we take from Hermes's private modules, which any release may move.

Each is looked up by itself when it is needed, so that a missing one costs only its own feature.
"""

from contextlib import suppress
from importlib import import_module
from typing import Any, NamedTuple


class MissingError(Exception):
    """This Hermes has no such function."""


class Function(NamedTuple):
    name: str
    modules: tuple[str, ...]
    """Where it may be, newest first."""
    cost: str
    """What is lost without it, for the owner to read."""

    def __call__(self, *arguments: object) -> Any:
        if (function := self.find()) is None:
            raise MissingError(self.name)
        try:
            return function(*arguments)
        except TypeError as error:  # it takes other arguments in this release
            raise MissingError(self.name) from error

    def find(self) -> Any:
        for module in self.modules:
            with suppress(Exception):  # whatever keeps a module from loading
                return getattr(import_module(module), self.name)
        return None


is_gate_on = Function(
    "write_approval_enabled",
    ("tools.write_approval",),
    "memtend stages each gated write itself, so Hermes's terminal does not ask at once",
)
origin = Function(
    "current_origin",
    ("tools.write_approval",),
    "the background review's writes are taken for those of the agent's turn",
)
resolve_path = Function(
    "_resolve_path_for_task",
    ("tools.file_tools",),
    "while a gate is on, write_file and patch need an absolute path",
)
skill_roots = Function(
    "get_all_skills_dirs",
    ("agent.skill_utils",),
    "the skills gate guards any folder with a SKILL.md, also outside the library",
)
clear_skill_index = Function(
    "clear_skills_system_prompt_cache",
    ("agent.prompt_builder",),
    "the agent's list of skills shows an approved change only after a restart",
)
load_yaml = Function(
    "safe_load",
    ("hermes_yaml", "yaml"),
    "if memtend cannot be started, writes are refused even with the gate off",
)
running_agent = Function(
    "get_active_subagent_parent",
    ("agent.subagent_lifecycle",),
    "no notes are handed over, unless Hermes calls its hooks in the agent's own thread",
)
"""Not among `FUNCTIONS`, as a Hermes without it does call them there."""
FUNCTIONS = (is_gate_on, origin, resolve_path, skill_roots, clear_skill_index, load_yaml)


def is_background() -> bool:
    """Whether the review that follows a turn is the caller."""
    try:
        return bool(origin() == "background_review")
    except MissingError:
        return False
