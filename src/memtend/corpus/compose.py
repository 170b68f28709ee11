"""Write a new record in memhtml's shape, and choose its place."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from memtend.corpus import paths
from memtend.corpus.head_edit import link_tag, meta_tag, set_meta
from memtend.corpus.memory import Edge, parse_memory

_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\xa0": "&nbsp;"})


@dataclass(frozen=True)
class NewMemory:
    title: str
    article: str
    """Markup, as from `article_of`."""
    memory_type: str = "semantic"
    entities: Sequence[str] = ()
    tags: Sequence[str] = ()
    links: Sequence[Edge] = ()
    author: str | None = None
    confidence: float | None = None
    importance: int | None = None
    workspace: str | None = None

    def html(self, now: datetime) -> str:
        """Write the record. Raises InvalidMemoryError if it would be none."""
        metas = [
            ("type", self.memory_type),
            ("status", "active"),
            ("created", instant(now)),
            ("updated", instant(now)),
            ("confidence", None if self.confidence is None else f"{self.confidence:.2f}"),
            ("importance", self.importance and str(self.importance)),
            ("author", self.author),
            ("task-status", "todo" if self.memory_type == "task" else None),
            *(("entity", entity) for entity in dict.fromkeys(self.entities)),
            *(("tag", tag) for tag in dict.fromkeys(self.tags)),
        ]
        lines = [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f"<title>{escape(' '.join(self.title.split()))}</title>",
            *(meta_tag(name, value) for name, value in metas if value),
            *(link_tag(edge.rel, edge.href) for edge in self.links),
            f"</head>\n<body>\n<article>\n{self.article}\n</article>\n</body>\n</html>\n",
        ]
        html = "\n".join(lines)
        return set_meta(html, "content-hash", parse_memory("", html).content_hash)

    def place(self, now: datetime, is_taken: Callable[[str], bool]) -> str:
        day = f"{now.astimezone(UTC):%Y%m%d}-" if self.memory_type == "episodic" else ""
        return paths.free_path(self._folder().rstrip("/"), day + paths.slug(self.title), is_taken)

    def _folder(self) -> str:
        kind = self.memory_type
        project = self.workspace and paths.PROJECTS + paths.slug(self.workspace)
        if kind == "arc":
            return paths.ARCS
        if kind == "task":
            return f"{project}/tasks" if project else paths.TASKS
        if self.tags and not project and kind in ("semantic", "procedural", "precedent"):
            return f"resources/{paths.slug(self.tags[0])}"
        return project or paths.INBOX


def article_of(claim: str, paragraphs: Sequence[str] = ()) -> str:
    """Make an article from plain text. The first paragraph follows the claim on its line."""
    first, *others = [escape(text.strip()) for text in paragraphs if text.strip()] or [""]
    lead = f"<mark>{escape(claim.strip())}</mark> {first}".strip()
    return "\n".join(f"<p>{text}</p>" for text in (lead, *others))


def escape(text: str) -> str:
    return text.translate(_ESCAPES)


def instant(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
