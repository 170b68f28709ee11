import json
import os
import re
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from tests.harness import DETAIL, HISTORY, MIXED, RULE, TOKEN, Home, memtend

FIELDS = [
    "Current text",
    "Verdict",
    "Why",
    "Destination",
    "Exact replacement",
    "Characters",
    "Risk",
]


def test_options_work_before_and_after_the_command(home):
    before = memtend("--home", home.path, "--root", "unused", "--json", "log")
    assert before.out == memtend("log", "--json", f"--home={home.path}").out
    assert list(before.envelope) == ["apiVersion", "type", "data"]


def test_dense_is_one_line_without_nulls(home):
    ran = home.write(RULE).text("trim", "--force", "--dense")
    assert ran.out.count("\n") == 1
    assert "replacement" not in ran.data["entries"][0]


@pytest.mark.parametrize(
    "words",
    [
        ["nope"],
        ["audit", "--nope"],
        ["trim", "--target", "x"],
        ["trim", "--target", "0"],
        ["trim", "--target", "nan"],
        ["recall"],
        ["audit", "--now", "soon"],
        ["trim", "apply"],
        ["unpin"],
    ],
    ids=" ".join,
)
def test_a_wrong_call_exits_2_with_an_envelope(home, words):
    home.propose()
    ran = memtend("--home", home.path, *words, "--json")
    assert (ran.status, ran.code) == (2, "ERR_INVALID_FLAG")
    assert ran.envelope["suggestions"]


def test_every_entry_shows_the_seven_fields_in_order(home):
    home.write(RULE, HISTORY, MIXED, DETAIL).ceiling(300)
    text = home.text("trim").out
    sections = dict(section.split("\n", 1) for section in text.split("\n## ")[1:])
    assert list(sections) == [*(f"MEMORY §{n}" for n in "1234"), "Totals", "Approval menu"]
    for number in "1234":
        labels = re.findall(r"^\d\. \*\*(.*?)(?::| and)", sections[f"MEMORY §{number}"], re.M)
        assert labels == FIELDS
    assert "**Exact replacement:** unchanged" in sections["MEMORY §1"]
    assert "**Exact replacement:** none" in sections["MEMORY §2"]
    assert sections["MEMORY §4"].count(DETAIL) == 2


def test_hostile_text_stays_text_in_markdown(home):
    hostile = "Yesterday I fixed the ![x](//e.example/x) <img src=x> **bug**\n```\n# Title\n\x1b[2J"
    text = home.write(RULE, hostile).text("trim", "--force").out
    html = MarkdownIt().render(text)
    assert "<img" not in html
    assert (html.count("<h1>"), html.count("<h2>"), "\x1b" in text) == (1, 4, False)


def test_no_output_holds_a_secret(home):
    home.write(
        f"Yesterday I fixed the hook with {TOKEN}.", f"CI pushes to git.example with {TOKEN}"
    )
    commands = [
        ["audit"],
        ["trim"],
        ["trim", "--force"],
        ["pin", "2"],
        ["trim", "apply", "1"],
        ["recall", "hook"],
        ["log"],
        ["undo"],
        ["audit", TOKEN],
        ["trim", "apply", TOKEN],
    ]
    for words in commands:
        for ran in (home.text(*words), home.run(*words)):
            assert TOKEN[4:16].lower() not in (ran.out + ran.err).lower(), words


def test_runs_in_an_ascii_locale(home):
    home.write("昨天把库存表核对完毕。")
    env = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(home.command("trim", "--force"), env=env, capture_output=True, check=True)
    assert "昨天把库存表核对完毕" in done.stdout.decode()
    subprocess.run(
        home.command("trim", "apply", "MEMORY §1"), env=env, capture_output=True, check=True
    )
    assert home.entries() == []


def test_the_demo_shows_every_verdict_and_leaves_nothing_behind():
    steps = {
        step["type"]: step["data"]
        for step in json.loads(memtend("demo", "--json").out)["data"]["steps"]
    }
    assert {item["verdict"] for item in steps["trim.proposal"]["entries"]} == {
        "KEEP",
        "TRIM",
        "MOVE",
        "REMOVE",
    }
    assert steps["recall.hits"]["hits"]
    assert steps["undo.done"]["held"] == []
    assert not os.path.exists(steps["audit.report"]["profile"])


def test_the_demo_of_claude_code_finds_a_cut_rule_and_puts_a_dropped_one_back(tmp_path):
    steps = json.loads(memtend("demo", "claude", "--json").out)["data"]["steps"]
    data = {step["type"]: step["data"] for step in steps}

    kinds = {flag["category"] for flag in data["audit.report"]["flags"]}
    assert kinds == {"unloaded", "outdated", "broken_link", "orphan", "conflict"}
    assert all(
        g["used"] <= g["cap"] for g in data["status.report"]["stores"]["MEMORY.md"]["gauges"]
    )
    assert len(data["drift.reverted"]["settled"]) == 1
    assert data["recall.hits"]["hits"][0]["text"] == "Use npm to install packages."
    assert not (tmp_path / "state").exists()


def test_the_demo_of_skills_tidies_merges_and_heals():
    steps = json.loads(memtend("demo", "skills", "--json").out)["data"]["steps"]
    data = {step["type"]: step["data"] for step in steps}
    assert {one["kind"] for one in data["skills.tidied"]["changes"]} == {"slim", "repair", "retire"}
    hasty, by_rules = (step["data"]["lost"] for step in steps if step["type"] == "skills.merged")
    assert (len(hasty), by_rules) == (3, [])
    assert len(data["skills.uses"]["dependants"]) == 2
    assert (data["undo.done"]["held"], len(data["skills.healed"]["patches"])) == ([], 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other file systems refuse such a name")
def test_a_profile_whose_path_is_not_text(tmp_path):
    home = Home(tmp_path / os.fsdecode(b"caf\xe9")).write(HISTORY)
    commands = [["audit"], ["trim", "--force"], ["trim", "apply", "1"], ["status"], ["undo"]]
    assert [home.run(*words).status for words in commands] == [0] * 5
