"""Run what a person sent to /memtend as the command that it means, and word that for a chat."""

import re

from memtend.cli.output import error_page
from memtend.cli.page import Page, warnings_page
from memtend.cli.parser import dispatch
from memtend.cli.views.terminal import proposal_page
from memtend.client import Client
from memtend.client.queue import Diffs, Inbox, ReviewQueue, undo_point
from memtend.client.trims import Proposal
from memtend.core.errors import MemtendError

HELP = """\
/memtend list                  all that waits for you
/memtend diff ID…              exactly what it would do; an ID may be a #number
/memtend approve ID…           apply it
/memtend reject ID… [why]      drop it
/memtend trim                  make a new trim proposal
/memtend trim rules            the same, with no model
/memtend proposal              read the latest one
/memtend apply MEMORY §2       answer it; also keep, remove, rewrite … as …
/memtend reject all            close the proposal; staged writes still wait
/memtend drift                 outside changes; then accept NAME or revert NAME
/memtend recall WORDS          find what has left memory
/memtend undo [EVENT]          reverse a change
/memtend status"""

_PLAIN = {
    "list": ["review", "--list"],
    "pending": ["review", "--list"],
    "review": ["review", "--list"],
    "status": ["status"],
    "trim": ["trim", "--force"],
    "proposal": ["trim", "show"],
    "drift": ["drift"],
}
_WITH_WORDS = {
    "recall": ["recall"],
    "undo": ["undo"],
    "accept": ["drift", "accept"],
    "revert": ["drift", "revert"],
}
_ANSWERS = ("apply", "keep", "remove", "rewrite")
_DECISIONS = ("diff", "approve", "reject")
_ID = re.compile(r"[0-9a-f]{4}", re.IGNORECASE)
_NAMES_ENTRIES = re.compile(r"§|\b[0-9]{1,3}\b|\ball\b")
_MOST_CHARS = 60_000
_NEXT = {
    "review.items": "Next: /memtend diff ID, /memtend proposal, or /memtend help",
    "review.diff": "Next: /memtend approve ID, or /memtend reject ID and why",
    "drift.list": "Here, decide with /memtend accept NAME or /memtend revert NAME",
    "review.approved": "The agent sees memory anew in its next conversation.",
    "trim.applied": "The agent sees memory anew in its next conversation.",
}
_IN_CHAT = {
    r"memtend (?:memory |skills )?(approve|reject|diff)\b": r"/memtend \1",
    r"memtend (?:review|memory pending|skills pending)": "/memtend list",
    r"memtend trim show": "/memtend proposal",
    r"memtend trim(?: --force)?$": "/memtend trim",
    r"memtend (undo|recall|drift)\b": r"/memtend \1",
}


def reply(client: Client, words: str) -> str:
    """Answer in a fence, where a chat finds no markup or link, and Hermes no file to attach."""
    try:
        host = client.host
        if not (command := _command_for(client, words)):
            return _fenced(client, Page().line(HELP))
        repo = ["--repo", str(client.repo)] if client.repo else []
        forget_sightings = undo_point(host)
        result = dispatch(["--home", str(host.home), *repo, "--json", *command])
    except MemtendError as error:
        return _fenced(client, error_page(error).respelled(_for_chat))
    assert result is not None
    data = result.data
    page = proposal_page(data, is_for_chat=True) if isinstance(data, Proposal) else result.page()
    is_empty = isinstance(data, Inbox) and not data.items
    is_foreign = isinstance(data, Diffs) and data.payload and not data.diff
    next_step = "" if is_empty or is_foreign else _NEXT.get(result.type, "")
    text = f"{_fenced(client, page.extend(warnings_page(result.warnings)))}\n{next_step}".strip()
    if len(text) <= _MOST_CHARS:
        return text
    forget_sightings()
    return f"That is {len(text):,} characters, too long for a chat. Read it with: memtend review"


def trim_unseen(client: Client) -> str:
    """Make a proposal that does not count as read yet. Gives what to say ahead of it."""
    trimmed = client.trims.propose_unseen(client.trims.configured_model(), force=True)
    return "\n".join(_fenced(client, warnings_page([text])) for text in trimmed.warnings)


def _command_for(client: Client, words: str) -> list[str]:
    """Give the command line, or none for help. The words follow `--`, so none can be a flag."""
    verb, rest = _first_word(words)
    verb = verb.lower()
    if verb in ("", "help"):
        return []
    if verb in _PLAIN and not rest:
        return _PLAIN[verb]
    if (verb, rest.lower()) == ("trim", "rules"):
        return _PLAIN[verb]
    if verb in _WITH_WORDS:
        return [*_WITH_WORDS[verb], "--", *rest.split()]
    answer = ["trim", "apply", "--", words.strip()]
    if verb in _ANSWERS:
        return answer
    if verb not in _DECISIONS or not rest:
        problem = "That is not one of the commands."
        raise MemtendError("ERR_INVALID_FLAG", problem, "See: /memtend help")
    queue, (first, following) = client.queue, _first_word(rest)
    is_item = _are_ids(queue, first)
    if first.lower() in ("memory", "skills") and _ID.match(following):
        return _decision(queue, verb, rest if is_item else following)
    entry_words = (*map(str.lower, client.host.documents), "all", "§", "#")
    # MEMORY alone is an outside change, and MEMORY 2 an entry. A number that was listed is an item.
    is_entry = not is_item or (first[0] != "#" and _NAMES_ENTRIES.search(following))
    if verb != "diff" and rest.lower().startswith(entry_words) and is_entry:
        return answer
    return _decision(queue, verb, rest)


def _decision(queue: ReviewQueue, verb: str, rest: str) -> list[str]:
    """Split the ids from what follows them, which is a rejection's reason."""
    if verb != "reject":
        return [verb, "--", *rest.split()]
    first, rest = _first_word(rest)
    ids = [first]
    while rest:
        word, remainder = _first_word(rest)
        # In a reason, "bad" is not the start of an id, nor "MEMORY is full" an outside change.
        is_plain_word = not (_ID.match(word) or re.search("[0-9/]", word))
        if not _are_ids(queue, rest if is_plain_word else word):
            break
        ids, rest = [*ids, word], remainder
    return [verb, *([f"--reason={rest}"] if rest else []), "--", *ids]


def _are_ids(queue: ReviewQueue, text: str) -> bool:
    words = text.replace(",", " ").split()
    return bool(words) and all(queue.is_id(word) or queue.is_id(word.lower()) for word in words)


def _first_word(text: str) -> tuple[str, str]:
    first, *rest = text.split(maxsplit=1) or [""]
    return first, "".join(rest).strip()


def _for_chat(suggestion: str) -> str:
    for command, spelling in _IN_CHAT.items():
        suggestion = re.sub(f"(?<!/){command}", spelling, suggestion)
    return suggestion


def _fenced(client: Client, page: Page) -> str:
    """Fence a page. Chats know only fences of three, so a longer run inside is broken up."""
    text = re.sub(r"``(?=`)", "``\u2060", page.plain(client.redactor()).rstrip())
    return f"```\n{text}\n```"
