"""What a healing model may read outside the profile: the skill's docs page, and a web search."""

import re
import subprocess
import tempfile
from html.parser import HTMLParser

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.hermes.config import Config
from memtend.hosts.secrets import secrets_of
from memtend.skills.running import network
from memtend.skills.running.failure import RunError
from memtend.skills.running.request import Outgoing
from memtend.text.secrets.find import redact

SEARCH_KEY = "skills.web_search_command"
PAGE_CHARS = 20_000
_QUERY_CHARS = 300


def fetch_docs(config: Config, url: str, offset: int) -> dict[str, object]:
    """No credential goes with it, and the same addresses are refused as for a run."""
    request = Outgoing("GET", url, {"Accept": "text/markdown, text/plain, text/html, */*;q=0.5"})
    try:
        answer = network.send(request, config.texts("skills.allowed_hosts"), limits.REQUEST_SECONDS)
    except RunError as error:
        raise MemtendError("ERR_SKILL_FAILED", f"The docs could not be read: {error}.") from None
    is_html = "html" in answer.headers.get("content-type", "")
    text = redact(_PageText.of(answer.text) if is_html else answer.text, secrets_of(config.host))
    start = max(0, offset)
    page = text[start : start + PAGE_CHARS]
    more = start + PAGE_CHARS if start + PAGE_CHARS < len(text) else None
    return {"status": answer.status, "text": page, "nextOffset": more}


def web_search(config: Config, query: str) -> str:
    """The query is the command's last argument, and cannot pass for an option."""
    known = secrets_of(config.host)
    words = " ".join(filter(str.isprintable, redact(query, known).split())).lstrip("- ")
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(
                [*config.command(SEARCH_KEY), words[:_QUERY_CHARS]],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                cwd=config.host.home,
                timeout=limits.REQUEST_SECONDS,
                check=True,
            )
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            problem = f"The search command failed ({type(error).__name__})."
            raise MemtendError("ERR_SKILL_FAILED", problem) from None
        output.seek(0)
        return redact(output.read(2 * PAGE_CHARS).decode(errors="replace"), known)[:PAGE_CHARS]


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
