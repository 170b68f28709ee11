"""Ask the owner's Claude Code one question, with no tools and none of its memory."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from memtend.core.errors import MemtendError
from memtend.models.chat import Model, Reply, Tool, Turn
from memtend.models.command import Program, ProgramError, prompt_text

# Not --bare, which ignores a subscription's login.
_ONE_QUESTION = (
    *("--print", "--safe-mode", "--no-session-persistence", "--tools", ""),
    *("--output-format", "stream-json", "--verbose"),
    *("--system-prompt", "Do what the instructions at the start of the message ask."),
)
# Otherwise an @path in a memory's text would send that file along, unredacted.
_NO_ATTACHMENTS = {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
_OTHER_WAY = "Or name another model, such as --model openai:<name>."


class _Usage(msgspec.Struct, frozen=True):
    input_tokens: int = 0
    output_tokens: int = 0


class _Result(msgspec.Struct, tag="result"):
    is_error: bool
    result: str = ""
    stop_reason: str | None = None
    usage: _Usage = _Usage()
    api_error: str | None = None
    api_error_status: int | None = None


def open_model(name: str | None) -> Model:
    """Open the model of that name, or the one that Claude Code is set to use."""
    if not (program := shutil.which("claude")):
        raise MemtendError(
            "ERR_MODEL_UNAVAILABLE",
            "--model claude needs Claude Code, and there is no claude on the PATH.",
            "Install Claude Code, or add its folder to the PATH.",
            _OTHER_WAY,
        )
    words = [os.path.abspath(program), *_ONE_QUESTION, *([f"--model={name}"] if name else [])]

    def reply(instructions: str, turns: Sequence[Turn], _: Sequence[Tool]) -> Reply:
        prompt = prompt_text(instructions, turns).encode(errors="replace")
        try:
            with TemporaryDirectory(prefix="memtend-") as empty:
                output = Program(words, os.environ | _NO_ATTACHMENTS, Path(empty)).answer(prompt)
        except ProgramError as error:
            raise _failure(_result_in(error.output), str(error)) from error
        answer = _result_in(output)
        if answer is None or answer.is_error:
            raise _failure(answer, "it printed no result")
        used, is_cut = answer.usage, answer.stop_reason == "max_tokens"
        return Reply(answer.result, (), used.input_tokens, used.output_tokens, is_cut)

    return reply


def _result_in(output: bytes) -> _Result | None:
    for line in reversed(output.splitlines()):
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(line, type=_Result)
    return None


def _failure(answer: _Result | None, cause: str) -> MemtendError:
    status = answer.api_error_status if answer else None
    if status == 401 or (answer and answer.api_error == "no_credential"):
        problem, mend = "is not logged in", "Run claude, and log in with /login."
    else:
        problem = f"did not answer ({f'its server gave status {status}' if status else cause})"
        mend = "To see why, run: claude --safe-mode --print hello"
    return MemtendError("ERR_MODEL_UNAVAILABLE", f"Claude Code {problem}.", mend, _OTHER_WAY)
