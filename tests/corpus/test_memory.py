import hashlib

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from memtend.corpus import head_edit, paths
from memtend.corpus.markup import read_any, read_as_written
from memtend.corpus.memory import Edge, InvalidMemoryError, frame_of, parse_memory
from tests.corpus.articles import documents
from tests.corpus.repo import record

PLAIN = record(
    "Bins go out on Monday.", entities=["topic:bins"], links=[("part_of", "areas/a.html")]
)
FORMS = {
    "plain": PLAIN,
    "crlf and mark": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "indented": PLAIN.replace("\n<meta", "\n  <meta").replace("\n<link", "\n  <link"),
    "one line": PLAIN.replace("\n", ""),
    "shouted": PLAIN.replace("<meta name", "<META NAME").replace('">\n<', '" />\n<'),
    "single quotes": PLAIN.replace('"', "'").replace("part-of", "part_of"),
    "commented": PLAIN.replace("</head>", f"<!-- {head_edit.meta_tag('entity', 'a:b')} --></head>"),
    "no end tags": PLAIN.replace("</head>\n<body>", "").replace("</p>", "").replace("</html>", ""),
}


def test_the_hash_is_of_the_canonical_text():
    body = "a&nbsp;b<b>c</b><em>d</em></p><pre>\n x\n  <code>y</code></pre><ul><li>e<li>f</ul><p>"
    memory = parse_memory("", record("Port <code>80</code>  is open.", body))
    text = "Port 80 is open. a\xa0b c d  x\n  y e f"
    assert memory.content_hash == f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
    assert (memory.claim, memory.statement) == ("Port is open.", "Port 80 is open.")


def test_prose_keeps_what_the_judge_needs():
    body = '<time datetime="2026-05-02">then</time></p><dl><dt>Run<dd><code>ls</code></dl><p>'
    memory = parse_memory("", record("Seen", body))
    assert memory.prose() == "Seen then (2026-05-02)\nRun: `ls`"
    assert (memory.event_at, memory.facets[0].value) == ("2026-05-02", "ls")


def test_the_short_cut_reads_what_the_parser_reads():
    taken = [(html, quick) for html in documents(600) if (quick := read_as_written(html))]
    assert 100 < len(taken) < 550
    for html, quick in taken:
        full = read_any(html)
        assert quick == replace(full, forbidden=()), html


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("08:00:00Z", "08:00:00.000Z", "YYYY-MM-DD"),
        ("2026-03-01", "2026-02-30", "YYYY-MM-DD"),
        ('"semantic"', '"task"', "task-status"),
        ('"semantic"', '"musing"', "must be one of"),
        ("memhtml-entity", "memhtml-mood", "unknown"),
        ("memhtml-updated", "memhtml-created", "repeated"),
        ("part-of", "likes", "rel"),
        ("/areas/a", "/areas/../a", "href"),
        ("<p>", '<p onclick="x">', "onclick"),
        ("<p>", "<script></script><p>", "script"),
        ("<p>", "<p>Lead.</p><p>", "first <p>"),
        ("<p>", "<aside><p>", "aside"),
        ("</mark>", "</mark><mark>b</mark>", "2 <mark>"),
        ("</mark>", "</mark><time>now</time>", "datetime"),
        ("<mark>", "<mark><code>", "outside code"),
        ("</article>", "</article><article></article>", "2 <article>"),
        ("</mark>", "</mark>" + "<b>" * 20_001, "tags"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_no_record(old, new, reason):
    with pytest.raises(InvalidMemoryError, match=reason):
        parse_memory("", PLAIN.replace(old, new))


@pytest.mark.parametrize("form", FORMS)
def test_an_edit_and_its_reverse_leave_every_byte(form):
    html = FORMS[form]
    edited = head_edit.add_link(
        head_edit.add_entity(html, 'x:"y" & z'), "caused_by", "/areas/b.html"
    )
    before, after = parse_memory("", html), parse_memory("", edited)
    assert after.content_hash == parse_memory("", PLAIN).content_hash
    assert list(after.entities) == ["topic:bins", 'x:"y" & z']
    assert list(after.links) == [*before.links, Edge("caused_by", "/areas/b.html")]
    assert edited.count("\n") - edited.count("\r\n") in (0, edited.count("\n"))
    undone = head_edit.cut_entity(
        head_edit.cut_link(edited, "caused_by", "/areas/b.html"), 'x:"y" & z'
    )
    assert undone == html


def test_a_new_meta_takes_its_place_in_memhtmls_order():
    lines = head_edit.set_meta(PLAIN, "archived", "2026-04-01").split("\n")
    assert [line.split('"')[1] for line in lines[8:11]] == [
        f"memhtml-{name}" for name in ("updated", "archived", "entity")
    ]


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1))
def test_any_entity_is_read_back_as_it_was_given(entity):
    assert entity in parse_memory("", head_edit.add_entity(PLAIN, entity)).entities


@pytest.mark.parametrize(
    ("claim", "frame"),
    [
        ("The lid of bin two is Green.", ("the lid of bin two is", "green")),
        ("The lid of bin two IS green.", ("the lid of", "bin two is green")),
        ("Guests must check-in at the gate!", ("guests must check-in", "at the gate!")),
        ("The gate code is .", ("the gate code is", ".")),
        ("Moss is common.", None),
        ("The point of it is that nobody here ever locks the gate.", None),
    ],
)
def test_frames(claim, frame):
    assert frame_of(claim) == frame


def test_slugs_and_collisions():
    assert (paths.slug("Crème Øl, 2×"), paths.slug("港")) == ("creme-l-2", "untitled")
    assert paths.free_path("areas", "a" * 80, lambda p: "-2" not in p) == f"areas/{'a' * 78}-2.html"
