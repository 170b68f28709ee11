"""Play a story on a temporary sample, or serve the panel on one."""

import shlex
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.demos.stage import SAMPLE_DATE, Stage, play_curate, play_model, play_trim
from memtend.cli.page import Page
from memtend.core import clock
from memtend.core.errors import MemtendError

SAMPLE = Path(__file__).parent.parent / "sample_profile"


@command(
    Argument(
        "story",
        "what to show (default: model, then trim)",
        nargs="?",
        choices=("trim", "model", "heal", "skills", "curate", "claude"),
    ),
    switch("--keep", "make the copy and stop, so that you can try the commands on it"),
    switch("--serve", "open the review panel on a lived-in sample"),
    Argument("--port", "for --serve (default: a free one)", type=int, default=0, metavar="N"),
)
def demo(call: Call, story: str | None, keep: bool, serve: bool, port: int) -> Result:
    if (serve and (story or keep)) or (port and not serve):
        raise MemtendError(
            "ERR_INVALID_FLAG", "--serve goes with --port alone.", "Try: memtend demo --serve"
        )
    call.require_hermes()
    if serve:
        return _serve(call, port)
    home = Path(tempfile.mkdtemp(prefix="memtend-demo-"))
    shutil.copytree(SAMPLE, home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if keep:
        hint = f"memtend --home {shlex.quote(str(home))} --now {SAMPLE_DATE} trim"
        return Result("demo.profile", {"home": str(home)}, Page().line(f"Try: {hint}"))
    stage = Stage(home, is_silent=call.json)
    stories = {"model": play_model, "trim": play_trim, "curate": play_curate}
    stories |= {"heal": _play_heal, "skills": _play_skills, "claude": _play_claude}
    try:
        for name in [story] if story else ["model", "trim"]:
            start = stories[name](stage)
    finally:
        shutil.rmtree(home)
    closing = f"That was a temporary copy. With your own data, start with: {start}"
    return Result("demo.run", {"steps": stage.steps}, Page().line(closing))


def _play_heal(stage: Stage) -> str:
    from memtend.cli.demos.heal import play

    return play(stage)


def _play_skills(stage: Stage) -> str:
    from memtend.cli.demos.skills import play

    return play(stage)


def _play_claude(stage: Stage) -> str:
    from memtend.cli.demos.claude import play

    return play(stage)


def _serve(call: Call, port: int) -> Result:
    from memtend.cli.commands.serve import LOOPBACK, run_panel
    from memtend.cli.demos.lived_in import lived_in

    with tempfile.TemporaryDirectory(prefix="memtend-demo-") as folder:
        shutil.copytree(SAMPLE, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        with lived_in(Path(folder)) as stage:
            sample = replace(call, home=stage.home, repo=stage.corpus, now=clock.now())
            return run_panel(sample, LOOPBACK, port)
