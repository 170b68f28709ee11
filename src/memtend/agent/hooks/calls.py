"""What an agent's hook is given, and what its side tells the core about that.

These are plain classes because every edit waits for them: importing `typing` or `dataclasses`
would add a sixth to that time.
"""

from collections.abc import Callable, Mapping, Sequence


class Call:
    """One call of a hook. `transcript` is the path of the conversation's log."""

    def __init__(
        self,
        event: str,
        tool: str,
        input: Mapping[str, object],
        cwd: str,
        session: str = "",
        prompt: str = "",
        transcript: str = "",
    ) -> None:
        self.event, self.tool, self.input, self.cwd = event, tool, input, cwd
        self.session, self.prompt, self.transcript = session, prompt, transcript


class CannotApply(Exception):  # noqa: N818
    """An edit does not fit its file. The message is a sentence for the agent."""


class Edit:
    """What a call does to one file.

    `apply` gives the new text for an old one, where None is no file, and may be called several
    times. `source` is the file whose text it is given, if that is another.
    """

    def __init__(
        self, path: str, apply: Callable[[str | None], str | None], source: str | None = None
    ) -> None:
        self.path, self.apply, self.source = path, apply, source


class Places:
    """The files and folders that the gate guards. A relative one counts in any folder.

    `*` stands for one whole part of a path.
    """

    def __init__(self, memory: tuple[str, ...], skills: tuple[str, ...]) -> None:
        self.memory, self.skills = memory, skills
        self.refused: dict[str, str] = {}
        """Where nothing is staged, each with the reason that the agent is told."""


class Hook:
    """One agent's side of the gate."""

    def __init__(
        self,
        agent: str,
        home: Callable[[], str],
        places: Callable[[str, str], Places],
        edits: Callable[[Call], Sequence[Edit]],
        file_tool: str,
        is_own_work: Callable[[Call, str], bool] = lambda call, home: False,
    ) -> None:
        self.agent, self.edits = agent, edits
        self.home = home
        """Gives the agent's folder, where none is named."""
        self.places = places
        """Gives them for the agent's folder and the working directory."""
        self.file_tool = file_tool
        """What the agent should write with, in place of a shell."""
        self.is_own_work = is_own_work
        """Tells, for the agent's folder, whether a call is the program's own upkeep."""
