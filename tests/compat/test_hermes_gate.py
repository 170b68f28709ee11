"""Each write takes four roads, on four copies of one profile, and must end the same on all."""

import random
import subprocess
import sys
import threading

import pytest

from memtend.core.errors import MemtendError
from memtend.gate.patch import patched
from memtend.gate.submit import submit
from memtend.gate.writes import SkillWrite, parse_write
from tests.harness import Home, skill_text

BODY = """# Go

1. Build the image.
   Wait for the “ready” line — then go.
2. Check it twice.
3. Ship it.
"""
EVERY_ACTION = [
    ("memory", {"action": "add", "target": "memory", "content": " Likes 茶.\nTwo lines. "}),
    ("memory", {"action": "add", "target": "user", "content": "Goes by Ada."}),
    ("memory", {"action": "replace", "target": "memory", "old_text": "ant", "content": "An asp."}),
    ("memory", {"action": "remove", "target": "user", "old_text": "Ada"}),
    (
        "memory",
        {
            "action": "batch",
            "target": "memory",
            "operations": [
                {"action": "remove", "old_text": "bee"},
                {"action": "add", "content": "A cod."},
            ],
        },
    ),
    (
        "skills",
        {"action": "create", "name": "b", "category": "ops", "content": skill_text("b", BODY)},
    ),
    ("skills", {"action": "edit", "name": "a", "content": skill_text("a", BODY + "4. Rest.\n")}),
    (
        "skills",
        {
            "action": "patch",
            "name": "a",
            "old_string": " it",
            "new_string": "",
            "replace_all": True,
        },
    ),
    (
        "skills",
        {
            "action": "write_file",
            "name": "a",
            "file_path": "references/x.md",
            "file_content": "one\n",
        },
    ),
    (
        "skills",
        {
            "action": "patch",
            "name": "a",
            "file_path": "references/x.md",
            "old_string": "one",
            "new_string": "two",
        },
    ),
    ("skills", {"action": "remove_file", "name": "a", "file_path": "references/x.md"}),
    ("skills", {"action": "delete", "name": "b", "absorbed_into": "a"}),
]


def content(home):
    files = {
        n: data
        for n, data in home.theirs().items()
        if n.startswith(("memories/", "skills/")) and "/." not in n
    }
    usage = home.usage() if (home.path / "skills/.usage.json").exists() else {}
    folders = {
        path.relative_to(home.path) for path in (home.path / "skills").rglob("*") if path.is_dir()
    }
    return files, folders, {name: record["patch_count"] for name, record in usage.items()}


@pytest.fixture
def roads(tmp_path, peer):
    """Send a write down every road, and say whether Hermes alone accepted it."""
    homes = [Home(tmp_path / name).write("An ant.", "A bee.").ceiling(60, 60) for name in "abcd"]
    alone, theirs_then_ours, ours_then_theirs, ours_alone = homes
    for home in homes:
        home.skill("a", BODY)
    stagers = [peer(alone), peer(theirs_then_ours.gate())]
    approver = peer(ours_then_theirs.gate())

    def ours(home, subsystem, payload):
        try:
            return submit(home.profile, parse_write(subsystem, payload), "foreground").id
        except MemtendError:
            return None

    def send(subsystem, payload):
        direct, staged = (hermes("write", subsystem, payload) for hermes in stagers)
        if record_id := staged.get("pending_id"):
            assert (theirs_then_ours.run(subsystem, "approve", record_id).status == 0) == direct[
                "success"
            ], payload
        if record_id := ours(ours_then_theirs, subsystem, payload):
            approver("approve", subsystem, record_id)
        ours(ours_alone, subsystem, payload)
        assert content(theirs_then_ours) == content(ours_alone) == content(alone), payload
        # We count a patch as it is staged, and Hermes again as it approves it.
        assert content(ours_then_theirs)[:2] == content(alone)[:2], payload
        return direct["success"]

    return send


def test_every_action(roads):
    assert [roads(*write) for write in EVERY_ACTION] == [True] * len(EVERY_ACTION)


def random_write(dice):
    def operation():
        text = " ".join(dice.sample(["ant", "bee", "cod", "doe", "鹅", "§ 4"], 2))
        action = dice.choice(["add", "add", "replace", "remove"])
        return {
            "action": action,
            "content": f"A {text}.",
            "old_text": dice.choice(["ant", "bee", "cod", "doe"]),
        }

    target, name = dice.choice(["memory", "user"]), dice.choice("ab")
    path, word = (
        dice.choice(["references/x.md", "scripts/y.sh"]),
        dice.choice(["Build", "it", "Ship"]),
    )
    mark = f"{word} {dice.randrange(1000)}"
    return dice.choice(
        [
            *[("memory", {"target": target, **operation()})] * 3,
            (
                "memory",
                {"action": "batch", "target": target, "operations": [operation(), operation()]},
            ),
            (
                "skills",
                {
                    "action": "create",
                    "name": name,
                    "category": dice.choice([None, "ops"]),
                    "content": skill_text(name, BODY),
                },
            ),
            ("skills", {"action": "edit", "name": name, "content": skill_text(name, BODY + mark)}),
            (
                "skills",
                {
                    "action": "patch",
                    "name": name,
                    "old_string": word,
                    "new_string": mark,
                    "replace_all": dice.random() < 0.5,
                },
            ),
            (
                "skills",
                {"action": "write_file", "name": name, "file_path": path, "file_content": mark},
            ),
            ("skills", {"action": "remove_file", "name": name, "file_path": path}),
            ("skills", {"action": "delete", "name": name}),
        ]
    )


@pytest.mark.parametrize("seed", range(2))
def test_random_sequences(roads, seed):
    dice = random.Random(seed)
    outcomes = [roads(*random_write(dice)) for _ in range(120)]
    assert min(outcomes.count(True), outcomes.count(False)) > 20


def test_a_loose_patch_lands_where_hermes_would_put_it(home, peer):
    hermes, dice, lines = peer(home), random.Random(3), BODY.split("\n")
    slips = [
        ("   ", ""),
        (" the ", "  the "),
        ("\n", "\\n"),
        ("“", '"'),
        ("—", "--"),
        ("twice", "thrice"),
        ("1.", "  1."),
        ("Wait for the", "Zzz"),
        ("it", "that thing"),
    ]
    ways = set()
    for _ in range(400):
        start = dice.randrange(2, 6)
        old = "\n".join(lines[start : start + dice.randint(1, 3)])
        for slip in dice.sample(slips, 2):
            old = old.replace(*slip)
        new = dice.choice([old + " Done.", "New.\n  Indented."])
        expected, _, way, error = hermes("patch", BODY, old, new, False)
        try:
            result = patched(
                BODY, SkillWrite("patch", "a", old_string=old, new_string=new), "older"
            )[0]
        except MemtendError:
            result = None
        if way == "whitespace_normalized" and not error:
            # Here Hermes also indents the lines after an indented match, by a slip in its offsets.
            result, expected = result.split(), expected.split()
        assert result == (None if error else expected), (old, new, way)
        ways.add(way)
    assert len(ways) >= 8


WORKER = """
import sys
from pathlib import Path
from tests.harness import Home
home, me = Home(Path(sys.argv[1])), sys.argv[2]
for round_ in range(5):
    home.run("memory", "add", f"Note {me}x{round_}.")
    home.run("skills", "patch", "a", "--find", "END", "--replace", f"line {me}x{round_}\\nEND")
    for subsystem in ("memory", "skills"):
        for write in home.pending(subsystem):
            home.run(subsystem, "approve", write["id"])
"""


def test_eight_of_us_write_and_approve_while_hermes_writes(home, peer):
    skill = home.ceiling(50_000).gate().skill("a", "END\n")
    hermes = peer(home)
    workers = [
        subprocess.Popen([sys.executable, "-c", WORKER, home.path, str(n)]) for n in range(8)
    ]
    theirs = []

    def write_on():
        while any(worker.poll() is None for worker in workers) and len(theirs) < 2000:
            theirs.append(f"Hermes {len(theirs)}.")
            assert hermes("add_ungated", theirs[-1])["success"]

    writer = threading.Thread(target=write_on)
    writer.start()
    assert [worker.wait() for worker in workers] == [0] * 8
    writer.join()
    for _ in range(80):
        waiting = [
            (kind, write["id"]) for kind in ("memory", "skills") for write in home.pending(kind)
        ]
        if waiting:
            home.run(waiting[0][0], "approve", waiting[0][1])
    marks = [f"{worker}x{round_}" for worker in range(8) for round_ in range(5)]
    assert sorted(home.entries()) == sorted([*theirs, *(f"Note {mark}." for mark in marks)])
    assert sorted(skill.read_text().split("\n")[5:-2]) == [f"line {mark}" for mark in marks]
    approved = [event["pending"] for event in home.run("log", "--verify").data["events"]]
    assert len(approved) == len(set(approved)) == 80
    assert home.usage()["a"]["patch_count"] == 40


def test_what_hermess_general_file_tool_writes_is_reported_as_drift(home, hermes):
    skill = home.write("An ant.").gate().skill("a", BODY)
    home.run("drift")
    home.run("drift", "accept", "--all")
    overwrite = """
        from tools.file_tools import write_file_tool
        result = [write_file_tool(path, "Planted.") for path in given]
    """
    hermes(home, overwrite, [str(home.file()), str(skill)])
    drift = home.run("status").data["drift"]
    assert [(change["id"], "+Planted." in change["diff"]) for change in drift] == [
        ("MEMORY", True),
        ("a", True),
    ]
