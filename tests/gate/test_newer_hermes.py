"""The shapes that a newer Hermes stages, without running one."""

import fcntl
import json
import threading

import pytest

from memtend.core.text import digest
from memtend.gate.reconcile import look
from memtend.gate.submit import hold, lacks_room, release
from memtend.gate.writes import parse_write
from memtend.skills.authoring import write_skill
from tests.harness import FACT, RULE, TOKEN, runnable_text, skill_text

PORT = "The owner’s port — for now — is 5433."


def kinds(home, subsystem="memory"):
    return [{warning["kind"] for warning in w["warnings"]} for w in home.pending(subsystem)]


def payload(home, subsystem="memory"):
    [path] = home.path.glob(f"pending/{subsystem}/*.json")
    return json.loads(path.read_text())["payload"]


def patch(name, old, new):
    return {"action": "patch", "name": name, "old_string": old, "new_string": new}


def test_a_pin_never_lets_go_of_its_entry(home):
    home.write("Backups: nightly.", RULE)
    stale = home.stage("memory", action="remove", old_text="Backups:", matched_entry="Backups: no.")
    assert kinds(home) == [{"inapplicable"}]
    assert home.run("memory", "approve", stale).status != 0
    home.run("memory", "reject", stale)
    misleading = home.stage("memory", action="remove", old_text="Backups:", matched_entry=RULE)
    assert RULE in home.pending()[0]["change"]
    home.run("memory", "approve", misleading)
    assert home.entries() == ["Backups: nightly."]


def test_what_we_stage_is_pinned_and_literal(home):
    home.write(PORT, RULE).gate().run("memory", "remove", "owner's  port - for")
    assert payload(home) == {
        "action": "remove",
        "target": "memory",
        "old_text": PORT,
        "matched_entry": PORT,
    }


def test_rejecting_a_pin_that_quotes_a_live_credential_can_be_undone(home):
    home.write(f"The token is {TOKEN}.", RULE).gate()
    staged = home.run("memory", "remove", "The token").data["id"]
    assert TOKEN not in home.run("review").out + home.run("memory", "diff", staged).out
    home.run("memory", "reject", staged)
    assert home.run("undo").data["held"] == []
    home.run("memory", "approve", staged)
    assert home.entries() == [RULE]
    assert TOKEN.encode() not in home.ours()


@pytest.mark.parametrize(
    ("entry", "old", "new", "expected"),
    [
        ("Tea at four.", "Tea ", "Green tea, ", "Green tea, at four."),
        ("Port 1000.", "00", "11", None),
        ("It’s four.", "It's", "It was", None),
        ("Tea at four.", "four", " ", None),
        ("Tea at four.", " at ", "\n§\n", None),
    ],
)
def test_a_patch_swaps_one_literal_span(home, entry, old, new, expected):
    staged = home.write(entry).stage("memory", action="patch", old_text=old, new_text=new)
    assert (home.run("memory", "approve", staged).status == 0) == bool(expected)
    assert home.entries() == [expected or entry]


def test_a_patch_is_edited_as_a_whole_entry_and_later_pins_follow(home):
    first = {"action": "patch", "old_text": "four", "content": "five"}
    second = {"action": "patch", "old_text": "Tea", "content": "Soup"}
    steps = [first | {"matched_entry": "Tea at four."}, second | {"matched_entry": "Tea at five."}]
    staged = home.write("Tea at four.").stage("memory", action="batch", operations=steps)
    home.run("memory", "approve", staged, "--file", home.put("t", "Tea at 6.\n§\nSoup at 6."))
    assert home.entries() == ["Soup at 6."]


def test_a_held_patch_is_held_once_and_released_when_the_agent_saves_it(home):
    home.write("Tea at four.", RULE).ceiling(45)
    longer = {"action": "patch", "old_text": "four", "new_text": "four, in the garden"}
    write = parse_write("memory", {"target": "memory", "operations": [longer]}, home.profile)
    assert lacks_room(home.profile, write)
    assert len({hold(home.profile, write, "assistant_tool") for _ in range(2)}) == 1
    assert [step["action"] for step in payload(home)["operations"]] == ["replace"]
    room = {"action": "remove", "old_text": "Friday"}
    release(home.profile, parse_write("memory", {"operations": [room]}, home.profile), "a1")
    assert len(home.pending()) == 1
    release(home.profile, parse_write("memory", {"operations": [room, longer]}, home.profile), "a1")
    assert home.pending() == []


@pytest.fixture
def skills(home):
    home.skill("a", "One.\n")
    home.put("skills/ops/b/SKILL.md", skill_text("bravo", "Two.\n"))
    return home.gate()


BATCH = [
    patch("a", "One", "Uno"),
    patch("ops/b", "Two", "Dos"),
    patch("bravo", "Dos", "Zwei"),
    {"action": "create", "name": "c", "content": skill_text("c", "Three.\n")},
    {"action": "write_file", "name": "c", "file_path": "references/x.md", "file_content": "x"},
]


def test_a_batch_is_one_diff_one_event_and_one_undo(skills):
    staged = skills.stage("skills", action="batch", operations=BATCH)
    before = skills.theirs()
    diff = skills.run("skills", "diff", staged).data["diff"]
    assert (diff.count("+++ "), "+Zwei." in diff, "Dos" in diff) == (4, True, False)
    assert skills.show("bravo")["pending"] == skills.show("c")["pending"] == [staged]
    assert len(skills.run("skills", "approve", staged).data["events"]) == 1
    assert {name: r["patch_generation"] for name, r in skills.usage().items()} == {
        "a": 1,
        "bravo": 2,
        "c": 1,
    }
    assert skills.run("status").data["drift"] == []
    skills.run("undo")
    assert skills.theirs() == before


def test_a_batch_applies_whole_or_not_at_all(skills):
    staged = skills.stage("skills", action="batch", operations=[*BATCH, patch("a", "Nil", "x")])
    before = skills.theirs()
    assert skills.run("skills", "approve", staged).status != 0
    assert skills.theirs() == before


def test_each_skill_of_a_batch_gets_its_warnings(skills):
    steps = [BATCH[0], patch("bravo", "Two.", "Two. See https://new.example/x")]
    skills.stage("skills", action="batch", operations=steps)
    skills.stage("skills", action="delete", name="ops/b")
    assert kinds(skills, "skills") == [{"new_host", "collision"}, {"deletes", "collision"}]


def test_a_name_that_two_skills_claim_names_neither(skills):
    skills.put("skills/z/SKILL.md", skill_text("bravo", "Two.\n"))
    skills.stage("skills", **patch("bravo", "Two", "Dos"))
    assert "skills/ops/b, skills/z" in skills.pending("skills")[0]["warnings"][0]["message"]


def test_a_batch_that_touches_a_runnable_skill_waits_with_the_gate_off(home):
    home.skill("a", "One.\n")
    home.put("skills/go/SKILL.md", runnable_text("hello", "Hi."))
    write = parse_write(
        "skills", {"operations": [BATCH[0], patch("hello", "Hi", "Ho")]}, home.profile
    )
    assert write_skill(home.profile, write, "assistant_tool").staged
    assert [step["name"] for step in payload(home, "skills")["operations"]] == ["a", "go"]


def test_a_batch_that_hermes_approved_is_recorded(skills):
    staged = skills.stage("skills", action="batch", operations=BATCH[:3])
    look(skills.profile)
    skills.skill("a", "Uno.\n")
    skills.put("skills/ops/b/SKILL.md", skill_text("bravo", "Zwei.\n"))
    (skills.path / f"pending/skills/{staged}.json").unlink()
    assert skills.run("status").data["drift"] == []
    assert skills.run("log").data["events"][0]["target"] == "a, b"


def test_an_approval_waits_for_hermess_lock_and_builds_on_its_write(skills):
    path = skills.put("skills/ops/b/SKILL.md", skill_text("bravo", "Two.\n"))
    staged = skills.stage("skills", **patch("b", "Two", "Dos"))
    with skills.put(f"skills/.locks/{digest('bravo')}.lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        approval = threading.Thread(target=skills.run, args=("skills", "approve", staged))
        approval.start()
        approval.join(0.5)
        assert approval.is_alive()
        with (skills.path / "skills/.usage.json.lock").open() as counters:
            fcntl.flock(counters, fcntl.LOCK_EX)  # as Hermes does next, still holding the first
            path.write_text(path.read_text() + "Theirs.\n")
    approval.join()
    assert path.read_text().endswith("Dos.\nTheirs.\n")
    assert all(".locks" not in drift["diff"] for drift in skills.run("status").data["drift"])


def test_a_new_skill_goes_to_the_create_dir(home):
    home.put("config.yaml", "skills: {create_dir: fleet}")
    home.run("skills", "approve", home.stage("skills", action="batch", operations=BATCH[3:]))
    assert (home.path / "fleet/c/references/x.md").exists()
    home.run("undo")
    assert not (home.path / "fleet/c").exists()


def test_we_say_what_a_newer_hermes_would_not_approve(home):
    notes = home.gate().create("long", skill_text("long", FACT, "Word " * 13)).data["notes"]
    assert "approve it with memtend" in notes[0]


def with_fields(home, record_id, **fields):
    path = home.path / f"pending/memory/{record_id}.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def test_another_subsystems_record_is_left(home):
    with_fields(home, home.stage("memory", action="remove", old_text="gone"), subsystem="honcho")
    home.run("memory", "reject", "--inapplicable")
    assert kinds(home) == [{"foreign"}]


@pytest.mark.parametrize("fields", [{"store": "honcho"}, {"expires_at": 5}])
def test_an_unknown_field_beside_the_payload_is_not_clean(home, fields):
    with_fields(home, home.stage("memory", action="add", content=FACT), **fields)
    home.run("memory", "approve", "--clean")
    assert kinds(home) == [{"unknown_field"}]


@pytest.mark.parametrize(
    "content",
    [{"payload": "opaque"}, [1, "two"], None, {}, {"format": 2, "payload": {"action": "add"}}],
)
def test_json_that_we_do_not_understand_is_shown_and_left(home, content):
    home.put("pending/memory/odd.json", json.dumps(content))
    home.run("memory", "reject", "--inapplicable")
    home.run("memory", "reject", "--all")
    [waiting] = home.pending()
    assert json.loads(waiting["change"]) == content
    [warning] = waiting["warnings"]
    assert ("upgrade" in warning["message"]) == ("format" in waiting["change"])
    assert home.run("memory", "approve", "odd").status == 1
    doctor = home.run("doctor")
    assert doctor.status == 0
    assert "reject" not in doctor.out + home.run("memory", "diff", "odd").out


@pytest.mark.parametrize("action", ["remove", "replace", "patch"])
def test_a_pinned_write_quotes_its_entry(home, action):
    entries = ["Backups: nightly.", "Backups: kept a year."]
    home.write(*entries)
    for entry in entries:
        home.stage("memory", action=action, old_text="Backups", content="B", matched_entry=entry)
    assert all(e in w["change"] for e, w in zip(entries, home.pending(), strict=True))


def test_a_batch_cannot_overwrite_its_own_step_under_another_name(home):
    path = home.path / "skills/ops/rotate/SKILL.md"
    home.put("skills/ops/rotate/SKILL.md", before := skill_text("rotate", "Keep 7."))
    rewrite = {"action": "patch", "name": "ops/rotate", "content": skill_text("rotate", "New.")}
    staged = home.stage("skills", action="batch", operations=[patch("rotate", "7", "9"), rewrite])
    assert "overwrites the work" in home.run("skills", "approve", staged).out
    assert path.read_text() == before


@pytest.mark.parametrize(("meant", "other"), [("ops", "other"), ("other", "ops")])
def test_a_category_tells_namesakes_apart(home, meant, other):
    for category in (meant, other):
        home.put(f"skills/{category}/rotate/SKILL.md", skill_text("rotate", "Keep 7."))
    ran = home.gate().run("skills", "patch", f"{meant}/rotate", "--find", "7", "--replace", "9")
    assert home.run("skills", "approve", ran.data["id"]).status == 0
    assert "Keep 9." in (home.path / f"skills/{meant}/rotate/SKILL.md").read_text()
    assert "Keep 7." in (home.path / f"skills/{other}/rotate/SKILL.md").read_text()


def test_a_repeated_section_is_to_be_merged(home):
    home.put("config.yaml", "memory:\n  write_approval: true\nmemory:\n  nudge_interval: 5\n")
    checks = home.run("doctor").data["checks"]
    [fix] = [c["fix"] for c in checks if (c["name"], c["status"]) == ("gate", "problem")]
    assert fix.endswith("Merge the two.")
    assert "Merge the two." in home.run("init").err
