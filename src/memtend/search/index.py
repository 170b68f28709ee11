"""A ranked (BM25) index on disk, which follows a changing set of documents. It is only a cache."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
import tantivy

from memtend.core.errors import MemtendError
from memtend.core.files import copy_owner, make_folder, write_atomically
from memtend.core.locks import locked
from memtend.core.records import FORMAT
from memtend.search.terms import UNSPACED, bigrams, fold

_ANALYZER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    .filter(tantivy.Filter.remove_long(100))
    .filter(tantivy.Filter.lowercase())
    .filter(tantivy.Filter.stemmer("english"))
    .filter(tantivy.Filter.stemmer("russian"))
    .build()
)
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
_WRITER_HEAP_BYTES = 50_000_000
_WORTH_A_SECOND_THREAD = 5000
_QUERY_TERMS = 256
_TIES = 30
"""Fetched beyond the limit, so that ties are not broken by the index's past."""

Texts = Callable[[str], Sequence[str]]
"""From a document's key to its text for each field."""
_Document = Callable[[str], tantivy.Document]


class Hit(NamedTuple):
    key: str
    score: float
    note: str


class Searcher:
    """The documents as they were when it was made, whatever becomes of the index."""

    def __init__(self, index: tantivy.Index, weights: Mapping[str, float]) -> None:
        index.reload()
        self._schema, self._searcher, self._weights = index.schema, index.searcher(), weights

    def search(self, query: str, limit: int) -> list[Hit]:
        # Built from terms, never parsed: a query is text, not syntax.
        clauses = [
            (tantivy.Occur.Should, self._term(field, term, weight))
            for term in query_terms(query)
            for field, weight in self._weights.items()
        ]
        most = min(limit + _TIES, self._searcher.num_docs)
        if not clauses or most < 1:
            return []
        found = self._searcher.search(tantivy.Query.boolean_query(clauses), most, count=False).hits
        least = round(found[:limit][-1][0], 4) if found else 0
        stored = ((self._searcher.doc(at), round(s, 4)) for s, at in found if round(s, 4) >= least)
        hits = [
            Hit(fields["key"][0], score, fields.get_first("note") or "") for fields, score in stored
        ]
        hits.sort(key=lambda hit: hit.key)
        return sorted(hits, key=lambda hit: (hit.score, hit.note.partition(" ")[0]), reverse=True)[
            :limit
        ]

    def _term(self, field: str, term: str, weight: float) -> tantivy.Query:
        query = tantivy.Query.term_query(self._schema, field, term, "freq")
        return query if weight == 1 else tantivy.Query.boost_query(query, weight)


class Index:
    def __init__(self, folder: Path, weights: Mapping[str, float]) -> None:
        self._folder = folder.with_name(f"{folder.name}.v{FORMAT}")
        self._weights = weights

    def showing(
        self,
        stamps: Mapping[str, str],
        texts: Texts,
        label: str = "",
        note: Callable[[str], str] = lambda _: "",
        *,
        is_kept: bool = True,
    ) -> Searcher:
        """Bring it to these documents, by key. Only one whose stamp has changed is read.

        A document's note comes back with its hit. Of equal hits, the one whose note has the
        greater first word leads.
        """

        def document(key: str) -> tantivy.Document:
            fields = tantivy.Document()
            fields.add_text("key", key)
            fields.add_text("note", note(key))
            for field, text in zip(self._weights, texts(key), strict=True):
                fields.add_text(field, _spaced(text))
            return fields

        if is_kept:
            with (
                suppress(OSError, ValueError, MemtendError),
                locked(self._folder.with_suffix(".lock")),
            ):
                try:
                    return self._update(stamps, document, label)
                except (ValueError, FileNotFoundError):  # new, interrupted or damaged
                    shutil.rmtree(self._folder, ignore_errors=True)
                    make_folder(self._folder)
                    self._path("stamps").write_bytes(b"{}")
                    return self._update(stamps, document, label)
        index = self._open(None)
        self._write(index, {}, stamps, document)
        return Searcher(index, self._weights)

    def labelled(self, label: str) -> Searcher | None:
        """The index as it is, if it was last brought to the documents of that label."""
        try:
            with locked(self._folder.with_suffix(".lock")):
                is_current = self._path("label").read_text("utf-8") == label
                return Searcher(self._open(self._folder), self._weights) if is_current else None
        except (OSError, ValueError, MemtendError):
            return None

    def _update(self, stamps: Mapping[str, str], document: _Document, label: str) -> Searcher:
        indexed = msgspec.json.decode(self._path("stamps").read_bytes(), type=dict[str, str])
        index = self._open(self._folder)
        if indexed != stamps:
            self._path("label").unlink(missing_ok=True)
            self._path("stamps").unlink()
            self._write(index, indexed, stamps, document)
            write_atomically(self._path("stamps"), msgspec.json.encode(stamps))
        if label:
            self._path("label").write_text(label, "utf-8")
        searcher = Searcher(index, self._weights)
        for file in self._folder.iterdir():
            copy_owner(self._folder, file)
        return searcher

    def _write(
        self,
        index: tantivy.Index,
        old: Mapping[str, str],
        new: Mapping[str, str],
        document: _Document,
    ) -> None:
        arriving = [key for key, stamp in new.items() if old.get(key) != stamp]
        threads = 2 if len(arriving) >= _WORTH_A_SECOND_THREAD else 1
        writer = index.writer(_WRITER_HEAP_BYTES, threads)
        for key in (key for key, stamp in old.items() if new.get(key) != stamp):
            writer.delete_documents_by_term("key", key)
        for key in arriving:
            writer.add_document(document(key))
        writer.commit()
        writer.wait_merging_threads()

    def _open(self, folder: Path | None) -> tantivy.Index:
        builder = tantivy.SchemaBuilder()
        builder.add_text_field("key", stored=True, tokenizer_name="raw", index_option="basic")
        builder.add_text_field("note", stored=True, tokenizer_name="raw", index_option="basic")
        for field in self._weights:
            builder.add_text_field(field, tokenizer_name="words", index_option="freq")
        index = tantivy.Index(builder.build(), str(folder) if folder else None)
        index.config_reader("Manual")
        index.register_tokenizer("words", _ANALYZER)
        return index

    def _path(self, name: str) -> Path:
        return self._folder / name


def words_of(text: str) -> list[str]:
    """As they are indexed."""
    return _ANALYZER.analyze(_spaced(text))


def query_terms(text: str) -> list[str]:
    return list(dict.fromkeys(words_of(text)))[:_QUERY_TERMS]


def _spaced(text: str) -> str:
    """Unspaced scripts become their characters and pairs of characters."""
    if text.isascii():
        return text
    return _UNSPACED_RUN.sub(lambda run: f" {' '.join([*run[0], *bigrams(run[0])])} ", fold(text))
