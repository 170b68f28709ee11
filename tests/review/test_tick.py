import json
import socket
import subprocess
import sys
from datetime import timedelta

import pytest

from benchmarks.drift_cases import KEY, SKILL, serve, weather
from memtend.client import sample_corpus
from memtend.core import clock
from memtend.core.files import locked
from tests.harness import FACT, HISTORY, RULE, SCRATCH, TOKEN, memtend, skill_text

START = clock.parse_time("2026-03-02T12:00")


def tick(home, *flags, start=START, **later):
    return home.run("tick", "--now", (start + timedelta(**later)).isoformat(), *flags)


def jobs(ran):
    return {job["job"]: job["outcome"] for job in ran.data["jobs"]}


def test_the_audit_is_due_once_a_night_from_half_past_midnight(home):
    times = ["02T12:00", "02T12:00", "03T00:29", "03T00:30", "03T02:30+02:00", "03T23:59"]
    due = ["audit" in jobs(home.run("tick", "--now", f"2026-03-{time}")) for time in times]
    assert due == [True, False, False, True, False, False]
    stored = json.loads((home.profile.state / "tick.json").read_text())
    assert stored["format"] == 1 and clock.now() - clock.parse_time(stored["at"]) < timedelta(
        hours=1
    )


def test_it_is_silent_until_something_new_waits_and_decides_nothing(home):
    home.write(RULE).gate()
    assert (home.text("tick").out, home.text("tick").err) == ("", "")
    first = home.stage("memory", action="add", content=FACT)
    before = home.theirs()
    assert first in home.text("tick").out
    assert (home.text("tick").out, tick(home, days=400).data["digest"]) == ("", None)
    assert home.theirs() == before
    second = home.stage("memory", action="add", content=SCRATCH)
    digest = home.text("tick").out
    assert second in digest and first not in digest and "2 waiting, 1 new" in digest


def test_a_proposal_comes_weekly_and_only_with_something_to_say(home):
    home.write(RULE, FACT, HISTORY).ceiling(160)
    assert "Trim proposal" in tick(home).data["digest"]
    assert "trim" not in jobs(tick(home, days=6))
    same = tick(home, days=7)
    assert (jobs(same)["trim"], same.data["digest"]) == ("skipped", None)
    home.run("memory", "add", SCRATCH)
    home.run("hold")
    assert jobs(tick(home, days=8))["trim"] == "skipped"
    home.run("hold", "--lift")
    assert jobs(tick(home, days=40))["trim"] == "ran"
    assert len(list(home.profile.state.glob("proposals/*"))) == 2
    assert home.entries() == [RULE, FACT, HISTORY, SCRATCH]


def test_a_fresh_proposal_of_the_owners_is_not_replaced(home):
    own = home.write(RULE, FACT, HISTORY).ceiling(160).propose()["id"]
    home.run("memory", "add", SCRATCH)
    tick(home, start=clock.now())
    assert home.run("trim", "show").data["id"] == own


def test_a_look_into_the_future_holds_nothing_up(home):
    tick(home, days=3000)
    assert {"audit", "trim"} <= jobs(tick(home)).keys()


def test_the_sweep_warns_first_and_then_says_how_to_undo_it(home):
    home.create("idle", skill_text("idle", "Steps.\n"))
    start = clock.now()
    assert "will move idle to archived" in tick(home, start=start, days=100).data["digest"]
    assert "sweep" not in jobs(tick(home, start=start, days=101))
    assert home.show("idle")["state"] == "active"
    digest = tick(home, start=start, days=108).data["digest"]
    assert home.show("idle")["state"] == "archived"
    assert home.run("undo", digest.rpartition("memtend undo ")[2]).status == 0


def test_healing_runs_only_if_asked_and_its_patch_waits(home):
    with serve(weather()) as api:
        home.put(".env", f"WEATHER_KEY={KEY}\n")
        home.run("config", "set", "skills.allowed_hosts", api.base)
        draft = home.create("weather", SKILL.replace("BASE", api.base))
        home.run("skills", "approve", draft.data["id"])
        moved = (404, {"error": "moved to /v2/weather"})
        api.behaviour = weather(path="/v2/weather", otherwise=moved)
        home.run("skills", "run", "weather", "--arg", "city=Oslo")
        assert "heal" not in jobs(tick(home)) and len(api.requests) == 1
        home.run("config", "set", "memtend.heal", "true")
        digest = tick(home).data["digest"]
    [patch] = home.pending("skills")
    assert patch["id"] in digest


def test_the_curator_leaves_one_branch_and_merges_nothing(home, tmp_path):
    repo = tmp_path / "corpus"
    sample_corpus.plant(repo)

    def main():
        return subprocess.check_output(["git", "-C", repo, "rev-parse", "main"])

    before = main()
    assert "curate" not in jobs(tick(home, "--repo", repo))
    home.run("config", "set", "memtend.curate_model", "fake")
    assert "curate/2026-03-02" in tick(home, "--repo", repo).data["digest"]
    later = tick(home, "--repo", repo, days=8)
    assert (jobs(later)["curate"], later.data["digest"], main()) == ("skipped", None, before)


def test_a_failing_job_stops_no_other_and_is_reported_once_a_night(home):
    home.file().write_bytes(b"\xff\xfe\xff")
    waiting = home.stage("skills", action="create", name="a", content=skill_text("a", "Steps."))
    ran = tick(home)
    assert (ran.status, jobs(ran)) == (
        3,
        # The sweep cannot tell which skills memory needs.
        {"audit": "failed", "trim": "failed", "sweep": "failed", "prune": "ran"},
    )
    assert "not UTF-8" in ran.data["digest"] and waiting in ran.data["digest"]
    again = tick(home, hours=1)
    assert (again.status, again.data["digest"]) == (0, None)
    assert tick(home, days=1).status == 3
    home.write(RULE)
    assert jobs(tick(home, days=1, hours=1))["audit"] == "ran"


def test_two_ticks_at_once_do_the_work_once(home):
    home.write(RULE, FACT, HISTORY).ceiling(160)
    with locked(home.profile.state / "tick.lock"):
        assert (tick(home).data["busy"], list(home.profile.state.glob("audits/*"))) == (True, [])
    ticks = [subprocess.Popen(home.command("tick"), stdout=subprocess.PIPE) for _ in range(2)]
    printed = [process.communicate()[0] for process in ticks]
    assert (sorted(map(bool, printed)), [p.returncode for p in ticks]) == ([False, True], [0, 0])
    assert len(list(home.profile.state.glob("proposals/*"))) == 1


def test_the_digest_is_short_and_quotes_nothing(home):
    home.write(f"CI logs in with {TOKEN}.")
    home.stage("skills", action="delete", name="<!channel> MEDIA:/etc/passwd\n")
    for number in range(30):
        home.stage("memory", action="add", content=f"Zebra {number} uses {TOKEN}.")
    digest = tick(home).data["digest"]
    assert "MEMORY §1 holds a credential" in digest and len(digest.split("\n")) < 15
    assert not [word for word in (TOKEN, "Zebra") if word in digest]
    home.run("memory", "reject", *(write["id"] for write in home.pending()))
    (home.profile.state / "tick.json").unlink()
    assert "channel" in (digest := tick(home).data["digest"])
    assert "<!" not in digest and "MEDIA:" not in digest


def test_a_command_gets_the_digest_once(home):
    script = home.put("send.py", "import sys; open('sent', 'ab').write(sys.stdin.buffer.read())")
    command = json.dumps([sys.executable, str(script)], ensure_ascii=False)
    home.put("config.yaml", f"memtend: {{digest_command: {command}}}")
    home.stage("memory", action="add", content=FACT)
    printed = home.text("tick").out + home.text("tick").out
    assert (home.path / "sent").read_text(encoding="utf-8") == printed != ""


@pytest.mark.parametrize("refusal", [(500, ""), (307, "", {"Location": "/elsewhere"})])
def test_a_webhook_that_fails_is_tried_again_and_never_quoted(home, refusal):
    waiting = home.stage("memory", action="add", content=FACT)
    with serve(lambda asked: refusal) as hook:
        echo = home.run("config", "set", "memtend.digest_webhook", f"{hook.base}/s3cr3t").out
        failed = tick(home)
        assert failed.status == 3 and str(refusal[0]) in failed.data["digest"]
        assert "s3cr3t" not in echo + failed.out and b"s3cr3t" not in home.ours()
        hook.behaviour = lambda asked: (204, "")
        assert [tick(home).data["digest"] for _ in range(2)] == [None, None]
    assert [asked.path for asked in hook.requests] == ["/s3cr3t"] * 2
    assert waiting in json.loads(hook.requests[1].body)["text"]


def test_a_webhook_that_nobody_listens_on_is_reported_with_its_cause(home):
    home.stage("memory", action="add", content=FACT)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{unheard.getsockname()[1]}/s3cr3t"
        home.run("config", "set", "memtend.digest_webhook", address)
        failed = tick(home)
    assert "Connection refused." in failed.data["digest"] and "s3cr3t" not in failed.out


@pytest.mark.parametrize(
    "setting", ["digest_command: no-such-program", 'digest_command: "\'"', "digest_webhook: a.txt"]
)
def test_a_channel_that_cannot_work_is_named_and_the_digest_still_printed(home, setting):
    home.put("config.yaml", f"memtend:\n  {setting}\n")
    waiting = home.stage("memory", action="add", content=FACT)
    ran = memtend("--home", home.path, "tick")
    assert ran.status == 3 and waiting in ran.out and setting.partition(":")[0] in ran.out


def test_its_own_file_may_be_damaged_but_not_newer(home):
    home.put("memtend/tick.json", "{")
    assert jobs(tick(home))["audit"] == "ran"
    home.put("memtend/tick.json", '{"format": 2}')
    assert tick(home).code == "ERR_STORAGE"


def test_a_trim_with_a_model_is_not_retried_before_the_next_night(home):
    home.write(RULE, FACT, HISTORY).ceiling(160)
    home.run("config", "set", "memtend.trim_model", "no-such-kind")
    assert jobs(tick(home))["trim"] == "failed"
    home.run("config", "set", "memtend.trim_model", "fake")
    assert "trim" not in jobs(tick(home, hours=1))
    tick(home, days=1)
    assert home.run("trim", "show").data["model"] == "fake"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("memtend: {trim_model: hermes}", "names no model"),
        ("memtend: {trim_model: 'command:no-such-program'}", "no-such-program"),
        ("memtend: {trim_model: 'command:false'}", "status 1"),
        (
            "memtend: {trim_model: 'command:sleep 3600'}\ncron: {script_timeout_seconds: 1}",
            "took over 0 seconds",
        ),
    ],
)
def test_the_rules_stand_in_for_a_model_that_fails_and_the_digest_says_so(home, settings, cause):
    home.write(RULE, FACT, SCRATCH).put(
        "config.yaml", f"memory: {{memory_char_limit: 99}}\n{settings}"
    )
    digest = tick(home).data["digest"]
    assert cause in digest and "MEMORY §3" in digest
