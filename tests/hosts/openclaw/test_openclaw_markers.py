"""OpenClaw's markers stay with their bullet, and what dreaming promoted is judged as such."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.hosts.openclaw.debris import find_debris
from memtend.judge.passage import Statement
from tests.harness import FACT, HISTORY, MIXED, MIXED_TRIMMED, RULE

SECTION = "## Promoted From Short-Term Memory (2026-01-05)\n\n"
CHAT = "Conversation Summary: user: is the ferry late? assistant: Yes, by 20 minutes."


def promoted(text, key=1):
    source = f"[score=0.812 signals=3 recalls=2 avg=0.620 source=memory/2026-01-02.md:{key}-{key}]"
    remarks = "<!-- trigger: tide, boat --> <!-- importance: 8 -->"
    return f"<!-- openclaw-memory-promotion:memory:{key} -->\n- {text} {source} {remarks}\n"


def consolidated(text, key=1):
    markers = f"<!-- openclaw-memory-lineage:l{key} -->\n<!-- openclaw-memory-promotion:{key} -->\n"
    return f"{markers}- {text} Source: memory/2026-01-02.md#L{key}-L{key} <!-- project: quay -->\n"


def observed(text, key=1, status="active"):
    return f"<!-- observed: 2026-01-0{key} | status: {status} -->\n\n- {text}\n\n"


def plain(text, key=1):
    return f"- {text}\n"


def parse(claw, text):
    return claw.host.parse("MEMORY.md", text.encode())


@given(
    forms=st.lists(st.sampled_from([promoted, consolidated, plain]), min_size=1, max_size=6),
    line_end=st.sampled_from(["\n", "\r\n"]),
    data=st.data(),
)
def test_an_edit_and_its_reverse_leave_each_marker_with_its_bullet(claw, forms, line_end, data):
    def stored(texts):
        lines = "".join(forms[at](text, at) for at, text in enumerate(texts) if text)
        section = f"{SECTION}{lines}\n" if lines else ""
        return f"# Memory\n\n{section}## Later\n".replace("\n", line_end)

    texts = [f"Berth {at} is free." for at in range(len(forms))]
    changes = st.sampled_from([None, FACT])
    edits = data.draw(st.dictionaries(st.integers(0, len(forms) - 1), changes))
    before = parse(claw, stored(texts))

    after = before.edited(edits)

    assert list(before.entries) == texts
    assert after.data.decode() == stored([edits.get(at, text) for at, text in enumerate(texts)])
    for at in sorted(edits):
        if edits[at]:
            after = after.edited({at: texts[at]})
        else:
            after = after.inserted(at, texts[at], (before, at))
    assert after.data == before.data


@pytest.mark.parametrize("form", [promoted, consolidated, observed])
def test_markers_go_and_come_back_through_a_trim_and_a_later_undo(claw, form):
    def stored(*texts):
        return SECTION + "".join(form(text, at) for at, text in enumerate(texts, 1) if text)

    claw.write("MEMORY.md", stored(RULE, HISTORY, MIXED, FACT))
    claw.run("trim", "--force")

    assert claw.run("trim", "apply", "MEMORY.md", "§2", "§3").status == 0
    assert claw.read("MEMORY.md") == stored(RULE, None, MIXED_TRIMMED, FACT)

    claw.write("MEMORY.md", claw.read("MEMORY.md") + "## Later\n")
    assert claw.run("undo").status == 0
    assert claw.read("MEMORY.md") == stored(RULE, HISTORY, MIXED, FACT) + "## Later\n"


@pytest.mark.parametrize(
    "text",
    [
        "Two\nlines.",
        "Its own source. Source: memory/2026-01-09.md#L1-L2",
        "A new weight. <!-- importance: 10 -->",
        "A marker. <!-- openclaw-memory-promotion:x -->",
    ],
)
def test_a_rewording_may_not_break_a_promoted_bullet(claw, text):
    file = parse(claw, SECTION + promoted(FACT))

    assert file.problem(0, text)
    assert file.problem(0, RULE) is None


def test_a_source_inside_an_entry_must_stay(claw):
    file = parse(claw, "- Boats. Source: memory/2026-01-02.md#L1-L2\n  - Petrel\n")

    assert file.problem(0, "Boats.\n- Petrel")


def test_a_new_entry_stays_out_of_dreamings_sections(claw):
    section = f"{SECTION}### Global\n\n{promoted(FACT)}"
    file = parse(claw, f"# Memory\n\n- {RULE}\n\n{section}")

    assert file.inserted(2, "New.").text == f"# Memory\n\n- {RULE}\n- New.\n\n{section}"


def test_dreamings_blocks_are_no_entries_but_a_bullet_may_quote_their_markers(claw):
    start, end = (f"<!-- openclaw:dreaming:deep:{edge} -->" for edge in ("start", "end"))
    quoting = promoted(f"One {start}") + promoted(RULE) + promoted(f"Two {end}")

    file = parse(claw, f"{start}\nA dream.\n\n- {HISTORY}\n{end}\n- {FACT}\n{quoting}")

    assert file.entries == (FACT, f"One {start}", RULE, f"Two {end}")


def test_of_two_twins_the_one_that_dreaming_may_drop_goes(claw):
    again = SECTION.replace("05", "06") + promoted(FACT, 3)
    claw.write("MEMORY.md", f"{SECTION}{promoted(RULE)}{promoted(FACT, 2)}\n{again}")
    claw.write("MEMORY.md", claw.read("MEMORY.md") + f"\n## Rules\n\n- {RULE}\n")

    assert claw.flags() == {("MEMORY.md", 1, "duplicate"), ("MEMORY.md", 3, "duplicate")}


def test_a_superseded_directive_is_no_conflict_and_stands_in_for_nothing(claw):
    old, new = "Always use tabs for indentation.", "Never use tabs for indentation."
    claw.write("USER.md", observed(old, 1) + observed(new, 2))
    assert {category for *_, category in claw.flags()} == {"conflict"}

    claw.write("USER.md", observed(new, 1, "superseded") + observed(old, 2, "superseded"))
    claw.write("USER.md", claw.read("USER.md") + observed(new, 3))
    assert claw.flags() == set()


def test_sure_debris_is_suggested_and_the_rest_can_be_named(claw):
    scraps = promoted("Heartbeat: HEARTBEAT_OK", 1) + promoted(CHAT, 2)
    claw.write("MEMORY.md", f"- {CHAT}!\n\n{SECTION}{scraps}{promoted(RULE, 3)}")
    debris = {number for _, number, category in claw.flags() if category == "debris"}
    assert debris == {2, 3}
    claw.write("MEMORY.md", f"{SECTION}{scraps}{promoted(RULE, 3)}")

    items = claw.run("trim", "--force").data["entries"]

    verdicts = [(item["verdict"], bool(item.get("question"))) for item in items]
    assert verdicts == [("REMOVE", False), ("KEEP", True), ("KEEP", False)]
    assert claw.run("trim", "apply", "apply MEMORY.md §1; remove MEMORY.md §2").status == 0
    assert claw.read("MEMORY.md") == SECTION + promoted(RULE, 3)


def judged(text):
    finding = find_debris(Statement(text), date(2026, 12, 31))
    return finding and ("sure" if finding.dead else "question")


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("**Session Key**: agent:main:main; **Session ID**: 7c1e09aa-52d1-4f0e", "sure"),
        ("Conversation Summary: assistant: Sure, let me check that for you.", "sure"),
        ("Reflections: Theme: `boat` kept surfacing across 21 memories.", "sure"),
        ("(no snippet captured)", "sure"),
        (HISTORY, "sure"),
        ("Family group session key: agent:main:whatsapp:group:1", "question"),
        ("Bought a boat. Heartbeat: HEARTBEAT_OK", "question"),
        ('User: Sender (untrusted metadata): ```json {"id": "7"} ``` 船到了', "question"),
        ("user: bin vegan", "question"),
        ("Assistant: Got it, I'll keep replies short.", "question"),
        ("Conversation Summary: 好的，我马上去查一下。", "question"),
        (
            "Candidate: The boat is called Petrel; confidence: 0.6; evidence: memory/a.md",
            "question",
        ),
        ("Deploy: $ docker compose up -d Container web Started", "question"),
        ('{"status": "ok", "items": 3}', "question"),
        ("| Symbol | Close | |---|---| | ACME | 41.20 |", "question"),
        ("Checks: Disk: OK, 39% used; 3.1G free", "question"),
        ("Morning check (08:30): No new messages.", "question"),
        ("14:00 周报: 已生成并发送到群里", "question"),
        ("Restarted the gateway at 14:05 after it hung.", "question"),
        ("Next steps:", "question"),
        ("user: always answer in German", None),
        ("User: my daughter's name is Mia", None),
        ("Router login: user: admin", None),
        ("System: Debian 12 on the small server", None),
        ("Reply HEARTBEAT_OK when nothing needs attention.", None),
        ("No new dependencies.", None),
        ("Lesson: exit code 137 means that the container ran out of memory.", None),
        ("Quiet hours: 23:00-07:00", None),
        ("Dentist: 2027-02-01 09:30", None),
        ("Switched from npm to pnpm on 2026-03-02.", None),
        ("Completed her PhD in marine biology at Bergen.", None),
        ("Anna trinkt keinen Kaffee und mag grünen Tee.", None),
    ],
)
def test_promoted_scraps_are_told_from_what_lasts(text, outcome):
    assert judged(text) == outcome


@given(
    sections=st.lists(st.lists(st.integers(1, 2), min_size=1, max_size=2), min_size=1, max_size=3),
    ending=st.sampled_from(["", "\n## Mine\n\n- Last.\n"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    data=st.data(),
)
def test_dreamings_headings_go_and_come_back_with_their_entries(
    claw, sections, ending, line_end, data
):
    text = "# Memory\n\n- First.\n"
    for day, sizes in enumerate(sections):
        text += f"\n## Promoted From Short-Term Memory (2026-01-0{day + 1})\n"
        for name, size in zip(("Global", "Project: quay"), sizes, strict=False):
            text += f"\n### {name}\n\n"
            text += "".join(promoted(f"Fact {day} {name[0]} {n}.") for n in range(size))
    file = parse(claw, (text + ending).replace("\n", line_end))
    gone = data.draw(st.sets(st.integers(1, sum(map(sum, sections))), min_size=1))

    now = claw.host.parse("MEMORY.md", file.edited(dict.fromkeys(gone)).data)

    filled = {b.headings[:depth] for b in now.blocks if b.entry for depth in (1, 2, 3)}
    assert {b.headings for b in now.blocks if b.kind == "heading"} == filled
    for position in sorted(gone):
        now = now.inserted(position, file.entries[position], (file, position))
    assert now.data == file.data


def test_an_emptied_section_comes_back_after_dreaming_has_written_on(claw):
    text = f"- {RULE}\n\n{SECTION}### Global\n\n{promoted(CHAT)}"
    later = f"\n{SECTION.replace('01-05', '01-06')}### Global\n\n{promoted(FACT, 2)}"
    claw.write("MEMORY.md", text)
    claw.run("trim", "--force")

    claw.run("trim", "apply", "remove MEMORY.md §2")
    assert claw.read("MEMORY.md") == f"- {RULE}\n"
    claw.write("MEMORY.md", f"- {RULE}\n{later}")

    assert claw.run("undo").status == 0
    assert sorted(claw.read("MEMORY.md").split("\n## ")) == sorted((text + later).split("\n## "))
