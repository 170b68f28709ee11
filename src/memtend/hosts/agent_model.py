"""Open the model that `--model` names, which may be the one that the host's agent uses."""

from collections.abc import Callable
from importlib import import_module

from memtend.core.errors import MemtendError
from memtend.hosts.host import Host
from memtend.hosts.secrets import redactor_of
from memtend.models.chat import Model, Redact, redacting
from memtend.models.spec import AGENT_PROGRAMS, open_model


def open_tool_model(spec: str, fake: Model, host: Callable[[], Host]) -> Model:
    """Open a model that can call tools. Only the spec `hermes` needs the host to exist."""
    return open_model(spec, fake, lambda: host().endpoint(), _redact_for(host))


def open_text_model(spec: str, fake: Model, host: Callable[[], Host]) -> Model:
    """Open a model that is offered no tools, which may also be a program or the agent itself."""
    if spec.startswith("command:"):
        from memtend.models.command import command_model

        return command_model(spec.removeprefix("command:"), _redact_for(host))
    agent, _, name = spec.partition(":")
    if agent in AGENT_PROGRAMS:
        program = import_module(f"memtend.hosts.{agent}.own_model")
        return redacting(program.open_model(name.strip() or None), _redact_for(host))
    if spec == "hermes" and (model := host().own_model(_redact_for(host))):
        return model
    return open_tool_model(spec, fake, host)


def _redact_for(host: Callable[[], Host]) -> Redact:
    """Redact prompts with the secrets of the host, if there is one."""
    try:
        return redactor_of(host()).prompt
    except MemtendError as error:
        if error.code != "ERR_NOT_FOUND":
            raise
        return redactor_of(None).prompt
