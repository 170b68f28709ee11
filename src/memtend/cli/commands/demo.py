import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from memtend.cli.call import Call, Options, Result
from memtend.cli.commands.apply import apply
from memtend.cli.commands.audit import audit
from memtend.cli.commands.log import log
from memtend.cli.commands.recall import recall
from memtend.cli.commands.trim import trim
from memtend.cli.commands.undo import undo
from memtend.cli.page import Page
from memtend.core import clock
from memtend.trim.proposal import load_proposal

SAMPLE = Path(__file__).parent.parent / "sample_profile"
SAMPLE_DATE = "2026-09-14"


def demo(*, keep: bool = False, call: Call) -> Result:
    """Audit, trim, apply, recall and undo, on a temporary copy of a sample profile.

    Parameters
    ----------
    keep
        Make the copy and stop, so that you can try the commands on it yourself.
    """
    home = Path(tempfile.mkdtemp(prefix="memtend-demo-"))
    shutil.copytree(SAMPLE, home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if keep:
        hint = f"memtend --home {shlex.quote(str(home))} --now {SAMPLE_DATE} trim"
        return Result("demo.profile", {"home": str(home)}, lambda: Page().line(f"Try: {hint}"))
    steps = []
    try:
        for command, result in _steps(Options(home, clock.parse_time(SAMPLE_DATE), call.json)):
            steps.append({"command": command, "type": result.type, "data": result.data})
            if not call.json:
                heading = Page().line((f"$ memtend {command}", "bold reverse")).line()
                heading.print(sys.stdout)
                result.page().line().print(sys.stdout)
    finally:
        shutil.rmtree(home)
    closing = "That was a temporary copy. On your own profile, start with: memtend audit"
    return Result("demo.run", {"steps": steps}, lambda: Page().line(closing))


def _steps(call: Options) -> Iterator[tuple[str, Result]]:
    yield "audit", audit(call=call)
    yield "trim --target 70", trim(target=70, call=call)
    # The credential goes in a batch of its own: its removal is the one thing that is for good.
    suggested = [item for item in load_proposal(call.profile()).entries if item.is_suggested]
    for has_secret in (True, False):
        names = [item.name for item in suggested if ("secret" in item.categories) == has_secret]
        yield f"trim apply {', '.join(names)}", apply(*names, call=call)
    yield "recall tile server", recall("tile server", call=call)
    yield "undo", undo(call=call)
    yield "log --verify", log(verify=True, call=call)
