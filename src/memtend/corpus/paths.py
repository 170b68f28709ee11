"""The rules for a record's path."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import count

ARCHIVE = "archive/"
INBOX = "areas/inbox/"
TASKS = "areas/inbox/tasks/"
ARCS = "areas/arcs/"
PEOPLE = "resources/people/"
PROJECTS = "projects/"
README = "README.html"
SETTINGS = "memhtml.config.json"
_BUCKETS = (PROJECTS, "areas/", "resources/", ARCHIVE)
_SLOT = re.compile(r"archive/(\d{4})(?:\.(?:[2-9]|[1-9]\d+))?/(.+)", re.DOTALL)
_SLUG_CHARS = 80
_SEGMENT_BYTES = 255
_PATH_CHARS = 700


def normalised(path: str) -> str:
    return "/".join(filter(None, path.split("/")))


def target_of(href: str) -> str:
    return href.partition("#")[0].partition("?")[0].lstrip("/")


def is_candidate(path: str) -> bool:
    """Whether a tracked file is read as a record."""
    is_index = path == "index.html" or path.endswith("/index.html")
    return path.endswith(".html") and not is_index and not path.startswith(".memhtml/")


def is_reserved(path: str, *, is_curator: bool) -> bool:
    if path.startswith(".memhtml/") or path == SETTINGS:
        return True
    is_generated = path.rpartition("/")[2] in ("index.html", "sitemap.xml")
    return is_generated or (not is_curator and path.startswith((ARCS, PEOPLE)))


def path_problem(path: str) -> str | None:
    if not path.startswith(_BUCKETS) or not path.endswith(".html"):
        return f"a path starts with one of {', '.join(_BUCKETS)} and ends in .html"
    if not path.isprintable() or "\\" in path or len(path) > _PATH_CHARS:
        return f"a path has at most {_PATH_CHARS} printable characters, and no backslash"
    for segment in path.split("/"):
        is_gits = segment.lower().rstrip(". ").partition(":")[0] in ("", ".git", "git~1")
        if is_gits or len(segment.encode()) > _SEGMENT_BYTES:
            return f"a path cannot have the segment {segment[:40]!r}"
    return None


def is_href(href: str) -> bool:
    first, *segments = href.partition("#")[0].partition("?")[0].split("/")
    return not first and bool(segments) and {"", ".", ".."}.isdisjoint(segments)


def is_linkable(path: str) -> bool:
    return target_of(path) == path


def slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text)
    if not letters.isascii():
        letters = "".join(c for c in letters if unicodedata.category(c) != "Mn")
    dashed = re.sub("[^a-z0-9]+", "-", letters.lower()).strip("-")
    return dashed[:_SLUG_CHARS].rstrip("-") or "untitled"


def free_path(folder: str, stem: str, is_taken: Callable[[str], bool]) -> str:
    suffixes = (f"-{number}" for number in count(2))
    path = f"{folder}/{stem}.html"
    while is_taken(path) or path.endswith("/index.html"):
        suffix = next(suffixes)
        path = f"{folder}/{stem[: _SLUG_CHARS - len(suffix)].rstrip('-')}{suffix}.html"
    return path


def archive_slots(path: str, year: int) -> Iterator[str]:
    yield f"{ARCHIVE}{year}/{path}"
    yield from (f"{ARCHIVE}{year}.{number}/{path}" for number in count(2))


def archived_from(slot: str) -> tuple[int, str] | None:
    """Give an archive slot's year, and the path that its record had."""
    match = _SLOT.fullmatch(slot)
    return (int(match[1]), match[2]) if match else None
