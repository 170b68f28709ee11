from msgspec.structs import replace

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.core.errors import MemtendError
from memtend.skills.invoke import skill_report, skill_run
from memtend.skills.running.arguments import BadArgumentError, Typed

_NAME = Argument("name", "the skill's name")
_ARG = Argument("--arg", "one argument; JSON unless it is text", action="append", metavar="K=V")


@command(_NAME, _ARG)
def run(call: Call, name: str, arg: list[str] | None) -> Result:
    ran = skill_run(call.host(), name, _arguments(arg, name))
    notes = [*ran.warnings, *(f"{skill} is active again." for skill in ran.revived)]
    data = replace(ran, warnings=tuple(map(call.redactor().text, ran.warnings)))
    page = Page(wraps=False).line(ran.output.rstrip())
    # A script reads what the API sent, so no guess may change it.
    return Result("skills.ran", data, lambda: page, notes, is_verbatim=True)


@command(_NAME, switch("--ok", "it worked"), Argument("--error", "what went wrong", metavar="TEXT"))
def report(call: Call, name: str, ok: bool, error: str | None) -> Result:
    if ok == (error is not None):
        raise MemtendError("ERR_INVALID_FLAG", "Say how it went.", "Give either --ok or --error.")
    reported = skill_report(call.host(), name, error)
    text = "\n".join(["Noted.", *reported.advice])
    return Result("skills.reported", reported, lambda: Page().line(text), reported.warnings)


@command(
    Argument("id", "of a waiting write, or its first characters"),
    _ARG,
    switch("--send-credentials", "also those that are not yet approved for its host"),
)
def try_(call: Call, id: str, arg: list[str] | None, send_credentials: bool) -> Result:
    from memtend.skills.trial import try_write

    tried = try_write(call.host(), id, _arguments(arg), send_credentials=send_credentials)
    label = ("passed  ", "green") if tried.passed else ("failed  ", "red")
    return Result(
        "skills.tried", tried, lambda: Page().line(tried.output, label=label), tried.warnings
    )


def _arguments(pairs: list[str] | None, skill: str | None = None) -> dict[str, Typed]:
    arguments = {}
    for pair in pairs or ():
        name, equals, value = pair.partition("=")
        if not equals or not name or name in arguments:
            problem = f"write each one once, as name=value, and not as {pair!r}"
            raise BadArgumentError(problem, skill=skill)
        arguments[name] = Typed(value)
    return arguments
