"""Ranked (BM25) search over a list of texts."""

from collections.abc import Sequence

import tantivy

from memtend.search.terms import fold, index_terms, telling_words

_WRITER_HEAP_BYTES = 15_000_000  # tantivy's minimum


def rank(query: str, texts: Sequence[str], limit: int) -> list[int]:
    """Positions of the texts that match, best first. Those that hold the query as typed lead."""
    needle = fold(query).strip()
    literal = [position for position, text in enumerate(texts) if needle in fold(text)]
    scores = _scores(query, texts)
    leading = set(literal)
    found = sorted({*literal, *scores}, key=lambda at: (at not in leading, -scores.get(at, 0), at))
    return found[:limit]


def _scores(query: str, texts: Sequence[str]) -> dict[int, float]:
    terms = set(index_terms(telling_words(query)))
    if not terms or not texts:
        return {}
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_integer_field("position", stored=True)
    schema = builder.build()
    index = tantivy.Index(schema)
    writer = index.writer(_WRITER_HEAP_BYTES, 1)
    for position, text in enumerate(texts):
        writer.add_document(tantivy.Document(terms=" ".join(index_terms(text)), position=position))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    # Built from terms, never parsed: a query is text, not syntax.
    any_term = tantivy.Query.boolean_query(
        [
            (tantivy.Occur.Should, tantivy.Query.term_query(schema, "terms", term, "freq"))
            for term in terms
        ]
    )
    searcher = index.searcher()
    hits = searcher.search(any_term, len(texts)).hits
    return {searcher.doc(address)["position"][0]: score for score, address in hits}
