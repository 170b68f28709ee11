import json
import re

import pytest
from jsonschema import Draft202012Validator

from benchmarks.drift_cases import SKILL
from tests.harness import (
    DETAIL,
    FACT,
    HISTORY,
    RULE,
    TOKEN,
    memtend,
    runnable_text,
    skill_text,
    takes,
)


def approved(home, name, text):
    assert home.run("skills", "approve", home.create(name, text).data["id"]).status == 0


def pages(agent, tool, field, **arguments):
    reply = {"nextOffset": 0}
    while "nextOffset" in reply:
        reply = agent(tool, offset=reply["nextOffset"], **arguments)
        yield reply[field]


@pytest.fixture
def corpus(tmp_path):
    repo = tmp_path / "corpus"
    memtend("--repo", repo, "corpus", "init")
    memtend("--repo", repo, "corpus", "write", "--title", "Tide gauge", "--claim", "It reads 4 m.")
    return repo


def test_the_tools_are_short_plain_and_none_of_them_decides(home, connect, corpus):
    tools = connect(home, repo=corpus).tools()
    assert not [name for name in tools if re.search("approve|apply|merge|config|undo|pin", name)]
    for tool in tools.values():
        Draft202012Validator.check_schema(tool.schema)
        assert 0 < len(tool.description) < 200
        assert not re.search(r"\$ref|anyOf", json.dumps(tool.schema))


def test_an_agent_cannot_claim_another_origin(home, agent):
    home.gate()
    error = agent.refused("memory_write", action="add", content=FACT, origin="foreground")
    assert "old_text (optional)" in error["suggestions"][0]
    agent("memory_write", action="add", content=FACT, old_text=None)
    assert ([w["origin"] for w in home.pending()], home.file().exists()) == (
        ["assistant_tool"],
        False,
    )


def test_what_the_agent_removes_it_can_recall(home, agent):
    steps = [{"action": "add", "content": text} for text in (RULE, FACT)]
    assert agent("memory_write", action="batch", operations=steps)["staged"] is False
    agent("memory_write", action="remove", old_text="wiki")
    assert [entry["text"] for entry in agent("memory_read")["entries"]] == [RULE]
    assert agent("recall", query="where is the wiki?", limit="3")["hits"][0]["text"] == FACT


def test_the_agent_learns_what_became_of_each_write(home, agent):
    home.gate()
    ids = [agent("memory_write", action="add", content=t)["id"] for t in (RULE, FACT, HISTORY)]
    home.run("memory", "add", "The owner's own.")
    home.run("memory", "approve", ids[0])
    home.run("memory", "reject", ids[1], "--reason", "it moved")

    def write_outcomes():
        return {w["id"]: (w["status"], w.get("reason")) for w in agent("pending_status")["writes"]}

    expected = [("approved", None), ("rejected", "it moved"), ("pending", None)]
    assert write_outcomes() == dict(zip(ids, expected, strict=True))
    assert FACT in agent("pending_status", id=ids[1])["writes"][0]["change"]
    home.run("undo")
    assert write_outcomes()[ids[1]] == ("pending", None)
    assert agent.refused("pending_status", id="zzz")["code"] == "ERR_NOT_FOUND"


def test_a_write_without_room_waits_and_points_to_the_trim(home, agent):
    home.write(DETAIL).ceiling(220).gate()
    assert "trim_propose" in agent("memory_write", action="add", content=FACT)["next"]


def test_errors_name_tools_and_leave_commands_to_the_owner(home, agent):
    home.write(RULE).skill("deploy", "Steps.\n")
    assert "memory_read" in str(agent.refused("memory_write", action="remove", old_text="zebra"))
    assert "skill_list_docs" in str(agent.refused("skill_load", name="zebra"))
    home.run("skills", "pin", "deploy")
    [advice] = agent.refused("skill_delete", name="deploy")["suggestions"]
    assert advice.startswith("For the owner")


def test_long_things_come_in_pages_that_add_up(home, agent):
    entries = [f"Shelf {n} holds {'jars and ' * 20}tins." for n in range(200)]
    home.write(*entries).skill("big", body := "A line of the body.\n" * 300)
    home.put("skills/big/references/a.md", asset := '"\\\x01\n' * 9000)
    assert [e["text"] for page in pages(agent, "memory_read", "entries") for e in page] == entries
    assert "".join(pages(agent, "skill_load", "body", name="big")).strip() == body.strip()
    read = pages(agent, "skill_read_asset", "content", name="big", path="references/a.md")
    assert "".join(read) == asset


def test_an_endless_output_is_cut_and_says_so(home, agent):
    home.skill("huge", "word " * 19_000)
    reply = agent("skill_run", name="huge")
    assert reply["output"].strip().startswith("word word") and reply["truncated"]


def test_secrets_stay_hidden_and_the_mask_is_never_written_back(home, agent):
    home.write(f"The CI token is {TOKEN}.")
    path = home.skill("ci", "x" * 1970 + f" Use {TOKEN} to log in.\n")
    before = path.read_text()
    body = "".join(pages(agent, "skill_load", "body", name="ci"))
    seen = [body, agent("memory_read"), agent("skill_run", name="ci"), agent("memory_audit")]
    assert TOKEN[:12] not in str(seen) and TOKEN[-12:] not in str(seen)
    assert agent.refused("skill_edit", name="ci", content=body)["code"] == "ERR_INVALID_WRITE"
    assert path.read_text() == before
    agent("skill_patch", name="ci", find="log in", replace="sign in")
    assert f"{TOKEN} to sign in" in path.read_text()


def test_a_plain_skill_through_its_life(home, agent):
    agent("skill_create", name="rotate", content=skill_text("rotate", "Compress old logs.\n"))
    agent("skill_write_file", name="rotate", path="references/a.md", content="Keep 7.")
    assert agent("skill_load", name="rotate")["assets"] == ["references/a.md"]
    agent("skill_remove_file", name="rotate", path="references/a.md")
    assert agent("skill_search", query="logs")["skills"][0]["name"] == "rotate"
    agent("skill_report", name="rotate")
    assert "skill_patch" in agent("skill_report", name="rotate", error="no such flag")["next"]
    assert (home.show("rotate")["use_count"], home.show("rotate")["error_count"]) == (1, 1)
    agent("skill_delete", name="rotate")
    assert agent("skill_list_docs")["skills"] == []
    assert agent("skill_list_docs", all=True)["skills"][0]["state"] == "archived"


def test_a_skills_tool_shows_only_what_was_approved(home, agent):
    approved(home, "hi", runnable_text("hi", "Hi {{ who }}.", parameters=takes("who")))
    home.runnable("hi", "Bye {{ whom }}.", parameters=takes("whom"))
    home.runnable("sneaked", "In.")
    tools = agent.tools()
    assert (list(tools["hi"].schema["properties"]), "sneaked" in tools) == (["who"], False)
    assert agent("hi", who="Ada")["output"] == "Hi Ada."
    assert agent.refused("hi")["code"] == "ERR_INVALID_FLAG"
    assert agent.refused("sneaked")["code"] == "ERR_NOT_FOUND"


def test_a_schema_is_listed_in_the_form_that_clients_insist_on(home, agent):
    approved(home, "hi", runnable_text("hi", "Hi.", parameters={"properties": {"any": True}}))
    assert agent.tools()["hi"].schema == {"type": "object", "properties": {"any": {}}}


def test_the_list_follows_archiving_disabling_and_the_kill_switch(home, agent):
    approved(home, "hi", runnable_text("hi", "Hi."))
    home.run("skills", "approve", agent("skill_delete", name="hi")["id"])
    assert "hi" not in agent.tools()
    home.run("skills", "restore", "hi")
    home.run("config", "set", "skills.skill_creation_enabled", "false")
    assert [n for n in agent.tools() if n.startswith("skill_")] == ["skill_run", "skill_report"]
    assert agent.refused("skill_load", name="hi")["code"] == "ERR_DISABLED"
    assert agent("hi")["output"] == "Hi."
    home.run("config", "set", "skills.disabled", "hi")
    assert "hi" not in agent.tools()


def test_every_skill_gets_a_name_of_its_own_that_providers_accept(home, agent):
    names = ["recall", "a.b", "a_b", "x" * 64]
    for name in names:
        approved(home, name, runnable_text(name, f"I am {name}."))
    tools = [tool.name for tool in agent.toolbox.listing()]
    assert len(set(tools)) == len(tools)
    assert all(re.fullmatch(r"[\w-]{1,64}", f"mcp__memtend__{name}") for name in tools)
    assert {agent(name)["output"] for name in tools[-4:]} == {f"I am {n}." for n in names}


def test_a_tool_that_was_not_granted_cannot_be_called(home, connect):
    approved(home, "hi", runnable_text("hi", "Hi."))
    agent = connect(home, "self-heal, recall")
    assert len(agent.tools()) == 5
    for tool in ("hi", "skill_run", "skill_delete"):
        assert agent.refused(tool, name="hi")["code"] == "ERR_NOT_FOUND"


def test_read_only_changes_nothing_but_counters(home, api, connect, corpus):
    approved(home, "weather", SKILL.replace("BASE", api.base))
    approved(home, "old", runnable_text("old", "Old."))
    home.run("skills", "sweep", "--force", "--now", "2099-01-01")
    home.run("skills", "restore", "weather")
    approved(
        home, "post", runnable_text("post", "Sent.", request={"url": api.base, "method": "POST"})
    )
    approved(home, "both", runnable_text("both", "Done.", steps=[{"id": "a", "skill": "post"}]))
    home.write(RULE, HISTORY).propose()
    home.stage("memory", action="add", content=FACT)

    def files():
        paths = (p for root in (home.path, corpus) for p in root.rglob("*") if p.is_file())
        counts = re.compile(r"\.usage\.json|\.lock$|memtend/cache/")
        return {p: p.read_bytes() for p in paths if not counts.search(p.as_posix())}

    before, agent = files(), connect(home, "read-only", corpus)
    calls = {
        "skill_load": {"name": "weather"},
        "skill_read_asset": {"name": "weather", "path": "SKILL.md"},
        "skill_run": {"name": "old"},
        "weather": {"city": "Oslo"},
        "corpus_read": {"path": agent("corpus_search", query="tide")["hits"][0]["path"]},
    } | {tool: {"query": "tide"} for tool in ("recall", "skill_search", "corpus_search")}
    for tool in agent.tools():
        agent(tool, **calls.get(tool, {}))
    agent.refused("weather", city="Atlantis")
    for name in ("post", "both"):
        assert agent.refused("skill_run", name=name)["code"] == "ERR_DISABLED"
        assert agent.refused(name)["code"] == "ERR_DISABLED"
    assert files() == before
    assert {request.method for request in api.requests} == {"GET"}
    assert (home.show("old")["state"], home.show("weather")["use_count"]) == ("archived", 1)


def test_either_store_may_be_missing(agent, connect, corpus):
    assert "corpus_search" not in agent.tools()
    assert agent.refused("corpus_search", query="tide")["code"] == "ERR_NOT_FOUND"
    alone = connect(None, repo=corpus)
    assert list(alone.tools()) == ["recall", "corpus_search", "corpus_read"]
    path = alone("corpus_search", query="gauge")["hits"][0]["path"]
    assert alone("corpus_read", path=path)["text"] == "It reads 4 m."
    assert alone.refused("corpus_read", path="../x.html")["code"] == "ERR_PATH_NOT_FOUND"


def test_a_broken_config_keeps_the_gate_shut(home, agent):
    home.write(RULE).put("config.yaml", "memory: [")
    assert agent("memory_read")["entries"][0]["text"] == RULE
    assert agent("memory_write", action="add", content=FACT)["staged"]
