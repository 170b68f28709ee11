import json
import os
from pathlib import Path

from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.page import Page
from memtend.gate.settings import get_setting, prepare, set_setting
from memtend.gate.switches import switch_warning
from memtend.hosts.hermes.config import read_config
from memtend.hosts.hermes.pending import SUBSYSTEMS

_KEY = Argument("key", "a dotted key, such as memory.write_approval")


@command(_KEY)
def get(call: Call, key: str) -> Result:
    return _setting(key, get_setting(call.host(), key))


@command(_KEY, Argument("value", "for a list, one value or several separated by commas"))
def set_(call: Call, key: str, value: str) -> Result:
    return _setting(key, set_setting(call.host(may_be_empty=True), key, value))


@command()
def init(call: Call) -> Result:
    if named := call.home or os.environ.get("HERMES_HOME", "").strip():
        Path(named).expanduser().mkdir(0o700, parents=True, exist_ok=True)
    host = call.host(may_be_empty=True)
    prepare(host)
    text = f"The gate is on in {host.home}: writes to memory and skills now wait for you."
    data = {"profile": str(host.home), "gate": {"memory": True, "skills": True}}
    config = read_config(host)
    warnings = [found for s in SUBSYSTEMS if (found := switch_warning(config, s))]
    return Result(
        "init.done", data, lambda: Page().line(text).line("See them with: memtend review"), warnings
    )


def _setting(key: str, value: object) -> Result:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return Result("config.value", {"key": key, "value": value}, lambda: Page().line(text))
