import subprocess

from benchmarks.drift_cases import SKILL
from tests.harness import runnable_text, skill_text
from tests.skills.test_sweep import aged, changes, sweep

LISTED = """
from tools.skills_tool import skills_list
result = {s["name"]: s["description"] for s in json.loads(skills_list())["skills"]}
"""


def test_hermes_lists_and_loads_what_we_create(home, hermes):
    text = SKILL.replace("BASE", "https://api.example.com")
    home.run("skills", "approve", home.create("weather", text, "--category", "web").data["id"])
    home.create("notes", skill_text("notes", "Write it down."))
    assert sorted(hermes(home, LISTED)) == ["notes", "weather"]
    view = "from tools.skills_tool import skill_view\nresult = json.loads(skill_view('weather'))"
    assert hermes(home, view)["content"] == text


def test_each_restores_what_the_other_archived(home, hermes):
    aged(home, "ours", 100, runnable_text("ours", "Hi."))
    theirs = aged(home, "theirs", 1, runnable_text("theirs", "Hello."))
    sweep(home, "--force")
    assert list(hermes(home, LISTED)) == ["theirs"]
    code = (
        "from tools.skill_usage import *\nresult = restore_skill('ours'), archive_skill('theirs')"
    )
    assert [done for done, _ in hermes(home, code)] == [True, True]
    assert list(hermes(home, LISTED)) == ["ours"]
    assert changes(sweep(home, "--force")) == {}
    assert home.run("skills", "run", "ours").data["output"] == "Hi."
    assert home.run("skills", "restore", "theirs").status == 0
    assert theirs.exists()
    ageing = "from agent.curator import apply_automatic_transitions as age\nresult = age()"
    assert hermes(home, ageing)["archived"] == 0
    assert sorted(hermes(home, LISTED)) == ["ours", "theirs"]


def test_every_skill_that_hermes_accepts_we_read(home, hermes):
    texts = [
        "\ufeff---\nname: bom\ndescription: Marked.\n---\nText",
        "---\r\nname: crlf\r\ndescription: Windows.\r\n---\r\nText",
        "---\nname: colon\ndescription: Use when: it breaks\n---\nText",
        "---\nname: tabs\ndescription: Tabbed.\n\tversion: 1\n---\nText",
        "---\nname: folded\ndescription: >-\n  Two\n  lines.\n---  \n\nText",
        "---\nname: Mixed Case 名\ndescription: 'It''s quoted.'\n---\nText",
        "---\nname: twice\ndescription: First.\n---\n---\nname: again\n---\nText",
        "---\nname: bare\n---\n# Title\n\nThe first line.",
        "---\ndescription: Nameless.\nmetadata: text\n---\nText",
        "---\nname: empty\ndescription: No body.\n---\n",
        "---\n- a list\n---\nListed.",
        "# No front matter\nJust prose.",
        "",
    ]
    for number, text in enumerate(texts):
        home.put(f"skills/a/.hidden/s{number}/SKILL.md", "").write_bytes(text.encode())
    home.put("config.yaml", "skills: {external_dirs: shared}")
    home.put("shared/outside/SKILL.md", skill_text("outside", "Text."))
    theirs = hermes(home, LISTED)
    assert len(theirs) == len(texts) + 1
    assert {
        s["name"]: s["description"] for s in home.run("skills", "list").data["skills"]
    } == theirs
    assert all(home.run("skills", "load", name).status == 0 for name in theirs)


def test_counts_survive_hermes_counting_beside_us(home, hermes):
    aged(home, "go", 1)
    ours = [
        subprocess.Popen(home.command("skills", "run", "go"), stdout=subprocess.DEVNULL)
        for _ in range(6)
    ]
    code = "import time\nfrom tools.skill_usage import bump_use\n"
    hermes(home, code + "result = [bump_use('go') or time.sleep(0.01) for _ in range(150)]")
    assert [process.wait() for process in ours] == [0] * 6
    assert home.show("go")["use_count"] == 156
