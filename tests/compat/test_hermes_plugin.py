"""The real agent loop, gateway and scheduler, after `install hermes`."""

import json

from tests.compat.scripted_agent import scripted_agent
from tests.harness import FACT, HISTORY, RULE, SCRATCH, runnable_text, skill_text
from tests.web.panel import Panel

PORT = "The staging database listens on port 5433."


def memory(action, **arguments):
    return "memory", {"action": action, "target": "memory", **arguments}


def batch(*operations):
    return "memory", {"target": "memory", "operations": operations}


def manage(action, name, **arguments):
    return "skill_manage", {"action": action, "name": name, **arguments}


def patch(name, old, new):
    return manage("patch", name, old_string=old, new_string=new)


def write_file(path, content="overwritten"):
    return "write_file", {"path": str(path), "content": content}


def actions(home):
    events = reversed(home.run("log").data["events"])
    return [event["action"] for event in events if event["action"] != "skills.install"]


def test_write_wait_approve_remove_recall_and_tick(home, hermes_python):
    home.write(RULE, SCRATCH)
    with scripted_agent(hermes_python, home) as agent:
        [added] = agent.does(memory("add", content=PORT))
        assert added["staged"]
        assert home.entries() == [RULE, SCRATCH]

        asked, write = len(agent.requests), added["pending_id"]
        assert write in agent("chat", "/memtend list")
        assert f"+{PORT}" in agent("chat", f"/memtend diff {write}")
        assert "admin" in agent("chat", f"/memtend approve {write}", "guest")
        assert agent("chat", f"/memtend approve {write}", "owner", True) is None
        assert home.entries() == [RULE, SCRATCH]
        assert "approved" in agent("chat", f"/memtend approve {write}")
        assert home.entries() == [RULE, SCRATCH, PORT]
        assert len(agent.requests) == asked, "the person's words reached the model"
        by = home.run("log").data["events"][0]["by"]
        assert by == {"user": "telegram:owner", "surface": "chat"}

        [removed] = agent.does(memory("remove", old_text="5433"))
        agent("chat", f"/memtend approve {removed['pending_id']}")
        assert home.entries() == [RULE, SCRATCH]
        [found] = agent.does(("recall", {"query": "staging port"}))
        assert found["hits"][0]["text"] == PORT

        verdict = {"store": "MEMORY", "index": 1, "verdict": "TRIM", "replacement": "Deploy."}
        skill, _, state, proposal = agent.does(
            ("skill_view", {"name": "memory-trim"}),
            ("memory_audit", {}),
            ("memory_read", {}),
            ("trim_propose", {"force": True, "verdicts": [verdict]}),
        )
        assert "trim_propose" in skill["content"]
        assert [entry["text"] for entry in state["entries"]] == [RULE, SCRATCH]
        assert [line for line in proposal["menu"] if "apply" in line] == ["apply MEMORY §2"]
        assert SCRATCH in agent("chat", "/memtend proposal")
        assert "applied" in agent("chat", "/memtend apply MEMORY §2")
        assert home.entries() == [RULE]

        [waiting] = agent.does(memory("add", content=FACT))
        cron = agent("scheduler")
        assert agent("mcp_toolset") == ["mcp__memtend__x"], "the plugin's toolset hides these"
    [job] = cron["jobs"]
    assert (cron["ran"], job["last_status"], job["last_error"]) == (1, "ok", None)
    assert cron["curator_is_paused"]
    [output] = home.path.glob(f"cron/output/{job['id']}/*.md")
    assert waiting["pending_id"] in output.read_text()
    assert json.loads((home.path / "memtend/tick.json").read_text())["at"]
    assert home.run("doctor").data["healthy"]


def test_with_the_gate_off_writes_are_recorded_and_can_be_undone(home, hermes_python):
    home.write(RULE, PORT)
    deploy = home.skill("deploy", "Run make image.\r\nThen wait for the canary.\r\n")
    home.put("skills/deploy/scripts/go.sh", "#!/bin/sh\n").chmod(0o755)
    home.skill("old", "Use the fax machine.")
    home.put("skills/.usage.json", '{"old": {"created_by": "agent"}}')
    home.runnable("greet", "Hello.")
    with scripted_agent(hermes_python, home, "--no-gate") as agent:
        before = {name: data for name, data in home.theirs().items() if "SKILL" in name}
        results = agent.does(
            memory("add", content=HISTORY),
            batch({"action": "remove", "old_text": "5433"}, {"action": "add", "content": FACT}),
            patch("deploy", "Then  wait for the canary.", "Then relax."),
            manage("create", "new", content=skill_text("new", "Steps."), category="ops"),
            manage("delete", "deploy"),
        )
        assert all(result["success"] and "staged" not in result for result in results), results
        results = agent(
            "in_background",
            ("skill_view", {"name": "old"}),
            manage("delete", "old", absorbed_into="new"),
        )
        assert actions(home) == ["memory.write"] * 2 + ["skills.write"] * 4, results
        assert home.run("drift").data["drift"] == []
        [found] = agent.does(("recall", {"query": "canary"}))
        assert "canary" in found["hits"][0]["text"]

        for _ in range(6):
            assert home.run("undo").status == 0
        assert home.entries() == [RULE, PORT]
        assert home.show("old")["state"] == "active"
        assert {name: data for name, data in home.theirs().items() if "SKILL" in name} == before
        assert deploy.with_name("scripts").joinpath("go.sh").stat().st_mode & 0o777 == 0o755
        assert home.run("drift").data["drift"] == []

        too_long = "The archive is in the cellar. " * 9
        [held] = agent.does(memory("add", content=too_long))
        again, runnable = agent.does(
            memory("add", content=too_long),
            patch("greet", "Hello.", "Goodbye."),
        )
        assert held["pending_id"] == again["pending_id"] == home.pending()[0]["id"]
        assert "trim" in held["message"]
        assert "recall" in held["message"]
        assert runnable["staged"]
        assert agent.does(("skill_run", {"name": "greet"}))[0]["output"] == "Hello."

        read = "read_file", {"path": str(home.file())}  # a newer Hermes insists on it
        agent.does(memory("add", content=FACT), read, write_file(home.file()))
        assert home.entries() == ["overwritten"]
        assert home.run("recall", "wiki").data["hits"][0]["text"] == FACT


def test_batches_are_recorded_and_vetted_where_hermes_has_them(home, hermes_python):
    home.write(RULE, PORT)
    deploy = home.skill("deploy", "Run make image.")
    greet = home.runnable("greet", "Hello.")
    before = {name: data for name, data in home.theirs().items() if "SKILL" in name}
    mend, reword = patch("deploy", "image", "build")[1], patch("greet", "Hello.", "Bye.")[1]
    create = manage("create", "new", content=skill_text("new", "Steps."))[1]
    rewrite = manage("patch", "deploy", content=skill_text("deploy", "Ask first."))[1]
    with scripted_agent(hermes_python, home, "--no-gate") as agent:
        # Flat fields beside a batch must not reach a Hermes that would prefer them.
        agent.does(("skill_manage", reword | {"operations": [patch("deploy", "Run", "Do")[1]]}))
        assert greet.read_bytes() == before["skills/greet/SKILL.md"]
        if "operations" not in agent.offered()["skill_manage"]:
            return
        *applied, vetted = agent.does(
            memory("patch", old_text="5433", new_text="6543"),
            batch({"action": "patch", "old_text": "staging", "new_text": "test"}),
            ("skill_manage", {"operations": [mend, create]}),
            ("skill_manage", {"operations": [rewrite]}),
            ("skill_manage", {"operations": json.dumps([reword, patch("new", "Steps", "Go")[1]])}),
        )
    assert all(result["success"] and "staged" not in result for result in applied), applied
    assert home.entries() == [RULE, "The test database listens on port 6543."]
    assert deploy.read_text() == rewrite["content"]
    assert [write["id"] for write in home.pending("skills")] == [vetted["pending_id"]]
    assert home.run("drift").data["drift"] == []
    for _ in range(5):
        assert home.run("undo").status == 0
    assert home.entries() == [RULE, PORT]
    assert before.items() <= home.theirs().items()
    assert not (home.path / "skills/new/SKILL.md").exists()


def test_a_switch_in_the_panel_rules_the_next_write_and_no_room_always_waits(home, hermes_python):
    home.write(RULE)
    long = [f"Shelf {number} of the archive is in the cellar. " * 7 for number in range(4)]

    def overflows(one, other):
        held = agent.does(memory("add", content=one), batch({"action": "add", "content": other}))
        assert all("recall" in result["message"] for result in held), held
        return {result["pending_id"] for result in held}

    def throw(control, on):
        assert panel.post("settings", control=control, on=on).data[control] is on

    with scripted_agent(hermes_python, home) as agent:
        panel = Panel(home.profile)
        try:
            held = overflows(*long[:2])
            throw("memoryGate", False)
            held |= overflows(*long[2:])
            assert (len(held), {write["id"] for write in home.pending()}) == (4, held)
            [saved] = agent.does(memory("add", content=FACT))
            throw("memoryGate", True)
            [waiting] = agent.does(memory("add", content=PORT))
            assert ("staged" in saved, waiting["staged"]) == (False, True)
            assert (home.entries(), actions(home)) == ([RULE, FACT], ["memory.write"])

            create = manage("create", "new", content=skill_text("new", "Steps."))
            throw("skillsGate", False)
            throw("killSwitch", True)
            assert "closed the skill library" in agent.does(create)[0]["error"]
            throw("killSwitch", False)
            assert "staged" not in agent.does(create)[0]
            assert (home.path / "skills/new/SKILL.md").exists()
        finally:
            panel.stop()


def test_hidden_tools_are_reached_and_the_prompt_names_recall(home, hermes_python):
    home.write(RULE, PORT)
    home.skill("deploy", "Run `sh build-image.sh --release`.")
    with scripted_agent(hermes_python, home) as agent:
        home.run("memory", "approve", home.stage("memory", action="remove", old_text="5433"))
        with (home.path / "config.yaml").open("a") as config:
            config.write("tools: {tool_search: {enabled: 'on'}}\n")
        skill, _, unknown, refused, found, unrelated, failed = agent.does(
            ("skill_view", {"name": "memory-trim"}),
            ("skill_view", {"name": "deploy"}),
            ("no_such_tool", {}),
            ("skill_run", {"name": "no-such-skill"}),
            ("recall", {"query": "staging port"}),
            ("terminal", {"command": "exit 3"}),
            ("terminal", {"command": "sh build-image.sh --release"}),
        )
        assert "recall" not in agent.offered()
        assert "skill_manage" in agent.offered(), "the hint names it"
        assert all(f"`{tool}`" in skill["content"] for tool in ("tool_describe", "tool_call"))
        assert {"tool_describe", "tool_call"} <= agent.offered().keys()
    assert found["hits"][0]["text"] == PORT
    assert not any("memtend" in result for result in (unknown, refused, unrelated))
    assert "memtend" in failed
    is_told = "the recall tool" in json.dumps(agent.requests[-1]["messages"][0])
    assert is_told == ("register_system_prompt_section" not in lacks(home))


def lacks(home):
    return json.loads((home.path / "memtend/heartbeat.json").read_text())["lacks"].keys()


def test_a_missing_name_costs_only_its_own_feature(home, hermes_python, tmp_path):
    home.write(RULE)
    rounds = [
        [
            "tools.write_approval.write_approval_enabled",
            "tools.file_tools._resolve_path_for_task",
            "agent.prompt_builder.clear_skills_system_prompt_cache",
            "ctx.register_command",
        ],
        [
            "tools.write_approval.current_origin",
            "agent.skill_utils.get_all_skills_dirs",
            "ctx.register_skill",
            "ctx.register_tool",
        ],
    ]
    with scripted_agent(hermes_python, home) as agent:
        agent.does()
        for fact, names in zip((FACT, PORT), rounds, strict=True):
            agent("take_away", *names)
            staged, refused, free = agent.does(
                memory("add", content=fact),
                write_file(home.path / "skills/new/SKILL.md"),
                write_file(tmp_path / f"{names[0]}.txt"),
            )
            gone = {name.rpartition(".")[2] for name in names}
            assert lacks(home) - {"register_system_prompt_section"} == gone
            assert f"/memtend approve {staged['pending_id']}" in staged["message"]
            assert "was not written" in refused["error"]
            assert not free.get("error")
        assert "MEMORY" in agent("chat", "/memtend status")
        assert "lacks register_tool" in " ".join(home.text("doctor").out.split())
        assert home.run("doctor").status == 0

        agent("take_away", "ctx.register_middleware")
        assert "entries" in agent.does(("memory_read", {}))[0]
        assert home.run("doctor").status == 1


def test_a_bridge_that_dies_is_started_anew_and_one_that_hangs_is_ended(home, hermes):
    home.run("install", "hermes")
    answer, fault = hermes(
        home,
        """
        from hermes_cli.plugins import discover_plugins
        discover_plugins()
        link = sys.modules["hermes_plugins.memtend.link"]
        talk = link.Conversation()
        talk.ask("look")
        talk._process.kill(), talk._process.wait()
        result = [talk.ask("look")]
        talk.close()
        link._command = lambda _: [sys.executable, "-c", "import sys; sys.stdin.read()"]
        link._SECONDS = 0.1
        try:
            talk.ask("look")
        except link.FaultError as error:
            result.append(str(error))
        """,
    )
    assert answer == {"gate": {"memory": True, "skills": True}}
    assert "memtend doctor" in fault


def test_hermess_own_approvals_are_reconciled(home, hermes_python):
    home.write(RULE, PORT)
    deploy = home.skill("deploy", "One.\n\nTwo.\n\nThree.\n")
    original = deploy.read_bytes()
    with scripted_agent(hermes_python, home) as agent:
        agent.does()
        has_replace = "replace" in agent.offered()["memory"]["action"]["enum"]
        staged = agent.does(
            memory("replace" if has_replace else "patch", old_text=PORT, content=FACT),
            memory("add", content=HISTORY),
            patch("deploy", "One.", "First."),
            patch("deploy", "Two.", "Second."),
            patch("deploy", "Three.", "Third."),
        )
        ids = [result["pending_id"] for result in staged]
        ids.append(
            home.stage("skills", action="create", name="x", content=runnable_text("x", "Hi"))
        )
        agent.does()
        agent("own_review", "memory", "reject", ids[1])
        agent("own_review", "skills", "reject", ids[3])
        agent("own_review", "memory", "approve", "all")
        agent("own_review", "skills", "approve", "all")
        agent.does()
    ledger = (home.path / "memtend/ledger.jsonl").read_text()
    assert [write in ledger for write in ids] == [True, False, True, False, True, True]
    assert [drift["id"] for drift in home.run("drift").data["drift"]] == ["x"]
    assert home.run("skills", "run", "x").code == "ERR_NOT_APPROVED"
    assert home.run("recall", "5433").data["hits"][0]["text"] == PORT
    assert home.run("undo").status == 0
    assert (home.entries(), deploy.read_bytes()) == ([RULE, PORT], original)


def test_file_tools_failures_and_faults(home, hermes_python, tmp_path):
    home.write(RULE)
    deploy = home.skill("deploy", "Run make image.")
    (tmp_path / "make").write_text("#!/bin/sh\necho no rule to make image; exit 3")
    (tmp_path / "make").chmod(0o755)
    linked = tmp_path / "repo/linked/SKILL.md"
    linked.parent.mkdir(parents=True)
    linked.write_text(skill_text("linked", "Steps."))
    (home.path / "skills/linked").symlink_to(linked.parent)
    (tmp_path / "alias.md").symlink_to(home.file())
    aimed = [
        [write_file(home.file()), write_file(deploy), write_file(tmp_path / "free.txt")],
        write_file("alias.md"),
        write_file(linked),
        ("patch", {"mode": "patch", "patch": f"*** Begin Patch\n*** Delete File: {deploy}\n"}),
    ]
    with scripted_agent(hermes_python, home) as agent:
        refused = ["was not written" in result.get("error", "") for result in agent.does(*aimed)]
        assert refused == [True, True, False, True, True, True]

        unrelated, _, no_match, failed, second, mended = agent.does(
            ("terminal", {"command": "exit 2"}),
            ("skill_view", {"name": "deploy"}),
            ("terminal", {"command": "echo a | grep b"}),
            ("terminal", {"command": "./make image"}),
            [("read_file", {"path": "missing"})],
            patch("deploy", "make image", "make build"),
        )
        assert ["memtend" in result for result in (unrelated, no_match, failed, second)] == [
            *(False, False, True, False)
        ]
        assert home.show("deploy")["error_count"] == 1
        [waiting] = home.pending("skills")
        assert waiting["id"] == mended["pending_id"]
        assert "no rule to make image" in waiting["evidence"]["error"]

        config = (home.path / "config.yaml").read_text()
        home.put("config.yaml", config.replace("write_approval: true", "write_approval: 1"))
        assert agent.does(memory("add", content=FACT))[0]["staged"]

        home.put("plugins/memtend/launch.json", '{"command": ["/no/such/python"]}')
        unsure, file, recall = agent.does(
            memory("add", content=PORT), write_file(home.file()), ("recall", {"query": "x"})
        )
        assert "Not saved" in unsure["error"]
        assert "was not written" in file["error"]
        assert "doctor" in recall["error"]
        assert "doctor" in agent("chat", "/memtend list")
        home.put("config.yaml", config)
        assert agent.does(memory("add", content=PORT))[0]["staged"]
        assert home.entries() == [RULE]
        home.put("config.yaml", config.replace("write_approval: true", "write_approval: false"))
        assert agent.does(memory("add", content=PORT))[0]["success"]
    assert home.entries() == [RULE, PORT]
    assert deploy.read_text() == skill_text("deploy", "Run make image.")
