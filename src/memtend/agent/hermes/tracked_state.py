"""Whether a git repository of the user's has taken in our folder, with its copies of everything."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from memtend.agent.hermes.finding import Finding
from memtend.core.errors import MemtendError
from memtend.corpus.git import Git
from memtend.hosts.host import Host

_CONTENTS = "exact copies of memory and skills, and perhaps of credentials"


def check_tracked_state(host: Host) -> Iterator[Finding]:
    """Ask every repository above the folder, as one may lie inside another."""
    state = host.state.resolve()
    for top in state.parents:
        try:
            if (top / ".git").exists():
                yield from _check_repository(top, state)
        except MemtendError as error:
            message = (
                f"Whether the repository at {top} tracks {state} is not known. {error.message}"
            )
            yield Finding("warning", message, " ".join(error.suggestions))


def _check_repository(top: Path, state: Path) -> Iterator[Finding]:
    git, name = Git(top), state.relative_to(top).as_posix()
    rewrite = (
        "To clear the history, run in a fresh clone: "
        f"git filter-repo --invert-paths --path {shlex.quote(name)}, and force-push. "
        "If it was ever pushed, rotate the credentials that your memory and skills have held."
    )
    if git.run("ls-files", "--", name):
        untrack = shlex.join(["git", "-C", str(top), "rm", "-rf", "--cached", "--", name])
        yield Finding(
            "problem",
            f"The git repository at {top} tracks {name}/, which holds {_CONTENTS}.",
            f"Run `{untrack}`, which keeps the files on disk, and commit. "
            f"Earlier commits, and every remote and clone that has them, still hold it. {rewrite}",
        )
    elif git.run("rev-list", "--all", "--full-history", "-1", "--", name):
        yield Finding(
            "warning",
            f"The history of the git repository at {top} holds {name}/, with {_CONTENTS}. "
            "So does every remote and clone that has those commits.",
            rewrite,
        )
