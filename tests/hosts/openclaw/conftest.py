import json

import pytest

from memtend.hosts.find import locate
from tests.harness import TODAY, memtend


class Installation:
    """A state folder in its usual place, with one workspace."""

    def __init__(self, user):
        self.state = user / ".openclaw"
        self.workspace = self.state / "workspace"
        self.workspace.mkdir(parents=True)

    @property
    def host(self):
        return locate(self.state, "openclaw")

    def write(self, name, text):
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def read(self, name):
        return (self.workspace / name).read_bytes().decode()

    def configure(self, **config):
        (self.state / "openclaw.json").write_text(json.dumps(config))

    def loading(self, name):
        host = self.host
        return host.loading(name, host.read(name))

    def run(self, *words):
        return memtend("--agent", "openclaw", "--now", TODAY, "--json", *words)

    def flags(self):
        flags = self.run("audit").data["flags"]
        return {(flag["store"], flag["index"], flag["category"]) for flag in flags}


@pytest.fixture
def claw(tmp_path):
    return Installation(tmp_path / "user")
