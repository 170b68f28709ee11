import shlex
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from memtend.cli.call import Call, Result, command, switch
from memtend.cli.page import Page
from memtend.cli.parser import dispatch
from memtend.profile.home import Profile
from memtend.trim.proposal import load_proposal

SAMPLE = Path(__file__).parent.parent / "sample_profile"
SAMPLE_DATE = "2026-09-14"


@command(switch("--keep", "make the copy and stop, so that you can try the commands on it"))
def demo(call: Call, keep: bool) -> Result:
    home = Path(tempfile.mkdtemp(prefix="memtend-demo-"))
    shutil.copytree(SAMPLE, home, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if keep:
        hint = f"memtend --home {shlex.quote(str(home))} --now {SAMPLE_DATE} trim"
        return Result("demo.profile", {"home": str(home)}, lambda: Page().line(f"Try: {hint}"))
    steps = []
    try:
        for line in _script(home):
            flags = ["--home", str(home), "--now", SAMPLE_DATE]
            if result := dispatch([*line.split(), *flags]):
                steps.append({"command": line, "type": result.type, "data": result.data})
            if result and not call.json:
                Page().line((f"$ memtend {line}", "bold reverse")).line().print(sys.stdout)
                result.page().line().print(sys.stdout)
    finally:
        shutil.rmtree(home)
    closing = "That was a temporary copy. On your own profile, start with: memtend audit"
    return Result("demo.run", {"steps": steps}, lambda: Page().line(closing))


def _script(home: Path) -> Iterator[str]:
    yield "audit"
    yield "trim --target 70"
    # The credential goes in a batch of its own: its removal is the one thing that is for good.
    suggested = [item for item in load_proposal(Profile(home)).entries if item.is_suggested]
    for has_secret in (True, False):
        names = [item.name for item in suggested if ("secret" in item.categories) == has_secret]
        yield f"trim apply {', '.join(names)}"
    yield from ("recall tile server", "undo", "log --verify")
