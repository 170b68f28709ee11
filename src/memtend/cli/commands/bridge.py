"""Answer the requests of the Hermes plugin, one or a line at a time."""

import json
import sys
from dataclasses import replace

import msgspec

from memtend.agent.hermes.bridge import Chat, Trim, Work, answer, parse_request
from memtend.cli.call import Call, Result, command, switch
from memtend.cli.page import Page
from memtend.core import limits
from memtend.core.actor import acting


@command(switch("--lines", "answer one request a line, until the input ends"))
def bridge(call: Call, lines: bool) -> Result:
    call.require_hermes()
    if lines:
        answered: object = _answer_lines(call)
    else:
        data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(limits.STATE_FILE_BYTES)
        answered = _answer(call, data)
    page = Page().line("Add --json to see the answer.")
    return Result("bridge.answer", answered, page, is_verbatim=True)


def _answer_lines(call: Call) -> object:
    """Answer until the input ends. An error ends the process, with its envelope for an answer."""
    answered = 0
    while line := sys.stdin.buffer.readline(limits.STATE_FILE_BYTES):
        fresh = replace(call)  # its client has opened nothing yet
        print(json.dumps({"data": msgspec.to_builtins(_answer(fresh, line))}), flush=True)
        answered += 1
    return {"answered": answered}


def _answer(call: Call, data: bytes) -> object:
    request = parse_request(data)
    if not isinstance(request, Chat | Work | Trim):
        with acting("hermes"):
            return answer(call.client, request)
    from memtend.cli import chat

    if isinstance(request, Trim):
        request = Work(request.format, "trim")
    with acting("chat", request.sender):
        if isinstance(request, Work):
            chat.work(call.client, request.words, request.sender)
            return {"text": ""}
        if request.can_wait and (verb := chat.slow_verb(request.words)):
            return {"text": "", "slowVerb": verb}
        is_old = not request.can_wait
        return {
            "text": chat.reply(call.client, request.words, request.sender, is_old_plugin=is_old)
        }
