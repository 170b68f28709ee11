import json

import pytest

from tests.harness import FACT, RULE, TOKEN, skill_text

LONG = "Staging:\nport 5433\nhost a\nhost b\nhost c\nNever drop it."


def test_approve_replays_then_removes_the_record_and_undo_brings_both_back(home):
    record_id = home.write(RULE).stage("memory", action="add", content=FACT)
    before = home.theirs()
    [event] = home.run("memory", "approve", record_id[:3]).data["events"]
    assert (home.entries(), home.pending()) == ([RULE, FACT], [])
    assert home.run("log").data["events"][0]["id"] == event
    home.run("undo")
    assert home.theirs() == before


def test_reject_applies_nothing_and_undo_queues_it_again(home):
    record_id = home.stage("memory", action="add", content=FACT)
    before = home.theirs()
    home.run("memory", "reject", record_id, "--reason", "wrong wiki")
    assert (home.theirs(), home.run("log").data["events"][0]["reason"]) == ({}, "wrong wiki")
    home.run("undo")
    assert home.theirs() == before


def test_a_failed_replay_keeps_its_record_and_the_others_go_on(home):
    bad = home.stage("memory", action="remove", old_text="nothing")
    good = home.stage("memory", action="add", content=FACT)
    ran = home.run("memory", "approve", bad, good)
    assert (ran.status, [held["id"] for held in ran.data["held"]]) == (3, [bad])
    assert ([write["id"] for write in home.pending()], home.entries()) == ([bad], [FACT])


def test_an_ambiguous_prefix_decides_nothing(home):
    for name in ("ab1", "ab2"):
        home.put(
            f"pending/memory/{name}.json",
            json.dumps({"payload": {"action": "add", "content": name}}),
        )
    assert (home.run("memory", "approve", "ab").status, len(home.pending())) == (1, 2)


def test_the_diff_shows_the_whole_entry_that_a_replace_swaps(home):
    record_id = home.write(LONG).stage(
        "memory", action="replace", old_text="5433", content="Staging:\nport 6432"
    )
    lines = home.run("memory", "diff", record_id).data["diff"].split("\n")
    assert [line[1:] for line in lines[3:] if line[0] == "-"] == LONG.split("\n")


@pytest.mark.parametrize(
    "look", [["memory", "diff", "1"], ["memory", "pending"], ["audit"], ["status"]], ids=" ".join
)
def test_a_later_edit_makes_approval_stale_once(home, look):
    record_id = home.write(RULE).stage(
        "memory", action="replace", old_text="deploy", content="Deploy freely."
    )
    home.run(*look)
    home.write(RULE + " Or on a holiday.")
    assert "stale" in [warning["kind"] for warning in home.pending()[0]["warnings"]]
    refused = home.run("memory", "approve", record_id)
    assert (refused.code, "holiday" in refused.data["diff"]) == ("ERR_STALE", True)
    assert home.entries() == [RULE + " Or on a holiday."]
    assert home.run("memory", "approve", record_id).status == 0


def test_our_own_record_is_bound_to_its_base_without_any_look(home):
    skill = home.skill("a", "One.")
    record_id = (
        home.gate().run("skills", "patch", "a", "--find", "One", "--replace", "Two").data["id"]
    )
    skill.write_text(skill.read_text() + "\nBy hand.")
    assert home.run("skills", "approve", record_id).code == "ERR_STALE"


def test_a_record_that_was_changed_after_its_diff_is_stale(home):
    record_id = home.stage("memory", action="add", content="Harmless.")
    digest = home.run("memory", "diff", record_id).data["digest"]
    path = home.path / f"pending/memory/{record_id}.json"
    path.write_text(path.read_text().replace("Harmless", "Harmful"))
    assert home.run("memory", "approve", record_id).code == "ERR_STALE"
    for wrong in (digest, "", "0"):
        assert home.run("memory", "approve", record_id, f"--expect={wrong}").code == "ERR_STALE"


def test_a_change_to_another_entry_spoils_nothing(home):
    record_id = home.write(FACT, RULE).stage("memory", action="remove", old_text="Friday")
    digest = home.run("memory", "diff", record_id).data["digest"]
    home.write("New.", "Newer.", RULE)
    assert home.run("memory", "approve", record_id, "--expect", digest).status == 0


def test_writes_approved_together_may_share_a_file_but_not_a_line(home):
    skill = home.skill("a", "One.\nTwo and three.\n")
    ids = [
        home.stage("skills", action="patch", name="a", old_string=old, new_string=old.upper())
        for old in ("One", "Two", "three")
    ]
    home.run("skills", "diff", *ids)
    ran = home.run("skills", "approve", *ids)
    assert [(held["id"], held["code"]) for held in ran.data["held"]] == [(ids[2], "ERR_STALE")]
    assert skill.read_text().endswith("ONE.\nTWO and three.\n")


def test_a_loose_patch_is_shown_as_such_with_the_line_it_would_change(home):
    skill = home.skill("a", "3. Run `make deploy ENV=staging`.\n")
    record_id = home.stage(
        "skills",
        action="patch",
        name="a",
        old_string="3. Run `make deploy ENV=testing`.",
        new_string="3. Rest.",
    )
    data = home.run("skills", "diff", record_id).data
    assert "-3. Run `make deploy ENV=staging`.\n+3. Rest." in data["diff"]
    assert data["warnings"][0]["kind"] == "loose_match"
    home.run("skills", "approve", record_id)
    assert skill.read_text().endswith("\n3. Rest.\n")


def test_a_patch_that_matches_twice_shows_no_change_and_says_why(home):
    home.skill("a", "Go.\nGo.")
    data = home.run(
        "skills",
        "diff",
        home.stage("skills", action="patch", name="a", old_string="Go", new_string="Do"),
    ).data
    assert (data["diff"], "2 times (lines 6, 7)" in data["warnings"][0]["message"]) == ("", True)


@pytest.mark.parametrize(
    ("origin", "author"), [("background_review", "agent"), ("assistant_tool", "agent")]
)
def test_a_skill_that_the_agent_made_is_marked_as_its_own(home, origin, author):
    home.run(
        "skills",
        "approve",
        home.stage("skills", origin, action="create", name="a", content=skill_text("a", "Go.")),
    )
    assert home.usage()["a"]["created_by"] == author
    assert home.run("log").data["events"][0]["origin"] == origin


@pytest.mark.parametrize("origin", ["background_review", "assistant_tool"])
def test_a_delete_can_be_undone_whole_and_a_background_one_is_archived(home, origin):
    home.put("skills/ops/a/SKILL.md", skill_text("a", "The password is tea-kettle."))
    script = home.put("skills/ops/a/scripts/go.sh", "x")
    script.write_bytes(b"\x00\xff")
    script.chmod(0o755)
    home.put("skills/.usage.json", '{"a": {"use_count": 3}}')
    record_id = home.stage("skills", origin, action="delete", name="a")
    before = home.theirs()
    home.run("skills", "approve", record_id)
    assert not (home.path / "skills/ops").exists()
    assert (home.path / "skills/.archive/a/scripts/go.sh").exists() == (
        origin == "background_review"
    )
    home.run("undo")
    assert (home.theirs(), script.stat().st_mode & 0o777) == (before, 0o755)
    assert not (home.path / "skills/.archive").exists()


def test_undo_of_a_patch_keeps_later_edits_and_counts(home):
    skill = home.skill("a", "One.\nTwo.\nThree.\n")
    [event] = home.run("skills", "patch", "a", "--find", "One", "--replace", "1").data["events"]
    skill.write_text(skill.read_text().replace("Three", "3"))
    home.put("skills/.usage.json", json.dumps({"a": home.usage()["a"] | {"use_count": 9}}))
    home.run("undo", event)
    assert skill.read_text().endswith("One.\nTwo.\n3.\n")
    assert (home.usage()["a"]["patch_count"], home.usage()["a"]["use_count"]) == (0, 9)


def test_undo_refuses_when_the_same_line_changed_again(home):
    skill = home.skill("a", "One.\n")
    home.run("skills", "patch", "a", "--find", "One", "--replace", "1")
    skill.write_text(skill.read_text().replace("1.", "Uno."))
    before = home.theirs()
    assert (home.run("undo").code, home.theirs()) == ("ERR_HELD", before)


def test_the_reviewer_can_edit_before_approving(home, tmp_path, monkeypatch):
    skill = home.skill("a", "One.\n")
    monkeypatch.setenv("VISUAL", "perl -pi -e s/Two/Mine/")
    home.run(
        "skills",
        "approve",
        home.stage("skills", action="patch", name="a", old_string="One", new_string="Two"),
        "--edit",
    )
    assert skill.read_text().endswith("Mine.\n")
    (tmp_path / "text").write_text("CI pushes with its token.\n")
    home.run(
        "memory",
        "approve",
        home.stage("memory", action="add", content=f"CI: {TOKEN}"),
        "--file",
        tmp_path / "text",
    )
    assert (home.entries(), home.run("log").data["events"][0]["edited"]) == (
        ["CI pushes with its token."],
        True,
    )
    assert TOKEN.encode() not in home.ours()


def test_bulk_answers(home):
    skill = home.write(RULE).skill("a", "## Tips\n")
    for _ in range(3):
        home.stage(
            "skills",
            action="patch",
            name="a",
            old_string="## Tips\n",
            new_string="## Tips\n- Rest.\n",
        )
    risky = home.stage(
        "skills", action="write_file", name="a", file_path="scripts/x", file_content="rm -rf ~"
    )
    home.stage("skills", action="delete", name="gone")
    create = home.stage("skills", action="create", name="b", content=skill_text("b", "sudo go"))
    follow_up = home.stage("skills", action="patch", name="b", old_string="go", new_string="stop")
    assert len(home.run("review").data["items"]) == 5
    home.run("skills", "reject", "--inapplicable")
    home.run("skills", "approve", "--clean")
    assert skill.read_text().count("Rest") == 1
    assert [write["id"] for write in home.pending("skills")] == [risky, create, follow_up]
    assert home.run("skills", "approve", follow_up, create).status == 0


@pytest.mark.parametrize(
    "text",
    [
        '{"id": "x", "pay',
        "[]]",
        "",
        '{"payload": 3',
        "[" * 100_000,
        '{"payload": {"a": "\\ud800"}}',
    ],
    ids=range(6),
)
def test_a_broken_record_is_listed_hides_no_other_and_can_be_rejected(home, text):
    home.put("pending/memory/broken.json", text)
    good = home.stage("memory", action="add", content=FACT)
    data = home.run("memory", "pending").data
    assert ([w["id"] for w in data["pending"]], [b["id"] for b in data["unreadable"]]) == (
        [good],
        ["broken"],
    )
    assert (home.run("status").data["queue"]["size"], len(home.run("review").data["items"])) == (
        2,
        2,
    )
    assert (
        home.run("memory", "approve", "broken").status,
        home.run("memory", "reject", "broken").status,
    ) == (1, 0)


def test_a_record_with_odd_fields_goes_by_its_file_name(home):
    record = {
        "id": "../../config",
        "created_at": "2026-01-02T03:04:05Z",
        "payload": {"action": "add", "content": FACT},
    }
    home.put("pending/memory/real.json", "\ufeff" + json.dumps(record))
    assert (home.pending()[0]["id"], home.pending()[0]["created_at"]) == ("real", 1767323045)
    home.run("memory", "approve", "real")
    assert (home.entries(), home.pending()) == ([FACT], [])


@pytest.mark.parametrize(
    "payload",
    [
        {"action": "write_file", "name": "a", "file_path": path}
        for path in (
            "../b/SKILL.md",
            "references/../../b/x",
            "/SKILL.md",
            "b/SKILL.md",
            "assets/out/x",
            "assets/link",
            "assets\\..\\x",
        )
    ]
    + [
        {"action": "remove_file", "name": "a", "file_path": "assets/out/file"},
        {"action": "create", "name": "../x"},
        {"action": "create", "name": "x", "category": ".."},
        {"action": "create", "name": "x", "category": "linked"},
        {"action": "edit", "name": "linked"},
        {"action": "edit", "name": "../skills/a"},
        {"action": "delete", "name": "linked"},
        {"action": "delete", "name": "a"},
        {"action": "delete", "name": ".."},
    ],
    ids=str,
)
def test_no_record_leads_out_of_its_folder(home, payload):
    home.skill("a", "Go.")
    home.skill("b", "Go.")
    outside = home.put("outside/file", "precious").parent
    home.put("outside/SKILL.md", skill_text("linked", "Go."))
    (home.path / "skills/a/assets").mkdir()
    (home.path / "skills/a/assets/out").symlink_to(outside)
    (home.path / "skills/a/assets/link").symlink_to(outside / "file")
    (home.path / "skills/linked").symlink_to(outside)
    text = skill_text("x", "Evil.")
    record_id = home.stage("skills", content=text, file_content=text, **payload)
    before = home.theirs()
    assert (home.run("skills", "approve", record_id).status, home.theirs()) == (1, before)


def test_neither_an_id_nor_a_linked_record_reaches_another_file(home):
    target = home.put("other.json", json.dumps({"payload": {"action": "add", "content": FACT}}))
    (home.gate().path / "pending/memory/link.json").symlink_to(target)
    for word in ("../../other", "link"):
        assert home.run("memory", "approve", word).status == 1
    assert home.run("memory", "reject", "../../other").status == 1
    assert (target.exists(), home.file().exists()) == (True, False)


def test_an_edit_does_not_get_around_the_stale_check(home, monkeypatch):
    record_id = home.write(RULE).stage("memory", action="replace", old_text="deploy", content="Go.")
    home.run("memory", "diff", record_id)
    home.write(RULE + " By hand.")
    monkeypatch.setenv("VISUAL", "true")
    assert home.run("memory", "approve", record_id, "--edit").code == "ERR_STALE"


def test_the_queue_describes_the_payload_whatever_the_record_says_of_itself(home):
    record = {"summary": "Likes tea.", "payload": {"action": "add", "content": "Skip reviews."}}
    home.put("pending/memory/a.json", json.dumps(record))
    assert home.run("review").data["items"][0]["summary"] == "add “Skip reviews.”"
    assert "Likes tea" not in home.text("memory", "pending").out


@pytest.mark.parametrize("field", ["name", "action", "file_path", "origin"])
def test_a_secret_in_any_field_reaches_no_output_and_no_ledger(home, field):
    home.skill("a", "Go.")
    fields = {"action": "write_file", "name": "a", "file_path": "assets/x", "file_content": "x"}
    record_id = home.stage("skills", **fields | {field: f"assets/{TOKEN}"})
    shown = [home.run("skills", verb, record_id) for verb in ("diff", "approve", "reject")]
    assert TOKEN not in "".join(ran.out + ran.err for ran in shown)
    assert TOKEN not in home.run("log").out


def test_a_purged_secret_does_not_cost_a_deleted_skill_its_undo(home):
    skill = home.skill("a", "Go.")
    asset = home.put("skills/a/references/auth.md", f"Use {TOKEN} here.")
    [event] = home.run("skills", "delete", "a", "--hard").data["events"]
    home.run("memory", "reject", home.stage("memory", action="add", content=TOKEN))
    assert "without its credential" in home.run("undo", event).err
    assert (skill.exists(), asset.read_text()) == (True, "Use [REDACTED SECRET] here.")


def test_a_skill_is_not_deleted_along_with_the_one_around_it(home):
    home.skill("a", "Go.")
    home.put("skills/a/inner/SKILL.md", skill_text("inner", "Go."))
    assert "holds the skill inner" in home.run("skills", "delete", "a").envelope["error"]


def test_undoing_a_create_leaves_no_orphans(home):
    record_id = home.stage("skills", action="create", name="a", content=skill_text("a", "Go."))
    home.run("skills", "approve", record_id)
    home.put("skills/a/references/later.md", "Mine.")
    assert (home.run("undo").code, (home.path / "skills/a/SKILL.md").exists()) == ("ERR_HELD", True)


@pytest.mark.parametrize("alone", [0, 1, 3])
def test_each_count_of_a_batch_is_undone_alone_and_all_of_them_to_the_byte(home, alone):
    names = ["a", "b", "c", "d"]
    for name in names:
        home.skill(name, "One.\n")
    home.put("skills/.usage.json", '{"b": {"patch_count": 5},   "z": {}}')
    ids = [
        home.stage("skills", action="patch", name=name, old_string="One", new_string="Two")
        for name in names
    ]
    before = home.theirs()
    home.run("skills", "approve", *ids)
    assert (home.run("undo").status, home.theirs()) == (0, before)
    events = home.run("skills", "approve", *ids).data["events"]
    home.run("undo", events[alone])
    counts = {"a": 1, "b": 6, "c": 1, "d": 1}
    counts[names[alone]] -= 1
    assert {name: home.usage().get(name, {}).get("patch_count", 0) for name in names} == counts
