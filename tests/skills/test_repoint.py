import json
from pathlib import Path

import pytest

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import locked
from memtend.review.undo import undo
from memtend.skills.library import Library
from memtend.skills.tidy.repoint import repoint
from memtend.store.counters import as_heir, may_age, reverse_usage
from memtend.store.skill_folders import SkillFolders, archive_slot, move_skill
from memtend.store.writer import change
from tests.harness import TOKEN, skill_text

JOBS = [
    {"id": "1", "name": "both", "skills": ["old-bills", "books"], "skill": "old-bills"},
    {"id": "2", "name": "legacy", "skill": "money/old-bills", "prompt": "Go."},
    {"id": "3", "name": "told", "prompt": f"Load the old-bills skill. Token: {TOKEN}"},
    {"id": "4", "name": "other", "skills": ["tea"], "script": "pay.sh"},
]


@pytest.fixture
def bills(home):
    home.put("skills/money/old-bills/SKILL.md", skill_text("old-bills", "Pay."))
    home.put("skills/money/old-bills/references/notes.md", "Notes.")
    home.put("skills/work/books/SKILL.md", skill_text("books", "Pay, and keep the books."))
    home.put("cron/jobs.json", json.dumps({"jobs": JOBS}))
    return home


def merge(home):
    """Let books absorb old-bills, as a tidy does."""
    host = home.profile

    def edit(draft):
        library, folders = Library(host), SkillFolders(host)
        old, heir = library.find("old-bills"), library.find("books")
        folder = Path(old.folder)
        moved = {folder / "references/notes.md": Path(heir.folder, "references/bills.md")}
        for source, target in moved.items():
            draft.write(target, draft.read(source))
        move_skill(draft, folders, folder, archive_slot(draft, folders, folder))
        repointed = repoint(draft, library, [old], heir, moved)
        draft.record("tidy.approve", "books")
        return repointed

    return change(host, edit).result


def jobs(home):
    return json.loads((home.path / "cron/jobs.json").read_text())["jobs"]


def test_all_that_is_ours_is_repointed_and_undone(bills):
    text = (
        "\ufeff---\r\nname: year\r\ndescription: Y.\r\n"
        "related_skills: [old-bills, books]\r\n---\r\n"
        "Load `old-bills`.\nRead [it](../money/old-bills/references/notes.md).\r\n"
    )
    year = bills.put("skills/year/SKILL.md", text)
    script = bills.put(
        "skills/year/scripts/a.sh", "cat ~/h/skills/money/old-bills/references/notes.md"
    )
    bundle = "name: old-bills-all\ndescription: 'My skills: x'\nskills:\n- old-bills # why\n- tea\n"
    path = bills.put("skill-bundles/a.yaml", bundle + "instruction: See old-bills.\n")
    bills.write("Tea is at four.", "Bills: see skill old-bills, references/notes.md")
    before = bills.theirs()
    repointed = merge(bills)
    assert year.read_bytes().decode() == (
        text.replace("old-bills, ", "")
        .replace("`old-bills`", "`books`")
        .replace("money/old-bills/references/notes", "work/books/references/bills")
    )
    assert script.read_text() == "cat ~/h/skills/work/books/references/bills.md"
    assert (
        path.read_text() == bundle.replace("- old-bills", "- books") + "instruction: See books.\n"
    )
    assert jobs(bills) == [
        JOBS[0] | {"skills": ["books"], "skill": "books"},
        JOBS[1] | {"skill": "books"},
        JOBS[2] | {"prompt": f"Load the books skill. Token: {TOKEN}"},
        JOBS[3],
    ]
    assert repointed.entries == {"MEMORY": {1: "Bills: see skill books, references/bills.md"}}
    assert (repointed.left, len(repointed.files)) == ((), 4)
    shown = [repr(repointed), *(bills.run(*words).out for words in (["log"], ["recall", "Token"]))]
    assert TOKEN not in "".join(shown)
    assert bills.run("drift").data["drift"] == []
    assert undo(bills.profile).held == ()
    assert (bills.theirs(), bills.run("drift").data["drift"]) == (before, [])


def test_what_is_not_ours_to_edit_is_named(bills, tmp_path):
    bills.put("scripts/pay.sh", "cat skills/money/old-bills/references/notes.md")
    bills.put("config.yaml", "skills: {auto_load: [old-bills]}\nmemory: {memory_char_limit: 40}")
    bills.skill("shipped", "See old-bills.")
    bills.put("skills/.bundled_manifest", "shipped:1")
    bills.runnable("whole", "Hi.", steps=[{"id": "a", "skill": "old-bills"}])
    bills.skill("unsure", "Run `old-bills --all`.")
    bills.skill("linked", "Hi.")
    (outside := tmp_path / "outside.md").write_text("See old-bills.")
    (bills.path / "skills/linked/more.md").symlink_to(outside)
    before = bills.theirs()
    assert sorted(map(str, merge(bills).left)) == [
        "the script pay.sh",
        "the setting skills.auto_load",
        *(f"the skill {name}" for name in ("linked", "shipped", "unsure", "whole")),
    ]
    changed = {name for name, data in bills.theirs().items() if before.get(name, data) != data}
    assert changed == {"cron/jobs.json"}


def test_an_entry_that_would_pass_the_ceiling_is_left(bills):
    bills.put("skills/work/books/SKILL.md", skill_text("books", "Hi."))
    bills.put("skills/money/old-bills/SKILL.md", skill_text("ob", "Pay."))
    bills.write("Use the ob skill.").ceiling(18)
    repointed = merge(bills)
    assert (repointed.entries, list(map(str, repointed.left))) == ({}, ["MEMORY §1"])


def test_undo_keeps_what_the_scheduler_and_the_owner_wrote_since(bills):
    merge(bills)
    now = [job | {"last_run_at": "today"} for job in jobs(bills)]
    now[1]["skill"] = "tea"
    bills.put("cron/jobs.json", json.dumps({"jobs": [{"id": "5", "skills": ["books"]}, *now]}))
    assert bills.run("drift").data["drift"] == []
    undone = undo(bills.profile)
    wanted = [job | {"last_run_at": "today"} for job in JOBS]
    wanted[1]["skill"] = "tea"
    assert jobs(bills) == [{"id": "5", "skills": ["books"]}, *wanted]
    assert undone.warnings == ("The job legacy has changed since, so check its skills.",)


def test_a_credential_that_leaves_a_job_leaves_our_copies_and_undo_still_works(bills):
    merge(bills)
    now = jobs(bills)
    now[2]["prompt"] = "Go."
    bills.put("cron/jobs.json", json.dumps({"jobs": now}))
    bills.run("status")
    assert TOKEN.encode() not in bills.ours()
    assert undo(bills.profile).held == ()
    assert jobs(bills) == [*JOBS[:2], now[2], JOBS[3]]


def test_jobs_are_changed_only_under_the_schedulers_lock(bills, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0)
    before = bills.theirs()
    with locked(bills.path / "cron/.jobs.lock"), pytest.raises(MemtendError, match=r"jobs\.lock"):
        merge(bills)
    assert bills.theirs() == before


def test_an_heirs_counters():
    heir = {"created_by": "agent", "created_at": "2026-03-01T00:00:00+00:00", "use_count": 2}
    other = heir | {"created_at": "2026-01-01T00:00:00Z", "last_used_at": "2026-05-01T00:00:00Z"}
    other |= {"use_count": "3", "view_count": 4, "error_count": 9, "last_error": "410"}
    merged = as_heir(heir, [other])
    assert (merged["use_count"], merged["view_count"], may_age(merged)) == (5, 4, True)
    assert [merged[key] for key in ("created_at", "last_used_at")] == [
        other["created_at"],
        other["last_used_at"],
    ]
    assert not merged.keys() & {"error_count", "last_error"}
    assert not may_age(as_heir(heir, [other, {}])) and not may_age(
        as_heir({"handed_over": True}, [{}])
    )
    assert may_age(as_heir(heir, [{"handed_over": True}]))
    assert as_heir(heir, [{"pinned": True}])["pinned"]
    used_since = {"a": merged | {"use_count": 6}}
    back = reverse_usage(used_since, {"a": heir}, {"a": merged})["a"]
    assert (back["use_count"], back["created_at"]) == (3, heir["created_at"])
