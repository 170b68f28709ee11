"""Send a reply a page at a time, and note what has reached the sender."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from msgspec.structs import replace

from memtend.cli.chat.lines import Line, Quote, rendered
from memtend.cli.chat.pages import Block, Listing, fill
from memtend.cli.chat.place import Chat, Reading, Reply
from memtend.cli.chat.plain import defused, length
from memtend.cli.chat.verbs import MAIN_VIEWS, VIEWS
from memtend.client import Client
from memtend.core import limits

_PREFACE = "preface"
_FOOT_CHARS = 60


def reading_of(client: Client, reply: Reply) -> Reading:
    return Reading(reply.view, tuple(reply.args), rendered(reply.lines, client.redactor()))


def start(chat: Chat, reading: Reading) -> str:
    """Give the first page. A short answer leaves whatever is open as it is."""
    if reading.view in MAIN_VIEWS:
        text, rest = _page(chat, reading, has_main=False)
        chat.update(main=rest, aside=None, last_opened=reading.view)
        return text
    text, rest = _page(chat, reading, has_main=bool(reading.view and chat.place.main))
    if rest or reading.view or (chat.place.aside and chat.place.aside.preface):
        chat.update(aside=rest)
    return text


def go_on(chat: Chat) -> str:
    """Give the next page of what was opened last."""
    aside, main = chat.place.aside, chat.place.main
    if aside:
        chat.update(aside=None)  # also if its view fails, so that `next` gets past it
        text, rest = _page(chat, aside, has_main=bool(main))
        chat.update(aside=rest)
    elif main:
        chat.update(main=None)
        text, rest = _page(chat, main, has_main=False)
        chat.update(main=rest)
    else:
        text = "There is no more. For what waits: /memtend list"
    return text


def _page(chat: Chat, reading: Reading, *, has_main: bool) -> tuple[str, Reading | None]:
    """Give a page, and the reading that is left."""
    listing = VIEWS[reading.view](chat, reading.args) if reading.view in VIEWS else Listing(())
    preface = [Block(_PREFACE, [Quote(reading.preface, mark="")])] if reading.preface else []
    unsent = (block for block in listing.blocks if block.key not in reading.sent)
    redactor, hint = chat.client.redactor(), defused(listing.hint)

    def render(lines: Sequence[Line]) -> str:
        return rendered(lines, redactor)

    room = limits.CHAT_REPLY_CHARS - length(hint) - _FOOT_CHARS
    page = fill(chain(preface, unsent), render, room, reading.cut)
    keys = {block.key for block in page.finished}
    listing.on_sent(keys)
    chat.mark({key: digest for block in page.finished for key, digest in block.marks.items()})
    number = reading.pages + 1
    if page.has_more:
        way_on = f"Page {number}. For more: /memtend next"
    elif has_main and chat.place.main:
        way_on = f"Back to the {chat.place.main.view}: /memtend next"
    else:
        way_on = "That is all." if number > 1 or not page.text else ""
    text = "\n\n".join(filter(None, [page.text, "\n".join(filter(None, [hint, way_on]))]))
    if not page.has_more:
        return text, None
    unsaid = "" if _PREFACE in keys else reading.preface
    sent = reading.sent | keys
    return text, replace(reading, preface=unsaid, sent=sent, cut=page.cut, pages=number)
