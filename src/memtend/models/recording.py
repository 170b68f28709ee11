"""Keep a model's exchanges in a folder (`1.prompt.txt`, `1.reply.txt`, …), and replay them."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text, write_atomically
from memtend.models.chat import Model, Redact, Reply, Tool, Turn, redacting
from memtend.models.command import prompt_text

REPLAY = "replay:"


def recording(model: Model, folder: Path, redact: Redact) -> Model:
    """Wrap a model so that each exchange is written down."""
    if any(folder.glob("*.reply.txt")):
        raise MemtendError(
            "ERR_INVALID_FLAG", f"{folder} already holds a recording.", "Name a new folder."
        )
    numbers = count(1)

    def reply(instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
        number = next(numbers)
        _write(folder / f"{number}.prompt.txt", prompt_text(instructions, turns))
        answer = model(instructions, turns, tools)
        text = "\n".join([answer.text, *(call.arguments for call in answer.calls)])
        _write(folder / f"{number}.reply.txt", text)
        return answer

    return redacting(reply, redact)


def replaying(folder: Path, redact: Redact) -> Model:
    """Answer each call with the reply of its number, whatever it asks.

    The first call without one leaves its prompt, so that someone can answer it for the next run.
    """
    if not folder.name or not folder.is_dir():
        raise MemtendError(
            "ERR_INVALID_FLAG", f"{REPLAY}{folder} names no folder.", "Make one with --record."
        )
    numbers = count(1)
    missing: list[Path] = []

    def reply(instructions: str, turns: Sequence[Turn], _: Sequence[Tool]) -> Reply:
        if not missing:
            number = next(numbers)
            path = folder / f"{number}.reply.txt"
            if (text := read_text(path, limits.REPLY_BYTES)) is not None:
                return Reply(text)
            missing.append(path)
            _write(folder / f"{number}.prompt.txt", prompt_text(instructions, turns))
        raise MemtendError(
            "ERR_MODEL_UNAVAILABLE",
            f"The recording has no {missing[0].name}. Its prompt was left in {folder}.",
            "Put the answer in that file, and run this again.",
        )

    return redacting(reply, redact)


def _write(path: Path, text: str) -> None:
    write_atomically(path, text.encode(errors="replace"))
