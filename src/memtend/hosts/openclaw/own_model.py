"""Ask the owner's OpenClaw one question, with no tools and none of its memory."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from memtend.core.errors import MemtendError
from memtend.models.chat import Model, Reply, Tool, Turn
from memtend.models.command import Program, ProgramError, prompt_text

_ONE_QUESTION = ("infer", "model", "run", "--local", "--json")
_ARGUMENT_BYTES = 128 * 1024
"""The most that Linux passes as one argument. OpenClaw takes a prompt in no other way."""
_OTHER_WAY = "Or name another model, such as --model openai:<name>."


class _Output(msgspec.Struct):
    text: str


class _Answer(msgspec.Struct):
    outputs: list[_Output]


def open_model(name: str | None) -> Model:
    """Open the model of that name, or the one that OpenClaw is set to use."""
    if not (program := shutil.which("openclaw")):
        raise MemtendError(
            "ERR_MODEL_UNAVAILABLE",
            "--model openclaw needs OpenClaw, and there is no openclaw on the PATH.",
            "Install OpenClaw, or add its folder to the PATH.",
            _OTHER_WAY,
        )
    words = [os.path.abspath(program), *_ONE_QUESTION, *([f"--model={name}"] if name else [])]

    def reply(instructions: str, turns: Sequence[Turn], _: Sequence[Tool]) -> Reply:
        question = _argument(prompt_text(instructions, turns))
        try:
            # OpenClaw reads the .env of the folder that it starts in.
            with TemporaryDirectory(prefix="memtend-") as empty:
                output = Program([*words, question], cwd=Path(empty)).answer(b"")
            return Reply(_text_in(output))
        except ProgramError as error:
            raise MemtendError(
                "ERR_MODEL_UNAVAILABLE",
                f"OpenClaw did not answer ({error}).",
                "To see why, run: openclaw infer model run --prompt hello",
                _OTHER_WAY,
            ) from error

    return reply


def _argument(prompt: str) -> str:
    """Join the prompt to its option, so that it is none itself if it starts with a dash."""
    argument = f"--prompt={prompt}".replace("\0", "").encode(errors="replace")
    if len(argument) >= _ARGUMENT_BYTES:
        raise MemtendError(
            "ERR_LIMIT",
            f"The question has {len(argument):,} bytes, and OpenClaw can be passed "
            f"under {_ARGUMENT_BYTES:,}.",
            "Name another model, such as --model openai:<name>.",
        )
    return os.fsdecode(argument)


def _text_in(output: bytes) -> str:
    """Read the answer. A plugin may have printed lines above it."""
    start = output.rfind(b"\n{") + 1
    try:
        outputs = msgspec.json.decode(output[start:], type=_Answer).outputs
    except msgspec.DecodeError as error:
        raise ProgramError("it printed no result") from error
    if not (text := "".join(part.text for part in outputs).strip()):
        raise ProgramError("its result is empty")
    return text
