"""Run what a person sent to /memtend, and word the outcome for a chat."""

import re

from memtend.agent.hermes.chat import HELP, command_for
from memtend.cli.call import Call
from memtend.cli.output import error_page
from memtend.cli.page import Page
from memtend.cli.parser import dispatch
from memtend.cli.views.terminal import proposal_page
from memtend.core.errors import MemtendError
from memtend.corpus.locate import checked_out_root
from memtend.gate.sightings import undo_point
from memtend.hosts.hermes.agent_model import model_for
from memtend.hosts.hermes.config import read_config_or_defaults
from memtend.review.queue import Inbox
from memtend.trim.proposal import Proposal

_MOST_CHARS = 60_000
_NEXT = {
    "review.items": "Next: /memtend diff ID, /memtend proposal, or /memtend help",
    "memory.diff": "Next: /memtend approve ID, or /memtend reject ID and why",
    "skills.diff": "Next: /memtend approve ID, or /memtend reject ID and why",
    "drift.list": "Here, decide with /memtend accept NAME or /memtend revert NAME",
    "memory.approved": "The agent sees memory anew in its next conversation.",
    "trim.applied": "The agent sees memory anew in its next conversation.",
}
_IN_CHAT = {
    r"memtend (?:memory|skills) (approve|reject|diff)": r"/memtend \1",
    r"memtend (?:review|memory pending|skills pending)": "/memtend list",
    r"memtend trim show": "/memtend proposal",
    r"memtend trim(?: --force)?$": "/memtend trim",
    r"memtend (undo|recall|drift)\b": r"/memtend \1",
}


def reply(call: Call, words: str) -> str:
    """In a fence, where a chat finds no markup, link or mention, and Hermes no file to attach."""
    try:
        host = call.host()
        if not (command := command_for(host, words)):
            return _fenced(call, Page().line(HELP))
        repo = ["--repo", str(call.repo)] if call.repo else []
        forget_sightings = undo_point(host)
        result = dispatch(["--home", str(host.home), *repo, "--json", *command])
    except MemtendError as error:
        suggestions = map(_for_chat, error.suggestions)
        return _fenced(
            call, error_page(MemtendError(error.code, error.message, *suggestions, data=error.data))
        )
    assert result is not None
    data = result.data
    page = proposal_page(data, is_for_chat=True) if isinstance(data, Proposal) else result.page()
    for warning in result.warnings:
        page.line(warning, label="warning: ")
    is_empty = isinstance(data, Inbox) and not data.items
    is_foreign = isinstance(data, dict) and data.get("payload") and not data.get("diff")
    next_step = "" if is_empty or is_foreign else _NEXT.get(result.type, "")
    text = f"{_fenced(call, page)}\n{next_step}".strip()
    if len(text) <= _MOST_CHARS:
        return text
    forget_sightings()
    return f"That is {len(text):,} characters, too long for a chat. Read it with: memtend review"


def trim_unseen(call: Call) -> str:
    """Make a proposal that does not count as read yet. Gives what to say ahead of it."""
    from memtend.review.model_trim import trim_with

    host = call.host()
    model = model_for(read_config_or_defaults(host), "trim")
    trimmed = trim_with(model, host, call.now, checked_out_root(call.repo), force=True)
    return "\n".join(
        _fenced(call, Page().line(text, label="warning: ")) for text in trimmed.warnings
    )


def _for_chat(suggestion: str) -> str:
    for command, spelling in _IN_CHAT.items():
        suggestion = re.sub(f"(?<!/){command}", spelling, suggestion)
    return suggestion


def _fenced(call: Call, page: Page) -> str:
    """Chats know only fences of three, so a longer run inside is broken up, not outdone."""
    text = re.sub(r"``(?=`)", "``\u2060", page.plain(call.redactor()).rstrip())
    return f"```\n{text}\n```"
