"""Archive one record, read one whole, and page through a search."""

import pytest

from memtend.client import Client
from memtend.core.errors import MemtendError
from tests.corpus.repo import record

PATH, HOLDER = "resources/people/ada.html", "areas/holder.html"


@pytest.fixture
def two(repo):
    holder = record("Ask her first.", links=[("about_person", PATH)])
    return repo.commit({PATH: record("Ada keeps the keys.", "Long. " * 600), HOLDER: holder})


def test_archiving_takes_its_links_along_and_one_undo(two):
    tree = two.sha("main^{tree}")
    done = two.run("corpus", "archive", f"/{PATH}", "--reason", "She moved away").data
    assert two.read(done["to"])["status"] == "archived"
    assert two.links(HOLDER) == {("about_person", done["to"])}
    assert "She moved away" in two.run("log").data["events"][0]["reason"]
    assert "archived already" in two.text("corpus", "archive", PATH).err
    assert two.run("undo").data["undone"] == [done["event"]]
    assert two.sha("main^{tree}") == tree


def test_what_cannot_be_archived_changes_nothing(two):
    before = two.commit({"areas/broken.html": "<p>"}).sha()
    (two.path / HOLDER).write_text("My own edit")
    codes = [two.run("corpus", "archive", p).code for p in ("../x", "areas/broken.html", PATH)]
    assert codes == ["ERR_PATH_NOT_FOUND", "ERR_INVALID_MEMORY", "ERR_DIRTY_TREE"]
    with pytest.raises(MemtendError, match="changed since"):
        Client(repo=two.path).corpus.archive(HOLDER, expect="sha256:0")
    assert two.sha() == before


def test_a_hit_says_that_it_is_cut_and_can_be_read_whole(two):
    corpus = Client(repo=two.path).corpus
    [hit], whole = corpus.find("keys"), corpus.whole(PATH)
    assert (hit.is_cut, whole.is_cut, whole.text.count("Long.")) == (True, False, 600)


def test_pages_of_equal_hits_give_each_record_once(repo):
    files = {f"areas/{n}.html": record(f"Buoy {n} is moored.") for n in range(90)}
    corpus = Client(repo=repo.commit(files).path).corpus
    pages = [corpus.find_page("buoy", 20, offset) for offset in range(0, 120, 20)]
    assert {page.total for page in pages} == {90}
    assert sorted(hit.path for page in pages for hit in page.hits) == sorted(files)
