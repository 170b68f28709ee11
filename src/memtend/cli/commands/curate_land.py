from typing import Any

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.views.curate import discarded_page, merged_page, shown_page
from memtend.curate import branches
from memtend.curate import merge as workflow

_REF = Argument("ref", "the branch, such as curate/2026-07-20")
_INTO = Argument("--into", "the branch to land on (default: main)", metavar="BRANCH")
_EXPECT = Argument("--expect", "refuse unless this is still its tip", metavar="SHA")


@command(
    _REF,
    _INTO,
    switch("--skip-gate", "land it without checking search"),
    switch("--strict", "also refuse if an archived record has no successor that its title finds"),
    _EXPECT,
    Argument("--remote", "land on this git remote, which other machines share", metavar="NAME"),
)
def merge(call: Call, ref: str, **options: Any) -> Result:
    merged = workflow.merge(call.corpus(), ref, workflow.Options(**options))
    return Result("curate.merged", merged, lambda: merged_page(merged), merged.warnings)


@command(_REF, _INTO)
def show(call: Call, ref: str, into: str | None) -> Result:
    from memtend.curate.show import show

    shown = show(call.corpus(), ref, into, secrets=call.redactor().secrets)
    return Result("curate.shown", shown, lambda: shown_page(shown))


@command(_REF, _EXPECT)
def discard(call: Call, ref: str, expect: str | None) -> Result:
    gone = branches.discard(call.corpus(), ref, expect)
    return Result("curate.discarded", gone, lambda: discarded_page(gone))
