"""A plain skill meets a moved API, in the real agent loop."""

import json
import re

from drift_cases import serve
from plain_cases import CURL, GONE, moved

from tests.compat.scripted_agent import scripted_agent

VIEW = "skill_view", {"name": "weather"}


def as_the_skill_says(viewed):
    command = re.search(r"curl .*", viewed["content"])[0].replace("CITY", "Oslo")
    return "terminal", {"command": command}


def test_the_failure_is_counted_a_patch_waits_and_the_next_turn_works(home, hermes_python):
    with serve(moved(GONE)) as api, scripted_agent(hermes_python, home, "--no-gate") as agent:
        home.run("config", "set", "skills.allowed_hosts", api.base)
        for name, body in (("weather", CURL.replace("BASE", api.base)), ("notes", "Take notes.")):
            text = f"---\nname: {name}\ndescription: Does a thing.\n---\n\n{body}"
            assert home.create(name, text).status == 0
        path = home.path / "skills/weather/SKILL.md"
        before = path.read_text()

        [viewed] = agent.does(VIEW)
        *_, unrelated, failed = agent.does(
            VIEW,
            ("skill_view", {"name": "notes"}),
            ("terminal", {"command": "ls /no/such/folder"}),
            as_the_skill_says(viewed),
        )
        assert "memtend" not in viewed
        assert "memtend" not in unrelated
        assert (failed["exit_code"], "weather" in failed["memtend"]) == (22, True)
        assert [home.show(name)["error_count"] for name in ("weather", "notes")] == [1, 0]
        assert "HTTP 410" in agent.does(VIEW)[0]["memtend"]

        [patch] = home.run("skills", "heal").data["patches"]
        [waiting] = home.pending("skills")
        assert waiting["evidence"]["trial"]["passed"]
        assert path.read_text() == before
        assert "approved" in agent("chat", f"/memtend approve {patch}")
        assert path.read_text() == before.replace("/v1/", "/v2/")

        [viewed] = agent.does(VIEW)
        _, worked = agent.does(VIEW, as_the_skill_says(viewed))
        assert json.loads(worked["output"]) == {"temp": 4}
        assert "memtend" not in viewed | worked
        assert home.run("skills", "heal").data["skills"] == []


def test_a_skill_is_followed_however_it_was_loaded(home, hermes):
    names = "slash", "bundled", "job", "auto", "resumed", "earlier", "unloaded"
    for name in names:
        text = f"---\nname: {name}\ndescription: A step.\n---\nRun `make {name}`.\n"
        home.put(f"skills/ops/{name}/SKILL.md", text)
    home.put("config.yaml", "skills:\n  auto_load: [auto]\n")
    home.put("skill-bundles/kit.yaml", "name: kit\nskills: [bundled]\n")
    assert home.run("install", "hermes").status == 0
    hinted, warned, mended = hermes(
        home,
        """
        from agent.skill_bundles import build_bundle_invocation_message
        from agent.skill_commands import build_skill_invocation_message
        from hermes_cli.middleware import run_tool_execution_middleware
        from hermes_cli.plugins import discover_plugins, invoke_hook
        from tools.skills_tool import skill_view

        def turn(message, history=()):
            return str(invoke_hook(
                "pre_llm_call", session_id="s", user_message=message, conversation_history=history
            ))

        def call(tool, args, result):
            return run_tool_execution_middleware(tool, args, lambda _: result, session_id="s")

        def make(name, code):
            result = json.dumps({"exit_code": code, "output": "No rule."})
            return "memtend" in call("terminal", {"command": f"make {name}"}, result)

        discover_plugins()
        slash = build_skill_invocation_message("/slash")
        turn(slash, [{"role": "tool", "content": skill_view("resumed")}])
        call("skill_view", {"name": "earlier"}, skill_view("earlier"))
        turn(build_bundle_invocation_message("/kit")[0])
        turn('Hi.\\n[IMPORTANT: The user has invoked the "job" skill, indicating they want ...]')
        hinted, warned = [name for name in given if make(name, 2)], turn(slash)
        make("slash", 0)
        result = hinted, warned, turn(slash)
        """,
        names,
    )
    assert hinted == list(names[:-1])
    assert [home.show(name)["error_count"] for name in names] == [1] * 6 + [0]
    assert ("No rule" in warned, "No rule" in mended) == (True, False)
