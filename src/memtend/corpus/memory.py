"""One record of the corpus, read and checked as memhtml reads and checks it."""

import hashlib
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple

import msgspec

from memtend.core import limits
from memtend.corpus import paths
from memtend.corpus.markup import PREFIX, Article, collapsed, read_markup
from memtend.corpus.vocabulary import DATES, METAS, RELS, REPEATED, TASK_STATES, TYPES

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\dZ)?", re.ASCII)
_NAME = itemgetter(0)
_DATES = frozenset(DATES)
_CHOICES = {"type": TYPES, "status": ("active", "archived"), "task-status": TASK_STATES}
# Three words or more that end in a pivot, and then one to six.
_FRAME = re.compile(
    r"([^ ]++ [^ ]++ .*) (?<=\b(?:of|is|in|to|by|as) )([^ ]++(?: [^ ]++){0,5}+)", re.ASCII
)


class Frame(NamedTuple):
    key: str
    value: str


class Edge(msgspec.Struct, frozen=True, gc=False):
    rel: str
    href: str

    @property
    def target(self) -> str:
        return paths.target_of(self.href)


class Facet(msgspec.Struct, frozen=True, gc=False):
    name: str
    value: str


class Memory(msgspec.Struct, frozen=True, gc=False, rename="camel"):
    """Up to `archived`, these are the columns of a snapshot."""

    path: str
    blob_sha: str
    content_hash: str
    frame_key: str | None
    title: str
    memory_type: str
    status: str
    claim: str
    created_at: str
    updated_at: str
    event_at: str | None
    confidence: float | None
    importance: float | None
    tags: Sequence[str]
    entities: Sequence[str]
    links: Sequence[Edge]
    facets: Sequence[Facet]
    body_text: str
    html: str
    archived: bool
    statement: str
    """The whole claim. memhtml's `claim` leaves out its code."""
    author: str | None

    @property
    def is_protected(self) -> bool:
        return self.memory_type == "task" or self.path.startswith(paths.PEOPLE)

    @property
    def is_entity_question(self) -> bool:
        is_detected = self.path.rpartition("/")[2].startswith("det-") and "detected" in self.tags
        return is_detected and self.memory_type == "task" and "entity-resolution" in self.tags

    @property
    def case(self) -> str:
        """What a verdict is about."""
        return self.title.lower().rstrip(".")

    def prose(self) -> str:
        return Article(read_markup(self.html)).prose()

    def targets(self, rel: str) -> list[str]:
        return [edge.target for edge in self.links if edge.rel == rel]


class InvalidMemoryError(ValueError):
    def __init__(self, *reasons: str) -> None:
        super().__init__("; ".join(reasons))
        self.reasons = reasons


def decode_memory(path: str, data: bytes, blob: str = "") -> Memory:
    try:
        return parse_memory(path, data.decode(), blob)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidMemoryError(f"it is not UTF-8 text (line {line}); save it as UTF-8") from None


def parse_memory(path: str, html: str, blob: str = "") -> Memory:
    is_long = len(html) > limits.RECORD_TAGS
    if is_long and (len(html) > limits.RECORD_CHARS or html.count("<") > limits.RECORD_TAGS):
        most = f"{limits.RECORD_CHARS:,} characters or {limits.RECORD_TAGS:,} tags"
        raise InvalidMemoryError(f"it has more than {most}")
    markup = read_markup(html)
    article, metas = Article(markup), dict(markup.metas)
    title = collapsed(markup.titles[0]) if len(markup.titles) == 1 else ""
    claim, statement = article.claim()
    times = article.times() if article.layout.times else ()
    reasons = list(_name_problems(tuple(map(_NAME, markup.metas))))
    tags, entities, links = [], [], []
    for name, value in markup.metas:
        if name in _DATES:
            if not is_date(value):
                reasons.append(_date_problem(PREFIX + name, value))
        elif name in _CHOICES:
            if value not in _CHOICES[name]:
                reasons.append(f"{PREFIX}{name} must be one of {', '.join(_CHOICES[name])}")
        elif name == "tag" and value:
            tags.append(value)
        elif name == "entity" and value:
            entities.append(value)
    if (metas.get("type") == "task") != ("task-status" in metas):
        reasons.append(f"a task, and nothing else, has {PREFIX}task-status")
    if markup.links:
        links = [Edge(rel.replace("-", "_"), href) for rel, href in markup.links]
        reasons += _link_problems(links)
    if markup.forbidden or times:
        reasons += (f"it holds {thing}" for thing in dict.fromkeys(markup.forbidden))
        reasons += (_date_problem("a <time>'s datetime", t) for t in times if not is_date(t))
    if not title:
        reasons.append("it needs exactly one <title>, with text in it")
    if markup.articles != 1:
        reasons.append(f"it has {markup.articles} <article> elements, and needs exactly one")
    elif article.layout.problem or not claim.strip():
        reasons.append(article.layout.problem or "the <mark> has no text outside code")
    if reasons:
        raise InvalidMemoryError(*reasons)
    frame = frame_of(claim)
    importance = _number(metas.get("importance"), 1, 10)
    return Memory(
        path,
        blob,
        f"sha256:{hashlib.sha256(article.canonical().encode()).hexdigest()}",
        frame and frame.key,
        title,
        sys.intern(metas["type"]),
        sys.intern(metas["status"]),
        claim,
        metas["created"],
        metas["updated"],
        times[0] if times else None,
        _number(metas.get("confidence"), 0, 1),
        importance if importance and importance.is_integer() else None,
        tags,
        entities,
        links,
        tuple(Facet(*pair) for pair in article.facets()) if article.layout.facets else (),
        article.body,
        html,
        path.startswith(paths.ARCHIVE),
        statement,
        metas.get("author") or None,
    )


@lru_cache(maxsize=1024)
def is_date(text: str | None) -> bool:
    try:
        return bool(text and _DATE.fullmatch(text) and datetime.fromisoformat(text))
    except ValueError:
        return False


def normal_entity(entity: str) -> str | None:
    """Spell an entity in lower case with single spaces. Gives None unless it is type:name."""
    halves = unicodedata.normalize("NFC", entity).lower().partition(":")[::2]
    kind, name = (" ".join(half.split()) for half in halves)
    return f"{kind}:{name}" if kind and name else None


@lru_cache(maxsize=1024)
def _name_problems(names: tuple[str, ...]) -> tuple[str, ...]:
    counts = Counter(name for name in names if name not in REPEATED)
    faults = {
        "unknown": [name for name in counts if name not in METAS],
        "repeated": [name for name, count in counts.items() if count > 1],
        "missing": [name for name in METAS[:4] if name not in counts],
    }
    return tuple(
        f"the meta {PREFIX}{name} is {fault}" for fault in faults for name in faults[fault]
    )


def _link_problems(links: Sequence[Edge]) -> Iterator[str]:
    for edge in links:
        if edge.rel not in RELS:
            yield f"the link rel {edge.rel[:40]!r} is unknown"
        if not paths.is_href(edge.href):
            yield f"the href {edge.href[:100]!r} is not / and a path from the top of the corpus"


def _date_problem(place: str, text: str | None) -> str:
    return f"{place} is {(text or '')[:40]!r}, not YYYY-MM-DD or YYYY-MM-DDThh:mm:ssZ"


def _number(text: str | None, least: float, most: float) -> float | None:
    try:
        return number if text and least <= (number := float(text)) <= most else None
    except ValueError:
        return None


def frame_of(claim: str) -> Frame | None:
    """Split a claim after its last pivot that starts at an ASCII word boundary, as in sign-in."""
    if not (match := _FRAME.fullmatch(" ".join(claim.split()))):
        return None
    value = match[2].lower()
    return Frame(match[1].lower(), value.removesuffix(".") or value)
