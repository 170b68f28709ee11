import json

import pytest

from memtend.agent.mcp.toolbox import Toolbox, parse_grant
from memtend.skills.tidy.tidying import seal_of
from tests.harness import TOKEN, skill_text

REPEATED = "## Joins\nPut the stick on an extension cable.\n\n"
BIG = "# Big\n\nUse it for invoices.\n\n" + "".join(
    f"## Case {n}\n\n"
    + "".join(f"{s}. Handle part {s} of case {n} with care.\n" for s in range(1, 41))
    for n in range(70)
)
LONG_AGO = {"created_at": "2020-01-01T00:00:00+00:00"}


def tidy(home, *words):
    return home.run("skills", "tidy", *words).data["changes"]


def kinds(changes):
    return [(change["kind"], change["skills"]) for change in changes]


def test_a_repair_waits_keeps_the_files_form_and_is_undone(home):
    path = home.skill("zigbee", "")
    damaged = skill_text("zigbee", REPEATED * 2, "Pair things: fast")
    path.write_bytes(damaged.replace("\n", "\r\n").encode("utf-8-sig"))
    before, [change] = home.theirs(), tidy(home)
    assert (change["kind"], home.theirs()) == ("repair", before)
    assert tidy(home) == [change | {"isNew": False}]
    home.run("approve", change["id"])
    data = path.read_bytes()
    assert data.startswith(b"\xef\xbb\xbf---\r\n")
    assert (data.count(b"## Joins\r\n"), data.count(b"\n")) == (1, data.count(b"\r\n"))
    assert home.run("skills", "check").data["findings"] == tidy(home) == []
    home.run("undo")
    assert home.theirs() == before


def test_a_huge_skill_is_slimmed_with_every_line_reachable(home):
    path = home.skill("big", BIG)
    before = home.theirs()
    assert len(BIG) > 100_000
    [change] = tidy(home)
    assert len(home.run("diff", change["id"]).data["diff"]) < 20_000
    home.run("approve", change["id"])
    text, assets = path.read_text(), home.run("skills", "load", "big").data["assets"]
    assert text.count("\n") < 500
    parts = [home.run("skills", "read-asset", "big", name).data["content"] for name in assets]
    assert all(part in BIG for part in parts)
    assert all(name in text for name in assets)
    assert set(BIG.split("\n")) <= set("\n".join([text, *parts]).split("\n"))
    assert home.run("skills", "check").data["findings"] == home.run("drift").data["drift"] == []
    assert home.run("recall", "handle part").data["hits"] == []
    home.run("undo")
    assert [file.name for file in path.parent.iterdir()] == ["SKILL.md"]
    assert path.read_bytes() == before["skills/big/SKILL.md"]


def test_installed_skills_are_not_rewritten(home):
    home.skill("big", BIG + REPEATED * 2)
    home.put("skills/.bundled_manifest", "big:1\n")
    assert tidy(home) == []
    assert "bundled" in home.run("skills", "tidy", "big").data["warnings"][0]


def test_a_rejection_is_not_asked_again_until_the_skill_changes_or_is_named(home):
    home.skill("zigbee", REPEATED * 2)
    home.run("reject", tidy(home)[0]["id"], "--reason", f"no {TOKEN}")
    assert tidy(home) == []
    assert TOKEN.encode() not in home.ours()
    home.run("skills", "reject", tidy(home, "zigbee")[0]["id"])
    home.skill("zigbee", REPEATED * 3)
    assert kinds(tidy(home)) == [("repair", ["zigbee"])]


def test_a_rejection_is_undone(home):
    home.skill("zigbee", REPEATED * 2)
    [change] = tidy(home)
    home.run("reject", change["id"])
    home.run("undo")
    assert [one["id"] for one in tidy(home)] == [change["id"]]


def test_a_change_that_no_longer_applies_is_replaced(home):
    home.skill("zigbee", REPEATED * 2)
    [old] = tidy(home)
    home.skill("zigbee", REPEATED * 3)
    [new] = tidy(home)
    waiting = [item["id"] for item in home.run("review").data["items"] if item["kind"] == "tidy"]
    assert waiting == [new["id"]] != [old["id"]]


@pytest.fixture
def idle(home):
    for name in ("one", "two", "needed"):
        home.skill(f"old-{name}", f"Do {name}.\n", name)
    home.put(
        "skills/.usage.json", json.dumps({f"old-{n}": LONG_AGO for n in ("one", "two", "needed")})
    )
    return home.write("On Mondays, load the skill old-needed.")


def test_the_owner_is_asked_to_retire_what_the_sweep_may_not_touch(idle):
    before, [change] = idle.theirs(), tidy(idle)
    assert kinds([change]) == [("retire", ["old-one", "old-two"])]
    assert change["summary"].startswith("never used in")
    idle.run("approve", change["id"])
    assert [skill["name"] for skill in idle.run("skills", "list").data["skills"]] == ["old-needed"]
    idle.run("undo")
    assert idle.theirs() == before


def test_naming_some_retires_only_those(idle):
    tidy(idle)
    assert kinds(tidy(idle, "old-two")) == [("retire", ["old-two"])]


def test_a_use_after_the_question_stops_the_retirement(idle):
    [change] = tidy(idle)
    idle.run("skills", "report", "old-one", "--ok")
    assert idle.run("approve", change["id"]).code == "ERR_STALE"


def test_a_damaged_record_is_listed_and_can_be_rejected(home):
    home.skill("zigbee", REPEATED * 2)
    [change] = tidy(home)
    home.put(f"memtend/tidy/{change['id']}.json", "{")
    [item] = home.run("review").data["items"]
    assert item["warnings"][0]["kind"] == "unreadable"
    assert home.run("approve", change["id"]).code == "ERR_STORAGE"
    assert home.run("reject", change["id"]).status == 0


def test_a_record_cannot_lead_out_of_the_skills(home):
    home.skill("zigbee", REPEATED * 2)
    path = home.profile.state / f"tidy/{tidy(home)[0]['id']}.json"
    files = {"../../plugins/x.py": "print()"}
    forged = json.loads(path.read_text()) | {"files": files, "seal": seal_of(files)}
    path.write_text(json.dumps(forged))
    assert home.run("approve", path.stem).code == "ERR_STORAGE"


def test_a_credential_that_leaves_the_skill_leaves_the_waiting_change(home):
    home.skill("zigbee", f"Use {TOKEN} here.\n\n{REPEATED * 2}")
    tidy(home)
    home.run("skills", "patch", "zigbee", "--find", TOKEN, "--replace", "$KEY")
    assert TOKEN.encode() not in home.ours()


def test_the_tick_proposes_and_the_digest_tells(home):
    home.skill("zigbee", f"See [the list](references/list.md).\n\n{REPEATED * 2}")
    digest = home.run("tick").data["digest"]
    assert "dead link in zigbee" in digest
    assert "repair zigbee" in digest
    assert home.run("tick").data["digest"] is None


def test_the_agent_can_propose_a_merge_and_is_told_what_it_lost(home):
    home.skill("one", "Run `backup /srv`.\n")
    home.skill("two", "Run `backup /srv`.\n\nNever run it on battery power.\n")
    tools = Toolbox(home.path, None, parse_grant("all"))

    def call(name, **arguments):
        return json.loads(tools.call(name, arguments).text)

    assert call("skill_check")["overlaps"] in ([["one", "two"]], [["two", "one"]])
    before = home.theirs()
    reply = call("skill_combine", names=["one", "two"], into="one", body="Run `backup /srv`.\n")
    assert (reply["lost"], home.theirs()) == (["Never run it on battery power."], before)
    assert "pending" in tools.call("pending_status", {"id": reply["id"]}).text
    home.run("reject", reply["id"], "--reason", "keep the battery rule")
    assert "battery rule" in tools.call("pending_status", {"id": reply["id"]}).text
    home.run("config", "set", "skills.skill_creation_enabled", "false")
    assert call("skill_combine", names=["two"], into="one", body="x")["code"] == "ERR_DISABLED"
