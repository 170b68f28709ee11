"""Answer what a person sends to /memtend, in plain text that fits one message."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from memtend.cli.chat.lines import error_lines, rendered, unclear
from memtend.cli.chat.pages import Block, fill
from memtend.cli.chat.place import Chat, Reply, chat_with, unsigned_place
from memtend.cli.chat.sending import go_on, reading_of, start
from memtend.cli.chat.trims import TRIM
from memtend.cli.chat.verbs import SLOW_VERBS, VERBS, split, words_for
from memtend.client import Client
from memtend.core import limits
from memtend.core.errors import MemtendError, explained

READING_VERBS = ("next", "more", "result")


def slow_verb(words: str) -> str | None:
    """Give the verb if it may wait for a model. The plugin then asks for `work` instead."""
    verb, rest = split(words)
    return verb if verb in SLOW_VERBS and not (verb in VERBS and rest) else None


def reply(client: Client, words: str, sender: str | None, *, is_old_plugin: bool = False) -> str:
    try:
        with chat_with(client, sender) as chat:
            if is_old_plugin and sender:
                _take_over_proposal(chat, sender)
            try:
                return _answer(chat, words)
            except (MemtendError, OSError) as error:
                return start(chat, reading_of(client, Reply(error_lines(explained(error)))))
    except (MemtendError, OSError) as error:  # without a place, there is no next page
        blocks, redactor = [Block("", error_lines(explained(error)))], client.redactor()
        room = limits.CHAT_REPLY_CHARS
        return fill(blocks, lambda lines: rendered(lines, redactor), room, None).text


def work(client: Client, words: str, sender: str | None) -> None:
    """Do slow work, and keep its reply until it is asked for. Until then, none of it is seen."""
    verb, rest = split(words)
    try:
        done = _known(SLOW_VERBS.get(verb))(client, words_for(client, verb, rest))
    except (MemtendError, OSError) as error:
        done = Reply(error_lines(explained(error)))
    result = replace(reading_of(client, done), verb=verb if verb in SLOW_VERBS else "")
    with chat_with(client, sender) as chat:
        chat.update(result=result)


def _answer(chat: Chat, words: str) -> str:
    verb, rest = split(words)
    result = chat.place.result
    # A trim's result is its proposal, with what went wrong in making it.
    is_trims = verb == "proposal" and result and result.verb == "trim"
    if result and (verb == "result" or is_trims):
        chat.update(result=None)
        return start(chat, result)
    if verb == "result":
        return start(chat, reading_of(chat.client, Reply(["No result waits for you."])))
    if verb in READING_VERBS:
        return go_on(chat)
    rest = words_for(chat.client, verb, rest)
    if verb in SLOW_VERBS and verb not in VERBS:
        answered = SLOW_VERBS[verb](chat.client, rest)
    else:
        answered = _known(VERBS.get(verb))(chat, rest)
    return start(chat, reading_of(chat.client, answered))


def _known(verb: Callable[..., Reply] | None) -> Callable[..., Reply]:
    if verb is None:
        raise unclear("That is not one of the commands.")
    return verb


def _take_over_proposal(chat: Chat, sender: str) -> None:
    """Go on with a proposal that an older plugin asked for without naming the sender."""
    unsigned = unsigned_place(chat.client, sender)
    if unsigned and unsigned.last_opened == "proposal":
        chat.update(main=unsigned.main, aside=None, last_opened="proposal")
        chat.mark({key: "" for key in unsigned.seen if key.startswith(TRIM)})
