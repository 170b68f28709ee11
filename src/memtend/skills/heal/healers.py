"""Open the model that heals, once a skill needs it."""

from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.hosts.agent_model import open_text_model, open_tool_model
from memtend.hosts.host import Host
from memtend.models.chat import Model, Reply
from memtend.skills.heal.with_model import scripted_healer


class Healer(NamedTuple):
    host: Host
    spec: str

    def with_tools(self) -> Model:
        return open_tool_model(self.spec, scripted_healer, lambda: self.host)

    def with_tools_if_it_can(self) -> Model | None:
        try:
            return self.with_tools()
        except MemtendError:
            return None

    def without_tools(self) -> Model:
        return open_text_model(self.spec, _scripted_refusal, lambda: self.host)


def _scripted_refusal(*_: object) -> Reply:
    return Reply('{"reason": "The scripted model cannot mend a plain skill."}')
