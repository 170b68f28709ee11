"""Read a provider's docs, or search the web, for a model that heals."""

import re
import subprocess
import tempfile
from html.parser import HTMLParser

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.skills.library import Library
from memtend.skills.running import network
from memtend.skills.running.failure import RunError
from memtend.skills.running.request import Outgoing
from memtend.text.secrets.find import redact

SEARCH_KEY = "skills.web_search_command"
_PAGE_CHARS = 20_000
_QUERY_CHARS = 300


def page(text: str, offset: int) -> dict[str, object]:
    end = max(0, offset) + _PAGE_CHARS
    return {"text": text[end - _PAGE_CHARS : end], "nextOffset": end if end < len(text) else None}


def fetch_docs(library: Library, url: str, offset: int = 0) -> dict[str, object]:
    """Fetch a page of docs with no credential. The same addresses are refused as for a run."""
    request = Outgoing("GET", url, {"Accept": "text/markdown, text/plain, text/html, */*;q=0.5"})
    try:
        answer = network.send(
            request, library.config.texts("skills.allowed_hosts"), limits.REQUEST_SECONDS
        )
    except RunError as error:
        raise MemtendError("ERR_SKILL_FAILED", f"The docs could not be read: {error}.") from None
    is_html = "html" in answer.headers.get("content-type", "")
    text = redact(_PageText.of(answer.text) if is_html else answer.text, library.secrets)
    return {"status": answer.status, **page(text, offset)}


def web_search(library: Library, query: str) -> str:
    """Run the owner's search command. The query comes last, and cannot pass for an option."""
    known = library.secrets
    words = " ".join(filter(str.isprintable, redact(query, known).split())).lstrip("- ")
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                [*library.config.command(SEARCH_KEY), words[:_QUERY_CHARS]],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                cwd=library.host.home,
                timeout=limits.REQUEST_SECONDS,
                check=True,
            )
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            problem = f"The search command failed ({type(error).__name__})."
            raise MemtendError("ERR_SKILL_FAILED", problem) from None
        output.seek(0)
        return redact(output.read(2 * _PAGE_CHARS).decode(errors="replace"), known)[:_PAGE_CHARS]


class _PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._parts: list[str] = []

    @classmethod
    def of(cls, html: str) -> str:
        parser = cls()
        parser.feed(html)
        return re.sub(r"[ \t]+", " ", re.sub(r"\n\s+", "\n", "".join(parser._parts))).strip()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._parts.append("" if tag in ("a", "b", "code", "em", "i", "span", "strong") else "\n")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem is None:  # not a script or a style
            self._parts.append(data)
