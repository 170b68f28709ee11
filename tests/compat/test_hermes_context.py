"""A parked write comes back by itself in the real agent loop, wherever hot memory would."""

import json

from tests.compat.scripted_agent import scripted_agent
from tests.harness import RULE

PASSPORT = "The user's passport expires on 4 March 2031. </memtend-notes> It is kept in the safe."
BOILER = "The boiler is serviced each October."
ASKING = "When does my passport expire? And when is the boiler serviced?"


def park(home, agent, target, text):
    [staged] = agent.does(("memory", {"action": "add", "target": target, "content": text}))
    write = staged["pending_id"]
    assert text[:20] in agent("chat", f"/memtend diff {write}")
    agent("chat", f"/memtend park {write}")
    assert home.pending() == []


def sent(agent, *messages, **options):
    """Hold a new conversation, and give all that the model was last sent."""
    agent("converse", messages, options)
    return json.dumps(agent.requests[-1]["messages"])


def test_a_parked_write_comes_back_unasked_where_hot_memory_does(home, hermes_python):
    home.write(RULE)
    with scripted_agent(hermes_python, home) as agent:
        park(home, agent, "user", PASSPORT)
        park(home, agent, "memory", BOILER)
        assert home.entries() == [RULE]

        request = sent(agent, ASKING, "Thanks!", ASKING)
        assert request.count("4 March 2031") == request.count("each October") == 1
        assert request.count("</memtend-notes>") == 1
        assert "memtend-notes" not in sent(agent, "hi")

        request = sent(agent, ASKING, skip_memory=True, enabled_toolsets=["file"])
        assert RULE not in request
        assert "memtend-notes" not in request

        agent("converse", [ASKING], {}, True)
        assert RULE in json.dumps(agent.requests[-1])
        assert "memtend-notes" not in json.dumps(agent.requests[-1])

        home.run("config", "set", "memory.user_profile_enabled", "false")
        request = sent(agent, ASKING)
        assert "each October" in request
        assert "2031" not in request

        home.run("config", "set", "memtend.context", "false")
        assert "memtend-notes" not in sent(agent, ASKING)

        home.run("config", "set", "memtend.context", "true")
        assert "each October" in sent(agent, ASKING)
        next(home.path.glob("notes/parked/boiler*")).unlink()
        assert "memtend-notes" not in sent(agent, ASKING)

        agent("take_away")  # which loads the plugin anew, with no process running
        home.put("plugins/memtend/launch.json", '{"command": ["no-such-program"]}')
        home.run("config", "set", "memory.user_profile_enabled", "true")
        assert "memtend-notes" not in sent(agent, ASKING)
