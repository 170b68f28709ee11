"""Any program as a model: the prompt on its standard input, the answer on its standard output."""

import os
import shutil
from collections.abc import Sequence

from memtend.core.command_line import split_command
from memtend.core.errors import MemtendError
from memtend.models.chat import Model, Reply, Tool, Turn, spoken
from memtend.models.program import Program, ProgramError
from memtend.models.redacting import Redact, redacting

_FORM = "Write it as --model 'command:PROGRAM ARGUMENTS'. No shell reads it."
_HEADINGS = {"user": "## The user", "assistant": "## Your earlier answer"}


def command_model(line: str, redact: Redact) -> Model:
    """Messages name only the program, since its arguments may hold a key."""
    try:
        words = split_command(line)
    except ValueError as error:
        raise MemtendError("ERR_INVALID_FLAG", "command: has an open quote.", _FORM) from error
    if not words or "\0" in line:
        raise MemtendError("ERR_INVALID_FLAG", "command: names no program.", _FORM)
    program = os.path.expanduser(words[0])
    name = program.partition("=")[0]
    if not shutil.which(program):
        raise MemtendError("ERR_INVALID_FLAG", f"{name} is not a program that can be run.", _FORM)

    def reply(instructions: str, turns: Sequence[Turn], _: Sequence[Tool]) -> Reply:
        prompt = prompt_text(instructions, turns).encode(errors="replace")
        try:
            output = Program([program, *words[1:]]).answer(prompt)
            if not output.strip():
                raise ProgramError("it printed nothing")
        except ProgramError as error:
            raise MemtendError(
                "ERR_MODEL_UNAVAILABLE",
                f"The command {name} did not answer ({error}).",
                "Run it yourself, with a prompt on its standard input, to see why.",
            ) from error
        return Reply(output.decode("utf-8-sig", "replace").strip())

    return redacting(reply, redact)


def prompt_text(instructions: str, turns: Sequence[Turn]) -> str:
    """The conversation as one text. A lone question needs no heading."""
    parts = [instructions]
    for role, text in map(spoken, turns):
        parts += [_HEADINGS[role], text] if len(turns) > 1 else [text]
    return "\n\n".join(parts) + "\n"
