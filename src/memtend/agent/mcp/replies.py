"""What a model gets back: compact JSON, without secrets, within a fixed size."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from memtend.agent.mcp.tool import Reply
from memtend.client import Client
from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.json_text import compact_json, without_nulls

_PAGE_CHARS = limits.TOOL_REPLY_CHARS * 3 // 5
_FEWEST_KEPT = 16
_TOOL_FOR = {
    "memory list": "memory_read",
    "skills list": "skill_list_docs",
    "skills load": "skill_load",
    "skills run": "skill_run",
    "corpus search": "corpus_search",
    "recall": "recall",
    "trim": "trim_propose",
}
_HAS_A_TOOL = re.compile(rf"memtend ({'|'.join(_TOOL_FOR)})\b(?! apply| show)")
_COMMAND = re.compile(r"(?:: |`)memtend [a-z]")


def page(name: str, items: Sequence[object], offset: int) -> Reply:
    """Give as many from `offset` on as fit, and at least one."""
    end, used = offset, 0
    while end < len(items) and (used := used + _size(items[end])) <= _PAGE_CHARS:
        end += 1
    end = max(end, offset + 1)
    return {name: items[offset:end], "nextOffset": end if end < len(items) else None}


def text_page(name: str, text: str, offset: int, client: Client) -> Reply:
    """Give a page of a text. It is redacted whole, as a page's end could cut a secret short."""
    text, size = client.redactor().text(text), _PAGE_CHARS
    while _size(text[offset : offset + size]) > _PAGE_CHARS + 2000:
        size //= 2
    end = offset + size
    return {name: text[offset:end], "nextOffset": end if end < len(text) else None}


def render(reply: Reply, client: Client) -> str:
    """Redact and encode a reply. One that is too long in spite of paging is cut, and says so."""
    value, most = without_nulls(client.redactor().data(reply)), limits.TOOL_REPLY_CHARS
    text = compact_json(value)
    while len(text) > limits.TOOL_REPLY_CHARS:
        most = most * 3 // 4
        cut = _cut(value, most) if most >= _FEWEST_KEPT else {}
        text = compact_json(cut | {"truncated": "The reply was too long. Ask for less."})
    return text


def error_reply(error: MemtendError, client: Client) -> Reply:
    suggestions = list(map(client.pasteable, _for_a_model(error.suggestions))) or [
        "Tell the owner."
    ]
    return {"code": error.code, "error": error.message, "suggestions": suggestions}


def _for_a_model(suggestions: Sequence[str]) -> Iterator[str]:
    """Name the tool for a suggested command. One that has no tool is not the model's to run."""
    for text in suggestions:
        text = _HAS_A_TOOL.sub(
            lambda found: _TOOL_FOR[found[1]], text.partition(", or: memtend")[0]
        )
        yield f"For the owner, not for you: {text}" if _COMMAND.search(text) else text


def _size(value: object) -> int:
    return len(compact_json(without_nulls(msgspec.to_builtins(value))))


def _cut(value: Any, chars: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= chars else f"{value[:chars]}…"
    if isinstance(value, dict):
        return {key: _cut(item, chars) for key, item in value.items()}
    if isinstance(value, list):
        return [_cut(item, chars) for item in value[: chars // _FEWEST_KEPT]]
    return value
