from datetime import UTC, datetime

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.corpus.batch import Batch
from memtend.corpus.git import File
from memtend.corpus.harvest import harvest
from memtend.corpus.memory import parse_memory
from memtend.corpus.operations import Archive, Label, Link, Move, Put, Unlabel, Unlink
from memtend.corpus.settings import Settings
from memtend.corpus.version import Version
from tests.corpus.repo import record

A, B, C, NEW = (f"areas/x/{name}.html" for name in ("a", "b", "c", "new"))
FILES = {
    A: record("The colour of the door is red.", entities=["Thing:Door"]),
    B: record("Bees swarm early.", links=[("relates_to", A)]),
    C: record("Cats visit often."),
    f"archive/2026/{A}": record("An earlier record."),
}
FRESH = record("Something new.")


def batch(*operations, is_curator=True, **settings):
    files = dict.fromkeys([*FILES, "areas/x/broken.html"], File("100644", "0" * 40))
    base = Version("0" * 40, files, {p: parse_memory(p, html) for p, html in FILES.items()}, {})
    now, bar = datetime(2026, 6, 1, tzinfo=UTC), msgspec.convert({"writeBar": settings}, Settings)
    return Batch(base, bar, now, is_curator=is_curator).add(operations)


def kinds(made):
    return [violation.kind for violation in made.violations(200)]


def test_an_archive_takes_the_next_slot_and_links_follow_it():
    made = batch(Archive(A))
    assert kinds(made) == ["format"]
    slot = f"archive/2026.2/{A}"
    assert (kinds(made.repoint()), made.get(B).targets("relates_to")) == ([], [slot])
    stamp = '<meta name="memhtml-archived" content="2026-06-01T00:00:00Z">\n'
    assert made.get(slot).html.replace(stamp, "").replace('"archived"', '"active"') == FILES[A]


@pytest.mark.parametrize(
    ("operations", "kind"),
    [
        ([Put(NEW, FILES[C])], "duplicate"),
        ([Put(NEW, FRESH), Put("areas/other.html", FRESH)], "duplicate"),
        ([Archive(C), Put(C, FRESH)], "claim-edit"),
        ([Move(C, NEW), Put(NEW, FRESH)], "claim-edit"),
        ([Put("areas/x/index.html", FRESH)], "reserved-path"),
        ([Move(C, ".memhtml/c.html")], "reserved-path"),
        ([Put("areas/x/broken.html", FRESH)], "format"),
        ([Put("areas/x/C.html", FRESH)], "format"),
        ([Put(f"archive/2026/{A}", FRESH)], "format"),
        ([Put(f"{C}/inner.html", FRESH)], "format"),
        ([Put("areas/../../up.html", FRESH)], "format"),
        ([Put("areas/.GIT/hooks/a.html", FRESH)], "format"),
        ([Put("areas/a\nb.html", FRESH)], "format"),
        ([Put(NEW, record("A.", "&lt;p&gt;More"))], "format"),
        ([Put(NEW, FRESH), Move(NEW, "areas/y.html")], "format"),
        ([Move(C, B)], "format"),
        ([Move(C, "archive/2026/c.html")], "format"),
        ([Archive(C, f"archive/2026.2/{C}")], "format"),
        ([Archive(C, html=FRESH)], "format"),
        ([Archive(C), Label(C, "a:b")], "format"),
        ([Link(C, "supports", f"/{NEW}")], "format"),
        ([Link(C, "likes", f"/{A}")], "format"),
        ([Unlink(C, "supports", f"/{A}")], "format"),
        ([Label(C, "Thing:Door")], "format"),
        ([Unlabel(A, "thing:door")], "format"),
        ([Label(C, f"a:{n}") for n in range(201)], "batch-cap"),
    ],
)
def test_what_is_refused(operations, kind):
    assert kinds(batch(*operations)) == [kind]


def test_the_write_bar():
    assert kinds(batch(Put(NEW, FRESH), refusedTypes=["semantic"])) == ["write-bar"]
    assert kinds(batch(Unlabel(A, "Thing:Door"), requireAnchor=True)) == ["write-bar"]
    assert kinds(batch(Put(NEW, FRESH), Label(NEW, "a:b"), Archive(C), requireAnchor=True)) == []
    assert kinds(batch(Put("areas/arcs/a.html", FRESH), is_curator=False)) == ["reserved-path"]


def test_a_put_is_linked_to_what_it_contradicts():
    def rivals(colour, *more):
        made = batch(Put(NEW, record(f"The colour of the door is {colour}.", "Seen.")), *more)
        made.commit("")
        return made.get(NEW).targets("contradicts")

    assert (rivals("blue"), rivals("red"), rivals("blue", Archive(A))) == ([A], [], [])


PATHS = st.sampled_from([A, B, C, NEW])
OPERATIONS = st.one_of(
    st.builds(Archive, PATHS),
    st.builds(Move, st.just(A), st.just("areas/y/moved.html")),
    st.just(Put(NEW, FRESH)),
    st.builds(Link, PATHS, st.just("supports"), PATHS.map("/{}".format)),
    st.builds(Label, PATHS, st.just("a:b")),
    st.just(Unlabel(A, "Thing:Door")),
    st.just(Unlink(B, "relates_to", f"/{A}")),
)


@given(st.lists(OPERATIONS, max_size=8))
def test_harvested_changes_replay_to_the_same_records_and_no_article_is_lost(operations):
    made = batch()
    for operation in operations:
        trial = made.fork().add([operation]).repoint()
        made = made if trial.violations() else trial
    files = {path: m and m.html for path, m in made.changes.items() if m or path in FILES}
    found, rejected = harvest(made.base.memories.get, files)
    again = batch(*found).repoint()

    def state(of):
        return {m.path: (m.content_hash, {*m.links}, {*m.entities}) for m in of.memories()}

    assert (rejected, again.violations(), state(again)) == ([], [], state(made))
    assert {m.content_hash for m in batch().memories()} <= {m.content_hash for m in made.memories()}
