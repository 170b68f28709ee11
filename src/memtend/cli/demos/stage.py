"""Run real commands on a temporary profile as a terminal would show them, and the short stories."""

import shlex
import shutil
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from memtend.cli.output import error_page
from memtend.cli.page import Page
from memtend.cli.parser import dispatch
from memtend.client import Client
from memtend.core.errors import MemtendError

SAMPLE = Path(__file__).parent.parent / "dense_profile"
SAMPLE_DATE = "2026-09-14"


@dataclass
class Stage:
    home: Path
    is_silent: bool
    steps: list[dict[str, object]] = field(default_factory=list)
    agent: str | None = None
    project: Path | None = None

    @property
    def corpus(self) -> Path:
        return self.home / "corpus"

    def say(self, text: str) -> None:
        self._show(Page().line((f"# {text}", "italic")))

    def run(self, line: str, *flags: str, may_fail: bool = False, is_shown: bool = True) -> Any:
        """Run a command, and give its data. The `flags` are never shown."""
        self._show(Page().line((f"$ memtend {line}", "bold reverse")).line())
        try:
            places = ["--home", str(self.home), "--repo", str(self.corpus)]
            if self.agent:
                places += ["--agent", self.agent, "--project", str(self.project)]
            result = dispatch([*shlex.split(line), *places, *flags])
        except MemtendError as error:
            if not may_fail:
                raise
            self.steps.append({"command": line, "code": error.code, "error": error.message})
            self._show(error_page(error).line())
            return None
        assert result is not None
        self.steps.append({"command": line, "type": result.type, "data": result.data})
        if is_shown:
            self._show(result.page().line())
        return result.data

    def _show(self, page: Page) -> None:
        if not self.is_silent:
            page.print(sys.stdout, Client(self.home))


def play_model(stage: Stage) -> str:
    """Replay a trim that a model wrote. The checks, the apply and the undo all run for real."""
    home = stage.home / "dense"
    shutil.copytree(SAMPLE, home, copy_function=shutil.copyfile)
    stage, dated = replace(stage, home=home), ("--now", SAMPLE_DATE)
    stage.say("A full profile in German, in which rules alone find little to cut.")
    stage.say("This is a recording: the replies are model-written, and no model is called now.")
    proposal = stage.run("trim", "--model", f"replay:{home / 'recording'}", *dated)
    names = [item.name for item in proposal.entries if item.is_suggested]
    stage.run(f"trim apply {', '.join(names)}", *dated)
    stage.run("undo", *dated)
    return "memtend trim --model hermes"


def play_trim(stage: Stage) -> str:
    dated = ("--now", SAMPLE_DATE)
    stage.say("By the rules alone, with no model: a small profile with plain rot in it.")
    stage.run("audit", *dated)
    suggested = [i for i in stage.run("trim --target 70", *dated).entries if i.is_suggested]
    # The credential goes in a batch of its own: its removal is the one thing that is for good.
    for has_secret in (True, False):
        names = [item.name for item in suggested if ("secret" in item.categories) == has_secret]
        stage.run(f"trim apply {', '.join(names)}", *dated)
    for line in ("recall tile server", "undo", "log --verify"):
        stage.run(line, *dated)
    return "memtend audit"


def play_curate(stage: Stage) -> str:
    from memtend.client.sample_corpus import plant

    plant(stage.corpus)
    stage.say("A corpus with a repeat, a contradiction, a broken link and an unfiled record.")
    ref = stage.run("curate run --model fake").ref
    stage.run(f"curate show {ref}")
    stage.say("The agent writes on while the branch waits, so the merge replays it.")
    stage.run("corpus write --title 'Gate code' --claim 'The gate code changes each April.'")
    stage.run(f"curate merge {ref}")
    for line in ("corpus search pump address --limit 3", "undo", "log"):
        stage.run(line)
    return "memtend curate run --model fake --dry-run"
