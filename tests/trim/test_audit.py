import json
from pathlib import Path

from tests.harness import FACT, HISTORY, RULE, TOKEN, memtend


def test_flags_are_saved_and_no_store_changes(home):
    home.write(RULE, HISTORY, f"CI pushes to git.example with {TOKEN}")
    before = home.theirs()
    data = home.run("audit").data
    flags = [(flag["store"], flag["index"], flag["category"]) for flag in data["flags"]]
    assert flags == [("MEMORY", 2, "dated"), ("MEMORY", 3, "secret")]
    assert json.loads(Path(data["path"]).read_text())["flags"] == data["flags"]
    assert Path(data["path"]).name == f"{data['at'][:10]}.json"
    assert home.theirs() == before
    assert TOKEN.encode() not in home.ours()


def test_names_the_profile_and_warns_from_ninety_percent_of_its_own_ceiling(home):
    home.write("x" * 90).write("y" * 89, store="USER").ceiling(100, 100)
    ran = home.text("audit")
    assert str(home.path) in ran.out
    assert ran.err == "warning: MEMORY.md is 90% full (90 of 100 characters).\n"


def test_missing_files_are_empty_stores(home):
    assert home.run("audit").data["stores"] == {
        "MEMORY": {"chars": 0, "ceiling": 2200, "entries": 0},
        "USER": {"chars": 0, "ceiling": 1375, "entries": 0},
    }


def test_a_deadline_is_judged_as_of_now(home):
    home.write("The office is shut until 2026-10-01.")
    assert home.run("audit").data["flags"] == []
    later = home.command("audit", "--json")
    later[later.index("--now") + 1] = "2026-10-02"
    assert memtend(*later[3:]).data["flags"][0]["category"] == "dated"


def test_an_unreadable_skill_is_a_warning_and_hides_nothing_else(home):
    home.write(FACT, HISTORY).skill("bad", "x").write_bytes(b"\xff\xfe\xfd")
    (home.path / "skills" / "loop").symlink_to(home.path / "skills")
    data = home.run("audit").data
    assert len(data["flags"]) == 1
    assert len(data["warnings"]) == 1


def test_a_value_from_the_env_file_is_a_secret_without_any_label(home):
    home.put(".env", "export SHOP_TOKEN='plainlookingvalue99'\n")
    ran = home.write("The shop takes plainlookingvalue99 at shop.example.").run("trim", "--force")
    assert ran.data["secrets"] == ["MEMORY §1"]
    assert "plainlookingvalue99" not in ran.out


def test_the_judge_finds_what_shared_words_do_not(home):
    data = home.write("缓存六分钟后过期。", "缓存十分钟后过期。").run("audit").data
    assert data["judge"] == "rules"
    assert [(flag["index"], flag["category"]) for flag in data["flags"]] == [(1, "outdated")]


def test_a_model_s_finding_is_only_ever_a_question(home, fetch_toys):
    fetch_toys("entailment")
    home.write("Compiling takes ages.", "The build is sluggish.")
    (flag,) = home.run("audit").data["flags"]
    assert (flag["index"], flag["category"]) == (1, "duplicate")
    assert "judged by local models" in flag["reason"]
    assert home.verdicts() == ["KEEP", "KEEP"]


def test_a_kept_entry_is_not_flagged_until_it_changes(home):
    home.write("The VPN is broken.", HISTORY).propose()
    home.apply("keep 1")
    assert [flag["index"] for flag in home.run("audit").data["flags"]] == [2]
    home.write("The new VPN is broken.", HISTORY)
    assert [flag["index"] for flag in home.run("audit").data["flags"]] == [1, 2]


def test_a_file_without_delimiters_that_hermes_cannot_edit_is_named(home):
    home.write("## Tools\n" + "".join(f"- Drawer {n} holds bits.\n" for n in range(9))).ceiling(99)
    assert "Split it with lines that hold only §" in home.run("audit").data["warnings"][0]


def test_what_is_remembered_of_the_skills_follows_their_changes(home):
    steps = "Publish maps: build the tiles, then upload the archive, then purge the edge cache."
    home.write(RULE, steps).skill("maps", f"{steps}\n")
    flags = home.run("audit").data["flags"]
    assert [flag["category"] for flag in flags] == ["procedure"]
    assert home.run("audit").data["flags"] == flags
    home.skill("maps", "Water the plants.\n")
    assert home.run("audit").data["flags"] == []
