import json
import os
import time

import pytest

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.hosts.skills import catalog, dependants
from memtend.hosts.skills.dependants import Dependants
from memtend.skills.library import Library
from memtend.skills.lifecycle import set_ageing
from memtend.skills.tidy.retire import idle_skills
from tests.harness import skill_text
from tests.skills.test_sweep import aged, ago, changes, sweep

BINDING = "discord:\n  channel_skill_bindings:\n  - {id: 7, skills: [rain]}\n"
TOPIC = "platforms:\n  telegram:\n    extra:\n      %s: [{topics: [{name: Sky, skill: rain}]}]\n"
ROUTE = "gateway: {platforms: {webhook: {extra: {routes: {storm: {skills: [rain]}}}}}}"
SCRIPTED = '{"jobs": [{"id": "1", "script": "a.sh"}]}'
SOURCES = [
    ("job", "daily", {"cron/jobs.json": '[{"name": "daily", "skills": ["ops/rain"]}]'}),
    ("job", "1", {"cron/jobs.json": '{"jobs": {"1": {"id": "1", "prompt": "用 rain 技能"}}}'}),
    (
        "script",
        "b.py",
        {
            "cron/jobs.json": SCRIPTED,
            "scripts/a.sh": "python b.py; . a.sh",
            "scripts/b.py": "run('skills/ops/rain/scripts/x.py')",
        },
    ),
    ("memory", "USER §2", {"memories/USER.md": "Likes rain.\n§\nWants the rain skill."}),
    ("memory", "SOUL.md", {"SOUL.md": "Always load `rain`."}),
    ("skill", "farm", {"skills/farm/SKILL.md": skill_text("farm", "Load the rain skill.")}),
    (
        "link",
        "farm",
        {
            "skills/farm/SKILL.md": skill_text("farm", "Mind the rain."),
            "skills/farm/scripts/go.sh": "sh ../../ops/rain/scripts/x.sh",
        },
    ),
    ("bundle", "morning", {"skill-bundles/morning.yml": "skills: [rain]"}),
    ("binding", "discord channel 7", {"config.yaml": BINDING}),
    ("binding", "telegram topic Sky", {"config.yaml": TOPIC % "dm_topics"}),
    ("binding", "telegram topic Sky", {"config.yaml": TOPIC % "group_topics"}),
    ("binding", "webhook storm", {"config.yaml": ROUTE}),
    ("binding", "webhook push", {"webhook_subscriptions.json": '{"push": {"skills": ["rain"]}}'}),
    ("auto_load", "skills.auto_load", {"config.yaml": "skills:\n  auto_load: [rain]"}),
]


def look(home):
    library = Library(home.profile)
    return Dependants(home.profile, library.host_library, library.on_disk)


def idle(home):
    return {one.entry.name: one for one in idle_skills(Library(home.profile), clock.now())}


@pytest.mark.parametrize(("kind", "name", "files"), SOURCES)
def test_the_sweep_spares_what_is_needed_and_says_why(home, kind, name, files):
    aged(home, "rain", 200)
    aged(home, "idle", 200)
    for path, text in files.items():
        home.put(path, text)
    ran = sweep(home, "--force")
    assert changes(ran) == {"idle": ("active", "archived")}
    assert ran.data["spared"] == [
        {"name": "rain", "unusedDays": 200, "dependants": [{"kind": kind, "name": name}]}
    ]


@pytest.mark.parametrize(
    "path", ["skill-bundles/a.yaml", "webhook_subscriptions.json", "memtend/relied/a.json"]
)
def test_nothing_is_archived_or_offered_while_a_source_is_damaged(home, path):
    aged(home, "idle", 200)
    home.put(path, "{[")
    ran = sweep(home, "--force")
    assert (ran.code, path in ran.out) == ("ERR_STORAGE", True)
    with pytest.raises(MemtendError):
        idle(home)


def test_names_that_are_gone_or_archived(home):
    home.put("skills/.archive/tax-run/SKILL.md", skill_text("tax-run", "Use the `x-y` skill."))
    home.skill(
        "a", "It replaces the old `abacus` skill.\nSee `tax-run`, and the `ink-order` skill."
    )
    home.put("skill-bundles/all.yaml", "skills: [a]")
    home.put("cron/jobs.json", '[{"name": "j", "skills": ["all", "plug:in", "lost", "a"]}]')
    found = [(d.name, d.is_archived, str(d.by), d.line) for d in look(home).dangling()]
    assert found == [
        ("ink-order", False, "the skill a", 7),
        ("lost", False, "the job j", None),
        ("tax-run", True, "the skill a", 7),
    ]


def test_the_cache_follows_files_and_names_and_holds_no_secret(home, monkeypatch):
    monkeypatch.setattr(catalog, "_SETTLED_NS", 0)
    home.put(".env", "API_TOKEN=plum-7731-quartz-heron\n")
    home.skill("a", "Then tax-run. Load the `plum-7731-quartz-heron` skill.")
    home.put("skills/a/references/more.md", "Nothing.")
    assert look(home).dangling() == ()
    assert b"quartz" not in home.ours()
    with monkeypatch.context() as warm:
        warm.setattr(dependants.Dependants, "_in_file", None)
        home.put("skills/.archive/unnamed/SKILL.md", skill_text("unnamed", "Hi."))
        look(home)
    home.skill("tax-run", "Hi.")
    entry = Library(home.profile).find("tax-run")
    assert list(map(str, look(home).of(entry))) == ["the skill a"]
    home.put("skills/a/references/more.md", "See ../../tax-run/SKILL.md")
    assert [by.kind for by in look(home).of(entry)] == ["skill", "link"]


def test_idle_skills_that_name_each_other_are_left_to_the_owner(home):
    for name, other in (("one-a", "one-b"), ("one-b", "one-a"), ("two-a", "two-b")):
        aged(home, name, 200, skill_text(name, f"See {other}."))
    aged(home, "two-b", 200, skill_text("two-b", "See two-a."))
    aged(home, "busy", 1, skill_text("busy", "See two-a."))
    assert changes(sweep(home, "--force")) == {}
    assert {n: one.named_by for n, one in idle(home).items()} == {
        "one-a": ("one-b",),
        "one-b": ("one-a",),
    }


def test_which_skills_are_offered_for_retirement(home):
    for name in ("never", "shipped", "needed", "edited"):
        aged(home, name, 100, created_by=None)
    aged(home, "once", 300, created_by=None, use_count=1, last_used_at=ago(95))
    aged(home, "recent", 300, created_by=None, last_viewed_at=ago(5))
    aged(home, "pinned", 300, created_by=None, pinned=True)
    aged(home, "agents", 300)
    home.skill("new-file", "Hi.")
    os.utime(home.skill("old-file", "Hi."), (time.time() - 120.5 * 86400,) * 2)
    home.put("skills/.bundled_manifest", "shipped:1")
    home.write("Use the needed skill.")
    home.stage("skills", action="patch", name="edited", old_string="All", new_string="Some")
    found = {name: (one.days, one.was_used) for name, one in idle(home).items()}
    assert found == {"never": (100, False), "old-file": (120, False), "once": (95, True)}


def test_a_skill_is_handed_over_to_ageing_and_taken_back(home):
    aged(home, "mine", 100, created_by=None)
    changed = set_ageing(home.profile, "mine", ages=True)
    assert changed.skill.author == "human" and "next sweep" in changed.warnings[0]
    assert changes(sweep(home, "--force", "--dry-run")) == {"mine": ("active", "archived")}
    assert idle(home) == {} and set_ageing(home.profile, "mine", ages=True).events == ()
    set_ageing(home.profile, "mine", ages=False)
    assert changes(sweep(home, "--force", "--dry-run")) == {}
    home.run("undo")
    assert list(changes(sweep(home, "--force"))) == ["mine"]


def test_what_cannot_be_handed_over_or_taken_back(home):
    aged(home, "agents", 1)
    aged(home, "bought", 1)
    home.put("skills/.hub/lock.json", json.dumps({"installed": {"bought": {}}}))
    for name, ages, words in (("agents", False, "agent wrote"), ("bought", True, "installed")):
        with pytest.raises(MemtendError, match=words):
            set_ageing(home.profile, name, ages=ages)


def test_settings_chat_commands_and_imported_scripts_count(home):
    for name in ("by-prompt", "by-hook", "by-slash", "by-import"):
        home.skill(name, "Do it.\n")
    hook = "hooks:\n  start: [{command: ~/.hermes/skills/by-hook/scripts/a.sh}]\n"
    home.put("config.yaml", f"agent:\n  system_prompt: Always load by-prompt.\n{hook}")
    home.write("On Mondays, send /by_slash.")
    home.put("cron/jobs.json", json.dumps({"jobs": [{"name": "n", "script": "main.py"}]}))
    home.put("scripts/main.py", "from helper import go\n")
    home.put("scripts/helper.py", "go = 'skills/by-import/scripts/go.py'\n")
    kinds = {
        "by-prompt": "setting",
        "by-hook": "setting",
        "by-slash": "memory",
        "by-import": "script",
    }
    for name, kind in kinds.items():
        assert [d["kind"] for d in home.run("skills", "uses", name).data["dependants"]] == [kind]
