"""Have Hermes itself call the owner's model, whatever the provider or login."""

import json
import os
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from memtend.core.errors import MemtendError
from memtend.models.chat import (
    ANSWER_TOKENS,
    Redact,
    Reply,
    Tool,
    Turn,
    call_seconds,
    redacting,
    spoken,
)
from memtend.models.command import Program, ProgramError

_SCRIPT = str(Path(__file__).with_name("inside_hermes.py"))
_CAUSES = {
    "NoModelError": "the profile names no model",
    "AuthError": "Hermes has no key or login for it",
}


class _Answer(msgspec.Struct, frozen=True):
    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    error: str | None = None


class HermesModel:
    """A text-only Model. Hermes is started by the first call, and stays for the later ones."""

    def __init__(self, python: str, source: str, home: Path, redact: Redact) -> None:
        self._words = [python, "-P", _SCRIPT, source]
        self._home = home
        self._program: Program | None = None
        self._one_at_a_time = threading.Lock()
        self._model = redacting(self._reply, redact)

    def __call__(self, instructions: str, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
        return self._model(instructions, turns, tools)

    def _reply(self, instructions: str, turns: Sequence[Turn], _: Sequence[Tool]) -> Reply:
        said = [("system", instructions), *map(spoken, turns)]
        messages = [{"role": role, "content": text} for role, text in said]
        answer = self._ask(
            {"messages": messages, "max_tokens": ANSWER_TOKENS, "timeout": call_seconds()}
        )
        is_cut = answer.output_tokens >= ANSWER_TOKENS  # Hermes does not say why an answer ended
        return Reply(answer.text, (), answer.input_tokens, answer.output_tokens, is_cut)

    def check(self) -> None:
        """Have Hermes find the model and its key or login, without calling it."""
        self._ask({})

    def _ask(self, request: Mapping[str, object]) -> _Answer:
        with self._one_at_a_time:
            try:
                env = {**os.environ, "HERMES_HOME": str(self._home)}
                self._program = self._program or Program(self._words, env, self._home)
                line = self._program.answer_line(json.dumps(request).encode())
                answer = msgspec.json.decode(line, type=_Answer)
            except (ProgramError, msgspec.DecodeError) as error:
                self._program = None
                cause = str(error) if isinstance(error, ProgramError) else "it printed no answer"
                raise _unavailable(cause) from error
        if answer.error:
            raise _unavailable(_CAUSES.get(answer.error, answer.error))
        return answer


def _unavailable(cause: str) -> MemtendError:
    return MemtendError(
        "ERR_MODEL_UNAVAILABLE",
        f"Hermes's model did not answer ({cause}).",
        "Check that Hermes itself can answer. To choose a model or log in, run: hermes model",
    )
