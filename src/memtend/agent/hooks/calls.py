"""What an agent's hook is given, and what its side tells the core about that."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple


class Call(NamedTuple):
    event: str
    tool: str
    input: Mapping[str, Any]
    cwd: str
    session: str = ""
    prompt: str = ""
    transcript: str = ""
    """The path of the conversation's log."""


class CannotApply(Exception):  # noqa: N818
    """An edit does not fit its file. The message is a sentence for the agent."""


class Edit(NamedTuple):
    """What a call does to one file."""

    path: str
    apply: Callable[[str | None], str | None]
    """Gives the new text for an old one, where None is no file. It may be called several times."""
    source: str | None = None
    """The file whose text `apply` is given, if that is another."""


class Places(NamedTuple):
    """The files and folders that the gate guards. A relative one counts in any folder.

    `*` stands for one whole part of a path.
    """

    memory: tuple[str, ...]
    skills: tuple[str, ...]
    refused: Mapping[str, str] = {}
    """Where nothing is staged, each with the reason that the agent is told."""


class Hook(NamedTuple):
    agent: str
    home: Callable[[], str]
    """Gives the agent's folder, where none is named."""
    places: Callable[[str, str], Places]
    """Gives them for the agent's folder and the working directory."""
    edits: Callable[[Call], Sequence[Edit]]
    file_tool: str
    """What the agent should write with, in place of a shell."""
    is_own_work: Callable[[Call, str], bool] = lambda call, home: False
    """Tells, for the agent's folder, whether a call is the program's own upkeep, which passes."""
