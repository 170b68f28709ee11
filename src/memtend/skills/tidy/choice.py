"""Choose and open the model that judges and writes merges. By default it is the owner's own."""

from contextlib import suppress
from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.hosts.agent_model import open_text_model
from memtend.hosts.host import Host
from memtend.models.chat import Model, Reply
from memtend.models.spec import NONE, model_name


class Writer(NamedTuple):
    model: Model
    name: str


def open_writer(host: Host, spec: str | None, warnings: list[str]) -> Writer | None:
    """Open the named model, or raise. A default one that cannot be opened gives a warning."""
    chosen = spec or _default(host)
    if chosen is None or chosen == NONE:
        return None
    try:
        return Writer(open_text_model(chosen, lambda *_: Reply(), lambda: host), model_name(chosen))
    except MemtendError as error:
        if spec:
            raise
        warnings.append(f"No model was asked. {' '.join([error.message, *error.suggestions[:1]])}")
        return None


def _default(host: Host) -> str | None:
    settings = host.settings()
    if spec := settings.model_for("tidy") or settings.model_for("trim"):
        return spec
    with suppress(MemtendError):
        host.endpoint()  # it raises if the agent names no model
        return host.model_spec
    return None
