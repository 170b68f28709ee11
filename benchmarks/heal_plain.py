"""How well failures are tied to plain skills, and healed with no model. Exits 1 on any miss.

python benchmarks/heal_plain.py

Each case's command is really run, against servers on loopback. Its result goes through the
plugin's own code, and from there to memtend's bridge.
"""

import importlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from drift_cases import Api, serve
from plain_cases import COUNTS, DOES_NOT_COUNT, LEAVES, PATCHES, Case

import memtend

Run = Callable[..., Any]
"""Runs memtend with these words on the profile, and gives the data of its answer."""


def plugin(module: str) -> ModuleType:
    """Import a part of the plugin that needs no Hermes."""
    package = sys.modules.setdefault("plugin_alone", ModuleType("plugin_alone"))
    package.__path__ = [str(Path(memtend.__file__).parent / "agent/hermes/plugin")]
    return importlib.import_module(f"plugin_alone.{module}")


class Scene:
    """A case's skill in a profile, and its servers."""

    def __init__(self, home: Path, case: Case, api: Api, other: Api) -> None:
        self.home, self.case, self.api, self.other = home, case, api, other
        self.folder = home / "skills/weather"
        files = {"SKILL.md": case.skill} if isinstance(case.skill, str) else dict(case.skill)
        files["SKILL.md"] = f"---\nname: weather\ndescription: Asks.\n---\n\n{files['SKILL.md']}"
        self.files = {name: self.filled(text) for name, text in files.items()}
        (home / "memories").mkdir(exist_ok=True)
        (home / "config.yaml").write_text(f"skills:\n  allowed_hosts: ['{api.base}']\n")
        for name, text in self.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, "utf-8")

    def filled(self, text: str) -> str:
        text = text.replace("BASE", self.api.base).replace("OTHER", self.other.base)
        return text.replace("DIR", shlex.quote(str(self.folder)))

    def step(self, command: str | None = None) -> dict[str, Any] | None:
        """Run a command as the agent's terminal would, and give what the plugin makes of it."""
        args = {"command": self.filled(command or self.case.command)}
        done = subprocess.run(
            ["bash", "-c", args["command"]],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=self.home / "memories",
            env={"PATH": os.defpath, "HOME": str(self.home)},
            check=False,
        )
        result = {"output": done.stdout.decode(), "exit_code": done.returncode}
        steps = plugin("outcomes").outcomes("terminal", args, result)
        return plugin("attribution").step_of(self.folder, steps, args["command"])

    def is_counted(self) -> bool:
        return "error" in (self.step() or {})

    def follow(self, command: str | None = None) -> None:
        """Take the step, and tell memtend as the plugin does."""
        from memtend.agent.hermes.bridge import Followed, answer
        from memtend.client import Client

        if step := self.step(command):
            answer(Client(str(self.home)), Followed(1, "weather", step))

    def healing(self, run: Run) -> str:
        self.follow()
        healed = run("skills", "heal")
        if not healed["patches"]:
            return f"no patch ({healed['skills'][0]['outcome'] if healed['skills'] else 'unseen'})"
        run("skills", "approve", *healed["patches"])
        old, new = map(self.filled, self.case.change or ("", ""))
        is_right = all(
            (self.folder / name).read_text("utf-8") == text.replace(old, new)
            for name, text in self.files.items()
        )
        return "healed" if is_right else "WRONG PATCH"


@contextmanager
def scene(home: Path, case: Case) -> Iterator[Scene]:
    behaviour = case.answer if callable(case.answer) else lambda _: case.answer
    with serve(behaviour) as api, serve(behaviour) as other:
        yield Scene(home, case, api, other)


def lacks_a_program(case: Case) -> bool:
    needed = [name for name in ("curl", "wget", "make", "git") if name in case.command]
    return not all(shutil.which(name, path=os.defpath) for name in ("bash", *needed))


def outcome(case: Case, *, heals: bool) -> str:
    with tempfile.TemporaryDirectory() as folder, scene(Path(folder), case) as here:

        def run(*words: str) -> Any:
            command = [sys.executable, "-m", "memtend", "--home", folder, "--json", *words]
            return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)[
                "data"
            ]

        return here.healing(run) if heals else "counted" if here.is_counted() else "not counted"


def main() -> int:
    groups = {
        "Failures of the skill that were counted": (COUNTS, "counted"),
        "Other calls that were not counted": (DOES_NOT_COUNT, "not counted"),
        "Drift healed": (PATCHES, "healed"),
        "Non-drift left alone": (LEAVES, "no patch"),
    }
    totals, misses = [], 0
    for title, (cases, right) in groups.items():
        usable = {name: case for name, case in cases.items() if not lacks_a_program(case)}
        heals = cases in (PATCHES, LEAVES)
        results = {name: outcome(case, heals=heals) for name, case in usable.items()}
        for name, result in results.items():
            print(f"{name:<50}{result}")
        hits = sum(result.startswith(right) for result in results.values())
        totals.append(f"{title}: {hits} of {len(results)}")
        misses += len(results) - hits
    print("", *totals, sep="\n")
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
