import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.drift_cases import SKILL
from tests.harness import runnable_text, skill_text
from tests.skills.test_merge import ONE, TWO
from tests.skills.test_sweep import aged, changes, sweep
from tests.skills.test_tidy import BIG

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


@pytest.fixture
def newer(home, peer, is_newer):
    if not is_newer:
        pytest.skip("this Hermes has no batches, skill locks or curator ledger")
    return peer(home)


def test_its_ledger_explains_what_hermes_approved_except_what_runs(home, newer):
    notes = home.skill("notes", "Hi.")
    home.runnable("go", "Hi.")
    home.gate()
    steps = [
        {"action": "patch", "name": name, "old_string": "Hi", "new_string": "Ho"}
        for name in ("notes", "go")
    ]
    newer("approve", "skills", newer("write", "skills", {"operations": steps})["pending_id"])
    assert [drift["id"] for drift in home.run("status").data["drift"]] == ["go"]
    assert home.run("skills", "run", "go").data["output"] == "Hi."
    assert notes.read_text().endswith("Ho.")
    home.run("undo")
    assert notes.read_text().endswith("Hi.")


def test_its_ledger_explains_an_archiving_and_undo_brings_the_skill_back(home, hermes, newer):
    skill = aged(home, "go", 1, runnable_text("go", "Hi."))
    hermes(home.gate(), "from tools.skill_usage import *\nresult = archive_skill('go')")
    assert (skill.exists(), home.run("status").data["drift"]) == (False, [])
    home.run("undo")
    assert (skill.exists(), list(home.profile.archive.glob("*/SKILL.md"))) == (True, [])
    assert home.run("skills", "run", "go").data["output"] == "Hi."


def test_no_patch_is_lost_when_both_write_one_skill(home, newer):
    skill = home.skill("a", "END\n")

    def theirs(mark):
        step = {"action": "patch", "name": "a", "old_string": "END", "new_string": f"{mark}\nEND"}
        return newer("write", "skills", {"operations": [step]})["success"]

    def ours(mark):
        return home.run("skills", "patch", "a", "--find", "END", "--replace", f"{mark}\nEND").status

    assert theirs("first")
    with ThreadPoolExecutor(1) as thread:
        done = thread.map(theirs, [f"theirs{n}" for n in range(40)])
        assert [ours(f"ours{n}") for n in range(20)] == [0] * 20
        assert all(done)
    assert len(set(skill.read_text().split("\n")[5:-2])) == 61
    assert home.usage()["a"]["patch_generation"] == 61


def test_hermes_uses_a_merged_and_a_slimmed_skill_and_the_job_keeps_its_instructions(home, hermes):
    home.skill("photo-backup", ONE)
    home.skill("save-pictures", TWO)
    home.skill("big", BIG)
    create = """
        from cron.jobs import create_job
        result = create_job(prompt="Go.", schedule="every 1d", skills=["save-pictures"])["id"]
    """
    hermes(home, create)
    home.run("skills", "merge", "save-pictures", "--into", "photo-backup", "--model", "none")
    home.run("skills", "tidy", "--model", "none")
    waiting = [item["id"] for item in home.run("review").data["items"]]
    assert len(home.run("approve", *waiting).data["decided"]) == 2
    assert sorted(hermes(home, LISTED)) == ["big", "photo-backup"]
    read = """
        import re
        from cron.jobs import load_jobs
        from cron.scheduler import _build_job_prompt
        from tools.skills_tool import skill_view
        def view(*names):
            return json.loads(skill_view(*names))["content"]
        big = view("big")
        parts = [view("big", name) for name in re.findall("Read `(.+?)`", big)]
        result = view("photo-backup"), big, parts, _build_job_prompt(load_jobs()[0])
    """
    merged, big, parts, prompt = hermes(home, read)
    for text in (merged, prompt):
        assert "verify --deep" in text
        assert "backup /srv/photos" in text
    assert big.count("\n") < 500
    assert set(BIG.split("\n")) <= set("\n".join([big, *parts]).split("\n"))
