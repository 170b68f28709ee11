"""Split a Markdown text into its front matter and its body."""

import re
from typing import NamedTuple

FENCE = "---"
_END = re.compile(r"\n---\s*\n|\n---\s*\Z")


class Parts(NamedTuple):
    head: str
    """The front matter with its --- lines, or "" if there is none. `head + body` is the text."""
    body: str

    @property
    def yaml(self) -> str:
        """What stands between the --- lines."""
        return self.head[len(FENCE) : self.head.rfind(f"\n{FENCE}")]

    @property
    def is_closed(self) -> bool:
        """Whether a line end follows the last ---. Hermes sees no front matter without one."""
        return self.head.endswith("\n")


def split_front_matter(text: str) -> Parts:
    end = _END.search(text, len(FENCE)) if text.startswith(FENCE) else None
    return Parts(text[: end.end()], text[end.end() :]) if end else Parts("", text)
