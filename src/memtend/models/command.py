"""Use any program as a model: the prompt on its standard input, the answer on its output."""

import os
import selectors
import shutil
import signal
import subprocess
import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.settings import split_command
from memtend.models.chat import Model, Redact, Reply, Tool, Turn, call_seconds, redacting, spoken

_FORM = "Write it as --model 'command:PROGRAM ARGUMENTS'. No shell reads it."
_HEADINGS = {"user": "## The user", "assistant": "## Your earlier answer"}

_CHUNK_BYTES = 65536
_POLL_SECONDS = 0.05


def command_model(line: str, redact: Redact) -> Model:
    """Open a command as a model. Messages leave out its arguments, which may hold a key."""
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
    """Write the conversation as one text. A lone question needs no heading."""
    parts = [instructions]
    for role, text in map(spoken, turns):
        parts += [_HEADINGS[role], text] if len(turns) > 1 else [text]
    return "\n\n".join(parts) + "\n"


class ProgramError(Exception):
    """Why there is no answer. It never quotes the program, whose output may hold a key."""

    def __init__(self, reason: str, output: bytes = b"") -> None:
        super().__init__(reason)
        self.output = output
        """What a program printed before it failed, for a caller that knows how to read it."""


class Program:
    """A child process with no shell. It ends with all that it started, when let go at latest."""

    def __init__(
        self, words: Sequence[str], env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> None:
        try:
            self._process = subprocess.Popen(
                words,
                env=env,
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
        except OSError as error:
            raise ProgramError(f"it could not be started: {error.strerror}") from error
        self.stop = weakref.finalize(self, _stop, self._process)

    def answer(self, request: bytes) -> bytes:
        """Give it its whole input, and take all that it prints until it exits."""
        try:
            return self._exchange(request, is_last=True)
        finally:
            self.stop()

    def answer_line(self, request: bytes) -> bytes:
        """Give it one line and take one. It stays for the next, unless this fails."""
        try:
            return self._exchange(request + b"\n", is_last=False)
        except BaseException:
            self.stop()
            raise

    def _exchange(self, request: bytes, is_last: bool) -> bytes:
        stdin, stdout = self._process.stdin, self._process.stdout
        assert stdin and stdout
        seconds = call_seconds()
        deadline = time.monotonic() + seconds
        unsent, output = memoryview(request), bytearray()
        os.set_blocking(stdin.fileno(), False)
        with selectors.DefaultSelector() as pipes:
            pipes.register(stdin, selectors.EVENT_WRITE)
            pipes.register(stdout, selectors.EVENT_READ)
            while is_last or not output.endswith(b"\n"):
                if time.monotonic() > deadline:
                    raise ProgramError(f"it took over {seconds:.0f} seconds")
                # Its exit ends the answer: something that it started may hold the pipe open.
                status = self._process.poll()
                ready = [key.fileobj for key, _ in pipes.select(_POLL_SECONDS)]
                if stdin in ready and not (unsent := _send(stdin.fileno(), unsent)):
                    pipes.unregister(stdin)
                    if is_last:
                        stdin.close()
                if stdout in ready:
                    if not (chunk := stdout.read(_CHUNK_BYTES)):
                        pipes.unregister(stdout)
                    output += chunk
                    if len(output) > limits.REPLY_BYTES:
                        raise ProgramError(f"it printed over {limits.REPLY_BYTES:,} bytes")
                elif status == 0 and is_last:
                    break
                elif status is not None:
                    raise ProgramError(f"it exited with status {status}", bytes(output))
        return bytes(output)


def _send(pipe: int, unsent: memoryview) -> memoryview:
    """Write what the pipe takes, and give the rest."""
    try:
        return unsent[os.write(pipe, unsent[:_CHUNK_BYTES]) :]
    except BrokenPipeError:  # it may answer without reading to the end
        return unsent[:0]


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process, suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
