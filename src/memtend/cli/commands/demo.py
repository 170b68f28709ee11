import shlex
import shutil
import tempfile
from importlib import import_module
from pathlib import Path

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.demos.stage import SAMPLE_DATE, Stage
from memtend.cli.page import Page

SAMPLE = Path(__file__).parent.parent / "sample_profile"


@command(
    Argument(
        "story", "what to show (default: trim)", nargs="?", choices=("trim", "heal", "curate")
    ),
    switch("--keep", "make the copy and stop, so that you can try the commands on it"),
)
def demo(call: Call, story: str | None, keep: bool) -> Result:
    home = Path(tempfile.mkdtemp(prefix="memtend-demo-"))
    shutil.copytree(SAMPLE, home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if keep:
        hint = f"memtend --home {shlex.quote(str(home))} --now {SAMPLE_DATE} trim"
        return Result("demo.profile", {"home": str(home)}, lambda: Page().line(f"Try: {hint}"))
    stage = Stage(home, is_silent=call.json)
    try:
        start = import_module(f"memtend.cli.demos.{story or 'trim'}").play(stage)
    finally:
        shutil.rmtree(home)
    closing = f"That was a temporary copy. With your own data, start with: {start}"
    return Result("demo.run", {"steps": stage.steps}, lambda: Page().line(closing))
