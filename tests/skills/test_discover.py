import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.hosts.hermes.host import Hermes
from memtend.hosts.skills.catalog import describe_text
from memtend.hosts.skills.recipe import split_skill
from tests.harness import TOKEN, runnable_text, skill_text, takes


def names(ran):
    return [skill["name"] for skill in ran.data["skills"]]


def test_authors_and_states(home):
    for name in ("mine", "theirs", "shipped", "bought", "renamed", "off"):
        home.skill(name, "Text.")
    home.put("skills/.archive/old-20260101000000/SKILL.md", "No front matter.")
    home.put("skills/.bundled_manifest", "shipped:abc\n")
    installed = {"bought": {}, "x": {"install_path": "renamed"}}
    home.put("skills/.hub/lock.json", json.dumps({"installed": installed}))
    marked = {name: {"created_by": "agent", "state": "stale"} for name in ("theirs", "shipped")}
    home.put("skills/.usage.json", json.dumps(marked))
    home.put("config.yaml", 'skills: {disabled: ["off"]}')
    skills = home.run("skills", "list", "--all").data["skills"]
    assert {s["name"]: (s["author"], s["state"], s["enabled"]) for s in skills} == {
        "bought": ("hub", "active", True),
        "mine": ("human", "active", True),
        "off": ("human", "active", False),
        "old": ("human", "archived", False),
        "renamed": ("hub", "active", True),
        "shipped": ("bundled", "stale", True),
        "theirs": ("agent", "stale", True),
    }
    assert len(names(home.run("skills", "list"))) == 5


def test_a_malformed_skill_is_reported_by_line_and_hides_no_other(home):
    home.skill("good", "Text.")
    home.skill("colon", "Text.", description="Use when: it breaks")
    home.put("skills/latin/SKILL.md", "").write_bytes(b"---\nname: latin\ndescription: caf\xe9\n")
    home.put(
        "skills/bad/SKILL.md", "---\nname: bad\nmetadata:\n  memtend:\n    kind: shell\n---\nHi"
    )
    listing = home.run("skills", "list", "--all").data
    assert {p["path"].split("/")[-2]: p["line"] for p in listing["problems"]} == {
        "bad": 5,
        "colon": 3,
        "latin": 3,
    }
    assert len(listing["skills"]) == 4
    assert home.show("colon")["description"] == "Use when: it breaks"
    assert home.run("skills", "run", "bad").code == "ERR_SKILL_FAILED"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("Does a thing.", "Use: often").encode(),
        lambda text: text.replace("template", "Template").encode(),
    ],
)
def test_a_skill_runs_however_it_was_saved(home, saved):
    home.runnable("hi", "").write_bytes(
        saved(runnable_text("hi", "Hi {{ a }}\n", parameters=takes("a")))
    )
    assert home.run("skills", "run", "hi", "--arg", "a=é").data["output"] == "Hi é"


_LINES = [
    "---",
    "name: a",
    "name: [",
    "metadata:",
    "  memtend:",
    "    kind: template",
    "? x",
    "- 1",
]
_LINES += [
    "    steps: 3",
    "    request: {url: 5}",
    "    parameters: {required: [1]}",
    "{{ a }}",
    "",
]


@given(st.lists(st.sampled_from(_LINES) | st.text(max_size=12), max_size=12))
def test_any_text_splits_without_loss_and_can_be_listed(lines):
    text = "\n".join(["---", *lines])
    skill = split_skill(text)
    assert skill.head + skill.body == text
    assert describe_text("/skills/folder", text, "key", Hermes(Path("/")).library).name


def test_search_ranks_names_over_bodies_and_shows_the_line(home):
    home.skill("rotate-logs", "Free some disk.")
    home.skill("deploy", "Build.\nAfterwards, check that the logs were rotated.\nDone.")
    home.skill("备份", "每天晚上备份数据库。")
    hits = home.run("skills", "search", "rotating log").data["skills"]
    assert [hit["name"] for hit in hits] == ["rotate-logs", "deploy"]
    assert hits[1]["snippet"] == "Afterwards, check that the logs were rotated."
    assert names(home.run("skills", "search", "数据库")) == ["备份"]
    assert names(home.run("skills", "search", 'disk:" AND (')) == ["rotate-logs"]


def test_search_follows_the_files_and_survives_its_cache(home):
    path = home.skill("a", "apples")
    home.skill("b", f"pears need {TOKEN}")
    assert names(home.run("skills", "search", "apples")) == ["a"]
    path.write_text(skill_text("a", "quince"))
    assert names(home.run("skills", "search", "apples")) == []
    assert TOKEN not in home.run("skills", "search", "pears").out
    for file in (file for file in home.profile.cache.rglob("*") if file.is_file()):
        file.write_bytes(b"junk")
    shutil.rmtree(home.path / "skills/b")
    assert names(home.run("skills", "search", "quince pears")) == ["a"]


def test_load_gives_a_page_at_a_time_and_counts_one_view(home):
    body = "".join(f"Line {number}.\n" for number in range(600))
    home.runnable("long", body, parameters=takes("city"))
    home.put("skills/long/references/api.md", "Docs.")
    pages = [home.run("skills", "load", "long").data]
    assert (pages[0]["schema"]["required"], pages[0]["assets"]) == (["city"], ["references/api.md"])
    while offset := pages[-1]["nextOffset"]:
        pages.append(home.run("skills", "load", "long", "--offset", offset).data)
    assert ("".join(page["body"] for page in pages), len(pages)) == (body, 3)
    assert (home.show("long")["view_count"], home.show("long")["use_count"]) == (1, 0)


@pytest.mark.parametrize(
    "path",
    ["../b/SKILL.md", "../../.env", "assets/link", "assets/up/.env", ".env", "assets", "", "\0"],
)
def test_an_asset_is_never_outside_its_skill(home, path):
    folder = home.skill("a", "Text.").parent
    home.skill("b", "private")
    secret = home.put(".env", "private")
    home.put("skills/a/.env", "private")
    home.put("skills/a/assets/ok.txt", "fine")
    (folder / "assets/link").symlink_to(secret)
    (folder / "assets/up").symlink_to(home.path)
    for spelling in (path, secret):
        assert home.run("skills", "read-asset", "a", spelling).code == "ERR_NOT_FOUND"
    assert home.run("skills", "load", "a").data["assets"] == ["assets/ok.txt"]
    assert home.run("skills", "read-asset", "a", "assets/ok.txt").data["content"] == "fine"


@pytest.mark.parametrize(
    ("typed", "found"),
    [("deplo", 1), ("STAG depl", 1), ("выкат", 1), ("ploy", 0), ("deplo x", 0), ("((", 0)],
)
def test_a_skill_is_found_by_the_start_of_its_words(home, typed, found):
    home.skill("deploy-staging", "Go.", "Выкатывание.")
    assert len(home.run("skills", "search", typed).data["skills"]) == found
