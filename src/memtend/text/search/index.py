"""Ranked (BM25) search with tantivy: over a few texts in memory, or an index on disk."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import blake2s
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

import msgspec
import tantivy

from memtend.core.errors import MemtendError
from memtend.core.files import copy_owner, locked, make_folder, write_atomically
from memtend.core.patterns import lazy_pattern
from memtend.core.records import FORMAT
from memtend.text.search.terms import UNSPACED, analyzer, bigrams, distinct, fold

_WORDS = analyzer("english", "russian")
_CYRILLIC = lazy_pattern("[\u0400-\u04ff]")
_UNSPACED_RUN = lazy_pattern(f"[{UNSPACED}]+")
_WRITER_HEAP_BYTES = 25_000_000
_WORTH_A_SECOND_THREAD = 5000
_TIES = 30
"""Fetched beyond the limit, so that ties are not broken by the index's past."""


class Document(msgspec.Struct, frozen=True, gc=False):
    key: str
    stamp: str
    """It changes whenever the rest does."""
    texts: Sequence[str]
    """One for each field."""
    note: str = ""
    """It comes back with the document's hit."""


class Hit(NamedTuple):
    key: str
    score: float
    note: str


class Searcher:
    """Searches the documents as they were when it was made, whatever becomes of the index."""

    def __init__(self, index: tantivy.Index, weights: Mapping[str, float]) -> None:
        index.reload()
        self._schema, self._searcher, self._weights = index.schema, index.searcher(), weights

    def search(self, query: str, limit: int) -> list[Hit]:
        return list(chain.from_iterable(self.tiers(query_terms(query), limit)))

    def tiers(self, terms: Iterable[str], limit: int) -> Iterator[list[Hit]]:
        """Give the best hits in groups of equal score. A group is read only when it is asked for.

        Of equal hits, the one whose note has the greater first word leads.
        """
        # Built from terms, never parsed: a query is text, not syntax.
        clauses = [
            (tantivy.Occur.Should, self._term(field, term, weight))
            for term in terms
            for field, weight in self._weights.items()
        ]
        most = min(limit + _TIES, self._searcher.num_docs)
        if not clauses or most < 1:
            return
        found = self._searcher.search(tantivy.Query.boolean_query(clauses), most, count=False).hits
        for score, tied in groupby(found, key=lambda hit: round(hit[0], 4)):
            if limit < 1:
                break
            hits = sorted(self._hit(address, score) for _, address in tied)
            hits.sort(key=lambda hit: hit.note.partition(" ")[0], reverse=True)
            yield hits[:limit]
            limit -= len(hits)

    def _hit(self, address: tantivy.DocAddress, score: float) -> Hit:
        key, _, note = self._searcher.doc(address)["hit"][0].decode().partition("\0")
        return Hit(key, score, note)

    def _term(self, field: str, term: str, weight: float) -> tantivy.Query:
        query = tantivy.Query.term_query(self._schema, field, term, "freq")
        return query if weight == 1 else tantivy.Query.boost_query(query, weight)


class Index:
    """An index on disk, which follows a changing set of documents. It is only a cache."""

    def __init__(self, folder: Path, weights: Mapping[str, float]) -> None:
        self._folder = folder.with_name(f"{folder.name}.v{FORMAT}")
        self._lock = self._folder.with_suffix(".lock")
        self._stamps, self._label = self._folder / "stamps", self._folder / "label"
        self._weights = weights

    @property
    def exists(self) -> bool:
        return self._folder.exists()

    def showing(
        self,
        stamps: Mapping[str, str],
        texts: Callable[[str], Sequence[str]],
        label: str = "",
        note: Callable[[str], str] = lambda _: "",
        *,
        is_kept: bool = True,
    ) -> Searcher:
        """Bring it to these documents, by key. Only one whose stamp has changed is read."""

        def document(key: str) -> Document:
            return Document(key, stamps[key], texts(key), note(key))

        if is_kept:
            with suppress(OSError, ValueError, MemtendError), locked(self._lock):
                try:
                    return self._update(stamps, document, label)
                except (ValueError, FileNotFoundError):  # new, interrupted or damaged
                    shutil.rmtree(self._folder, ignore_errors=True)
                    make_folder(self._folder)
                    self._stamps.write_bytes(b"{}")
                    return self._update(stamps, document, label)
        index = _open(self._weights)
        self._write(index, (), map(document, stamps), len(stamps))
        return Searcher(index, self._weights)

    def begin(self, documents: Iterator[Document]) -> None:
        """Make a first index of documents that are still arriving, so `showing` has less to do."""
        with suppress(OSError, ValueError, MemtendError), locked(self._lock):
            if not self.exists:
                make_folder(self._folder)
                stamps = self._write(_open(self._weights, self._folder), (), documents)
                write_atomically(self._stamps, msgspec.json.encode(stamps))

    def labelled(self, label: str) -> Searcher | None:
        """Open the index as it is, if it was last brought to the documents of that label."""
        with suppress(OSError, ValueError, MemtendError), locked(self._lock):
            if self._label.read_text("utf-8") == label:
                return Searcher(_open(self._weights, self._folder), self._weights)
        return None

    def _update(
        self, stamps: Mapping[str, str], document: Callable[[str], Document], label: str
    ) -> Searcher:
        indexed = msgspec.json.decode(self._stamps.read_bytes(), type=dict[str, str])
        index = _open(self._weights, self._folder)
        if indexed != stamps:
            self._label.unlink(missing_ok=True)
            self._stamps.unlink()
            leaving = [key for key, stamp in indexed.items() if stamps.get(key) != stamp]
            arriving = [key for key, stamp in stamps.items() if indexed.get(key) != stamp]
            self._write(index, leaving, map(document, arriving), len(arriving))
            write_atomically(self._stamps, msgspec.json.encode(stamps))
        if label:
            self._label.write_text(label, "utf-8")
        searcher = Searcher(index, self._weights)
        for file in self._folder.iterdir():
            copy_owner(self._folder, file)
        return searcher

    def _write(
        self,
        index: tantivy.Index,
        leaving: Iterable[str],
        arriving: Iterator[Document],
        count: int = 0,
    ) -> dict[str, str]:
        """Delete and add documents. Gives the stamps of those that were added.

        The Russian stemmer is left out until a text needs it, as it doubles the work of stemming.
        """
        stamps, schema = {}, index.schema

        def add(writer: tantivy.IndexWriter, document: Document) -> None:
            fields = zip(self._weights, map(_spaced, document.texts), strict=True)
            writer.add_document(_stored(document.key, document.note, fields))
            stamps[document.key] = document.stamp

        with _writing(index, analyzer("english"), count) as writer:
            for key in leaving:
                its_own = tantivy.Query.term_query(schema, "id", _id(key), "basic")
                writer.delete_documents_by_query(its_own)
            for first in arriving:
                if any(map(_has_cyrillic, first.texts)):
                    break
                add(writer, first)
            else:
                return stamps
        with _writing(index, _WORDS, count) as writer:
            for document in chain([first], arriving):
                add(writer, document)
        return stamps


def scores(terms: Sequence[str], documents: Sequence[Sequence[str]]) -> dict[int, float]:
    """Score each document that has one of the terms, by its position. A document is its terms."""
    weights = {"text": 1}
    index = _open(weights)
    with _writing(index, analyzer(is_split=True), len(documents)) as writer:
        for position, words in enumerate(documents):
            writer.add_document(_stored(str(position), "", [("text", " ".join(words))]))
    tiers = Searcher(index, weights).tiers(terms, len(documents))
    return {int(hit.key): hit.score for hit in chain.from_iterable(tiers)}


def words_of(text: str) -> list[str]:
    """Split a text into stems, as an index on disk does."""
    return _WORDS.analyze(_spaced(text))


def query_terms(text: str) -> list[str]:
    return distinct(words_of(text))


def _open(fields: Iterable[str], folder: Path | None = None) -> tantivy.Index:
    builder = tantivy.SchemaBuilder()
    # A key and its note are only stored, as indexing them would cost more than all the words.
    builder.add_bytes_field("hit", stored=True)
    builder.add_bytes_field("id", indexed=True)
    for field in fields:
        builder.add_text_field(field, tokenizer_name="words", index_option="freq")
    index = tantivy.Index(builder.build(), str(folder) if folder else None)
    index.config_reader("Manual")
    return index


@contextmanager
def _writing(
    index: tantivy.Index, words: tantivy.TextAnalyzer, size: int
) -> Iterator[tantivy.IndexWriter]:
    index.register_tokenizer("words", words)
    threads = 2 if size >= _WORTH_A_SECOND_THREAD else 1
    writer = index.writer(_WRITER_HEAP_BYTES * threads, threads)
    yield writer
    writer.commit()
    writer.wait_merging_threads()


def _stored(key: str, note: str, fields: Iterable[tuple[str, str]]) -> tantivy.Document:
    document = tantivy.Document()
    document.add_bytes("hit", f"{key}\0{note}".encode())
    document.add_bytes("id", _id(key))
    for field, text in fields:
        document.add_text(field, text)
    return document


def _id(key: str) -> bytes:
    """Give the short term by which a document is deleted."""
    return blake2s(key.encode(), digest_size=8).digest()


def _has_cyrillic(text: str) -> bool:
    return not text.isascii() and bool(_CYRILLIC.search(fold(text)))


def _spaced(text: str) -> str:
    """Write unspaced scripts as their characters and pairs of characters."""
    if text.isascii():
        return text
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join([*run[0], *bigrams(run[0])])} ", fold(text))
