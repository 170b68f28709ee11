"""Every request of the Hermes plugin. Each imports only what it needs: the agent is waiting."""

import json
import sys

import msgspec

from memtend.agent.hermes import requests
from memtend.cli.call import Call, Result, command, switch
from memtend.cli.page import Page
from memtend.core import limits
from memtend.core.actor import acting
from memtend.store.writer import open_host


@command(switch("--lines", "answer one request a line, until the input ends"))
def bridge(call: Call, lines: bool) -> Result:
    with acting("hermes"):
        answer = _answer_lines(call) if lines else _answer_one(call)
    page = Page().line("Add --json to see the answer.")
    return Result("bridge.answer", answer, lambda: page, is_verbatim=True)


def _answer_one(call: Call) -> object:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(limits.STATE_FILE_BYTES)
    return _answer(call, requests.parse_request(data))


def _answer_lines(call: Call) -> object:
    """An error ends the process, with the usual envelope in the place of an answer."""
    answered = 0
    while line := sys.stdin.buffer.readline(limits.STATE_FILE_BYTES):
        answer = _answer(call, requests.parse_request(line))
        print(json.dumps({"data": msgspec.to_builtins(answer)}), flush=True)
        answered += 1
    return {"answered": answered}


def _answer(call: Call, request: requests.Request) -> object:
    """Our words are redacted, the chat's and a tool's at their own exits. Hermes's pass through."""
    match request:
        case requests.Before() | requests.After():
            from memtend.agent.hermes import writes

            host = open_host(call.home)
            if isinstance(request, requests.After):
                return writes.after(host, request.call, request.note, request.result)
            clearance = writes.before(host, request.call, request.is_gated_by_hermes)
            return call.redactor().data(clearance) if clearance.answer else clearance
        case requests.Look():
            from memtend.gate.switches import is_on
            from memtend.gate.witness import look
            from memtend.hosts.hermes.config import read_config_or_defaults
            from memtend.hosts.hermes.pending import SUBSYSTEMS

            look(host := open_host(call.home))
            return {"gate": {s: is_on(read_config_or_defaults(host), s) for s in SUBSYSTEMS}}
        case requests.Failure():
            from memtend.skills.invoke import skill_report

            return call.redactor().data(skill_report(call.host(), request.skill, request.error))
        case requests.Tool():
            from memtend.agent.hermes.tools import call_tool

            return {"text": call_tool(call.home, call.repo, request.name, request.arguments)}
        case requests.Chat():
            from memtend.cli.chat import reply

            with acting("chat", request.sender):
                return {"text": reply(call, request.words)}
        case requests.Trim():
            from memtend.cli.chat import trim_unseen

            return {"text": trim_unseen(call)}
