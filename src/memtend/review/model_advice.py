"""Choose and open the model that advises on waiting writes. By default it is the owner's own."""

from contextlib import suppress
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.gate.adviser import Consulted, consult, unseen_calls
from memtend.hosts.agent_model import open_text_model
from memtend.hosts.host import Host
from memtend.hosts.secrets import redactor_of
from memtend.models import recording
from memtend.models.chat import Model, Reply
from memtend.models.spec import NONE, model_name


def advise(host: Host, spec: str | None, record: Path | None = None) -> Consulted:
    """Ask about the writes that no model has seen. `record` is a folder for the exchange."""
    chosen = spec or review_model(host)
    if chosen is None:
        raise MemtendError(
            "ERR_CONFIG", "No model is set.", "Name one with --model, or as memtend.review_model."
        )
    if chosen == NONE:
        return Consulted()
    return consult(host, _open(host, chosen, record), model_name(chosen), unseen_calls(host))


def review_model(host: Host) -> str | None:
    settings = host.settings()
    if spec := settings.model_for("review") or settings.model_for("trim"):
        return spec
    with suppress(MemtendError):
        host.endpoint()  # it raises if the agent names no model
        return host.model_spec
    return None


def _open(host: Host, spec: str, record: Path | None) -> Model:
    redact = redactor_of(host).prompt
    if spec.startswith(recording.REPLAY):
        model = recording.replaying(Path(spec.removeprefix(recording.REPLAY)), redact)
    else:
        model = open_text_model(spec, lambda *_: Reply('{"writes": []}'), lambda: host)
    return recording.recording(model, record, redact) if record else model
