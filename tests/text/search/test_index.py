from itertools import permutations

import pytest

from memtend.text.search.index import Document, Index

TEXTS = {"en": "Backups run nightly", "ru": "Настройки сервера backups", "zh": "仓库 running"}
STAMPS = dict.fromkeys(TEXTS, "1")


def keys(searcher, query, limit=5):
    return [hit.key for hit in searcher.search(query, limit)]


@pytest.mark.parametrize("order", list(permutations(TEXTS)))
def test_russian_is_stemmed_wherever_it_stands_among_the_documents(tmp_path, order):
    index = Index(tmp_path / "index", {"text": 1})
    searcher = index.showing(dict.fromkeys(order, "1"), lambda key: [TEXTS[key]])
    assert keys(searcher, "сервер") == ["ru"]
    assert sorted(keys(searcher, "backup")) == ["en", "ru"]
    assert sorted(keys(searcher, "runs")) == ["en", "zh"]


def test_what_was_begun_is_not_read_again(tmp_path):
    index, read = Index(tmp_path / "index", {"text": 1}), []
    index.begin(Document(key, "1", [TEXTS[key]]) for key in ("en", "ru"))
    index.begin(iter([Document("late", "1", ["backups"])]))
    searcher = index.showing(STAMPS, lambda key: read.append(key) or [TEXTS[key]])
    assert (read, sorted(keys(searcher, "backup"))) == (["zh"], ["en", "ru"])


def test_an_index_that_was_begun_and_broken_off_is_made_anew(tmp_path):
    def documents():
        yield Document("gone", "1", ["backups"])
        raise OSError

    index = Index(tmp_path / "index", {"text": 1})
    index.begin(documents())
    assert sorted(keys(index.showing(STAMPS, lambda key: [TEXTS[key]]), "backup")) == ["en", "ru"]


def test_equal_hits_go_by_their_notes_and_keys_before_the_limit_cuts_them(tmp_path):
    notes = {"d": "1 x", "c": "2 y", "b": "2 x", "a": "1 z"}
    searcher = Index(tmp_path / "index", {"text": 1}).showing(
        notes, lambda _: ["tea"], "", notes.get
    )
    assert keys(searcher, "tea", 3) == ["b", "c", "a"]


def test_only_what_changed_is_read_and_what_left_is_not_found(tmp_path):
    index, read = Index(tmp_path / "index", {"text": 1}), []
    index.showing(STAMPS, lambda key: [TEXTS[key]])
    searcher = index.showing({"en": "2", "zh": "1"}, lambda key: read.append(key) or ["Tea"])
    assert (read, keys(searcher, "backup"), keys(searcher, "tea")) == (["en"], [], ["en"])
