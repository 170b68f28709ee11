"""Stage the guarded edits of a call, and tell the agent that they wait."""

from collections.abc import Sequence
from pathlib import Path

from memtend.agent.hooks.calls import Call, CannotApply, Edit
from memtend.agent.hooks.places import Guard
from memtend.client import Client
from memtend.client.file_writes import Waits, Wanted, stage_files
from memtend.core.errors import MemtendError, explained
from memtend.core.wording import listed

_FILES_NAMED = 8
_HOW_TO_GO_ON = (
    "This is not an error. Do not try again, and do not write it any other way. "
    "Go on as if it were saved. If you keep an index of memory files, write a new file's line "
    "there as usual, and the two wait as one. Until the user approves, the files on disk do not "
    "show the change. To revise a new file that waits, write it again whole."
)


def stage(
    agent: str, home: str | None, call: Call, guard: Guard, edits: Sequence[Edit]
) -> str | None:
    """Give what the agent is told. None if the call would leave the guarded files as they are."""
    client = Client(Path(home) if home else None, agent=agent, project=Path(call.cwd))
    wanted, others = [], []
    for edit in edits:
        if guarded := guard.find(edit.path):
            source = Path(guard.absolute(edit.source)) if edit.source else None
            skill = guarded.part.removesuffix(".md") if guarded.kind == "skills" else None
            wanted.append(Wanted(Path(guarded.path), edit.apply, skill, source))
        else:
            others.append(edit.path)
    if _moves_out(guard, edits):
        return "Nothing was written: a move out of memory or skills is the user's to make."
    try:
        waits = stage_files(client, wanted, call.session)
    except CannotApply as error:
        return client.redactor().text(f"Nothing was written. {error}")
    except (MemtendError, OSError) as error:
        cause = explained(error)
        return client.redactor().text(
            f"Nothing was written, as memtend could not hold it for the user's approval. "
            f"{cause.message} {' '.join(cause.suggestions)} "
            "Do not write it another way. Tell the user."
        )
    return client.redactor().text(_told(waits, others)) if waits.ids else None


def _moves_out(guard: Guard, edits: Sequence[Edit]) -> bool:
    """Tell whether only the first half of a move would be staged, which would lose the file."""
    return any(e.source and guard.find(e.source) and not guard.find(e.path) for e in edits)


def _told(waits: Waits, others: Sequence[str]) -> str:
    text = (
        f"Staged: memtend holds your change to {listed(waits.files, _FILES_NAMED)} as "
        f"{listed(waits.ids, _FILES_NAMED)}, and it waits for the user's approval. "
        f"{_HOW_TO_GO_ON} Tell the user that they can review it with: {waits.command}"
    )
    if others:
        text += (
            f"\nThe rest of this call was not carried out: {listed(others, _FILES_NAMED)}. "
            "Send that again by itself."
        )
    return text
