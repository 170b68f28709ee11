"""Tell from a tool call and its result what was run or fetched, and how that went."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from .addresses import Address, addresses_in, fetched_by, with_variables
from .replies import Reply, read_reply
from .shell import FETCHERS, INTERPRETERS, UTILITIES, Command, commands

_NOT_RUN = ("blocked", "pending_approval", "approval_required", "interrupted")
_INTERRUPTED = 130
# By these exit codes a fetcher blames the server or the way to it. Any other is a local slip.
_REFUSED = {"curl": (22,), "wget": (8,)}
_UNREACHABLE = {"curl": (6, 7, 28, 35, 52, 56, 60), "wget": (4, 5)}
# A web tool's other errors may be those of its provider, or of its own rules.
_PAGE_IS_GONE = re.compile(r"(?i)(?:http|status|error|code)\W{1,3}(404|410)\b|\b(404|410) [NG]")
_TROUBLE = re.compile(r"(?i)\b(?:error|fail|fatal)")
_SCRIPT_CHARS = 20_000
_ERROR_CHARS = 400


class Outcome(NamedTuple):
    """How one step of a call went. A step is a command, an address, or a command that has one."""

    command: Command | None
    address: str
    error: str | None
    """None if it worked."""
    reply: Reply | None = None


def is_step(tool: str, args: dict[str, Any]) -> bool:
    return tool in ("terminal", "execute_code") or "url" in args or "urls" in args


def source_of(args: dict[str, Any]) -> str:
    """Give the command line or the code of a call."""
    return str(args.get("command") or args.get("code") or "")[:_SCRIPT_CHARS]


def outcomes(tool: str, args: dict[str, Any], result: dict[str, Any]) -> list[Outcome]:
    """List the steps whose outcome is plain to see. In doubt, a step is left out."""
    code = result.get("exit_code")
    if result.get("status") in _NOT_RUN or code == _INTERRUPTED or args.get("background"):
        return []
    source, output = with_variables(source_of(args)), str(result.get("output") or "")
    if tool == "terminal":
        return _of_shell(commands(source), output, result) if isinstance(code, int) else []
    if tool == "execute_code":
        error = str(result.get("error") or "")
        steps = [Outcome(None, address, None) for address in addresses_in(source)]
        reply = read_reply(output if error in output else f"{output}\n{error}")
        return _failed(steps, reply) if reply.has_failed else [] if error else _seen(steps, reply)
    return list(_of_web_tool(args, result))


def _of_shell(ran: list[Command], output: str, result: dict[str, Any]) -> list[Outcome]:
    code = result["exit_code"]
    if len(ran) > 1 and (echoed := _echoed_code(ran[-1], output)):
        ran, output, code = ran[:-1], output[: echoed.start()], int(echoed[1])
    steps = [Outcome(c, address, None) for c in ran for address in fetched_by(c) or [""]]
    online = [s for s in steps if s.address or (s.command and s.command.program in FETCHERS)]
    fetcher = next((command for command in ran if command.program in FETCHERS), None)
    scripts = [step for step in steps if step.command and _runs_a_script(step.command)]
    reply = read_reply(output, fetcher) if online or scripts else None
    if reply and reply.has_failed:
        return _failed(online or scripts, reply)
    if code == 0:
        is_masked = any(command.joint in ("|", "||", ";", "\n") for command in ran)
        if is_masked and _TROUBLE.search(output[-_ERROR_CHARS:]):
            return []
        is_checked = fetcher and _saves_only_good_replies(fetcher)
        is_sure = not reply or not online or (is_checked and not is_masked)
        return steps if is_sure or not reply else _seen(steps, reply)
    if not (culprit := _culprit(ran, output)):
        return []
    blamed = [step for step in steps if step.command is culprit]
    if culprit.program in FETCHERS:
        is_unreachable = code in _UNREACHABLE.get(culprit.program, ())
        if is_unreachable or code in _REFUSED.get(culprit.program, ()):
            return _failed(blamed, Reply(True, None, {}, output, is_unreachable), code)
        return []
    if _runs_a_script(culprit) and code in _REFUSED["curl"]:  # a script that ends with curl's code
        return _failed(blamed, Reply(True, None, {}, output), code)
    if result.get("exit_code_meaning") and code == 1 and "fatal:" not in output:
        return []  # an answer, such as grep's "no match"
    said = _last_lines(output)
    # A program that prints its usage puts the complaint first.
    if (signed := _signed_by(culprit, output)) and signed not in said:
        said = f"{signed}\n{said}"
    return [Outcome(culprit, "", f"exit code {code}\n{said}")]


def _signed_by(command: Command, output: str) -> str | None:
    """Find the first line that a program, or the shell for it, begins with its name."""
    signature = re.compile(rf"(?:^|: |/){re.escape(command.program)}(?:\[\d+\])?: ")
    return next(filter(signature.search, output.splitlines()), None)


def _echoed_code(command: Command, output: str) -> re.Match[str] | None:
    """Find what a closing `echo "exit $?"` printed. The code that counts is the one in there."""
    label, mark, rest = " ".join(command.words[1:]).partition("$?")
    if not (command.program == "echo" and label and mark):
        return None
    return re.search(rf"{re.escape(label)}(\d{{1,3}}){re.escape(rest)}\n?$", output)


def _saves_only_good_replies(fetcher: Command) -> bool:
    is_saved = fetcher.has_flag("oO", "--output")
    return fetcher.program == "wget" or (is_saved and fetcher.has_flag("f", "--fail"))


def _runs_a_script(command: Command) -> bool:
    return command.program in INTERPRETERS or "." in command.program[1:]


def _culprit(ran: list[Command], output: str) -> Command | None:
    """Find the command that the exit code belongs to: one that signs the error, or the only one."""
    start = max((at for at, c in enumerate(ran) if c.joint in (";", "\n")), default=0)
    last, said = ran[start:], _last_lines(output)
    for command in reversed(last):
        if _signed_by(command, said):
            return command
    suspects = [command for command in last if command.program not in UTILITIES] or last
    return suspects[0] if len(suspects) == 1 else None


def _failed(steps: list[Outcome], reply: Reply, code: int = 0) -> list[Outcome]:
    """Blame the step that a failed reply belongs to, if that can be told."""
    named = addresses_in("\n".join(re.findall(r"for url:? '?(\S+)", reply.body)))
    if named:  # the address as it was really sent
        same = [
            step for step in steps if Address.of(step.address).host == Address.of(named[0]).host
        ]
        steps = [step._replace(address=named[0]) for step in (same or steps)[:1]]
    if len({step.address.partition("?")[0] or id(step) for step in steps}) != 1:
        return []
    label = f"HTTP {reply.status}" if reply.status else f"exit code {code}" if code else "an error"
    return [steps[0]._replace(error=f"{label}\n{_last_lines(reply.body)}", reply=reply)]


def _seen(steps: list[Outcome], reply: Reply) -> list[Outcome]:
    """Give the steps as good only if there is a reply to show for it."""
    is_good = reply.status < 300 if reply.status else reply.body not in ("", "null", "None")
    return steps if is_good else []


def _of_web_tool(args: dict[str, Any], result: dict[str, Any]) -> Iterator[Outcome]:
    pages = result.get("results") if "urls" in args else [result | {"url": args["url"]}]
    for page in pages if isinstance(pages, list) else ():
        if not (isinstance(page, dict) and isinstance(page.get("url"), str)):
            continue
        step, error = [Outcome(None, page["url"], None)], str(page.get("error") or "")
        if gone := _PAGE_IS_GONE.search(error):
            yield from _failed(step, Reply(True, int(gone[1] or gone[2]), {}, error))
        elif not error:
            reply = read_reply(str(page.get("content") or page.get("title") or ""))
            yield from _failed(step, reply) if reply.has_failed else _seen(step, reply)


def _last_lines(output: str) -> str:
    """Give whole lines, since half a credential would not be recognised and redacted."""
    lines = output.strip().splitlines()[-20:]
    while len(lines) > 1 and sum(map(len, lines)) > _ERROR_CHARS:
        del lines[0]
    return "\n".join(lines)
