"""Each write takes four roads, on four copies of one profile, and must end the same on all."""

import random
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from operator import sub

import pytest

from memtend.core.errors import MemtendError
from memtend.gate.skill_replay import patched
from memtend.gate.submit import submit
from memtend.gate.writes import SkillWrite, parse_write
from memtend.hosts.hermes.patch_matching import match_patch
from tests.harness import Home, skill_text

BODY = """# Go

1. Build the image.
   Wait for the “ready” line — then go.
2. Check it twice.
3. Ship it.
"""
X = "references/x.md"


def memory(action, old_text=None, content=None, **fields):
    given = {"action": action, "old_text": old_text, "content": content}
    return {name: value for name, value in given.items() if value} | fields


def batch(*operations, **fields):
    return {"action": "batch", "operations": list(operations), **fields}


def skill(action, name, **fields):
    return {"action": action, "name": name, **fields}


def patch(name, old, new, **fields):
    return skill("patch", name, old_string=old, new_string=new, **fields)


# A write, then how an older Hermes and a newer one spell it, if not just so.
MEMORY_WRITES = [
    (memory("add", content=" Likes 茶.\nTwo lines. "), None, None),
    (memory("add", content="Ada’s — yes.", target="user"), None, None),
    (memory("replace", "ant", "An asp."), None, memory("patch", "An ant.", "An asp.")),
    (memory("patch", "An ", "One "), memory("replace", "asp", "One asp."), None),
    (
        memory("remove", "Ada's  - yes", target="user"),
        memory("remove", "Ada", target="user"),
        None,
    ),
    (batch(memory("remove", "bee"), memory("add", content="A cod.")), None, None),
    (batch(memory("add", new_text="A doe.")), memory("add", content="A doe."), None),
    (
        batch(memory("patch", "cod", "eel"), memory("patch", "A eel", new_text="An eel")),
        memory("replace", "cod", "An eel."),
        None,
    ),
]
LONGER, RETITLED = skill_text("a", BODY + "4. Rest.\n"), skill_text("bravo", BODY)
# A write, then how an older Hermes spells it, if not just so.
SKILL_WRITES = [
    (skill("create", "b", category="ops", content=skill_text("b", BODY)), None),
    (skill("edit", "a", content=LONGER), None),
    (patch("a", " it", "", replace_all=True), None),
    (skill("write_file", "a", file_path=X, file_content="one\n"), None),
    (patch("a", "one", "two", file_path=X), None),
    (skill("remove_file", "a", file_path=X), None),
    (skill("patch", "b", content=RETITLED), skill("edit", "b", content=RETITLED)),
    (patch("ops/b", "Build", "Make"), patch("b", "Build", "Make")),
    (patch("bravo", "Make", "Bake"), patch("b", "Make", "Bake")),
    (batch(skill("patch", "a", content=LONGER)), skill("edit", "a", content=LONGER)),
    (batch(skill("delete", "b", absorbed_into="a")), skill("delete", "b", absorbed_into="a")),
]


def content(home):
    files = {
        n: data
        for n, data in home.theirs().items()
        if n.startswith(("memories/", "skills/")) and "/." not in n
    }
    folders = (path for path in (home.path / "skills").rglob("[!.]*") if path.is_dir())
    return files, {path.relative_to(home.path) for path in folders}


def counted(home, counter):
    usage = home.usage() if (home.path / "skills/.usage.json").exists() else {}
    return sum(record.get(counter, 0) for record in usage.values())


@pytest.fixture
def roads(tmp_path, peer, is_newer):
    """Send a write down every road, and say whether Hermes alone accepted it."""
    homes = [Home(tmp_path / name).write("An ant.", "A bee.").ceiling(60, 60) for name in "abcd"]
    alone, theirs_then_ours, ours_then_theirs, ours_alone = homes
    for home in homes:
        home.write("Kept.", store="USER").skill("a", BODY)
    stagers = [peer(alone), peer(theirs_then_ours.gate())]
    approver = peer(ours_then_theirs.gate())
    counters = ["patch_count", "patch_generation"] if is_newer else ["patch_count"]

    def ours(home, subsystem, payload):
        try:
            return submit(
                home.profile, parse_write(subsystem, payload, home.profile), "foreground"
            ).id
        except MemtendError:
            return None

    def counts():
        # We count a patch as it is staged, and Hermes again as it approves it: that road is out.
        return [[counted(h, c) for c in counters] for h in (alone, theirs_then_ours, ours_alone)]

    def send(subsystem, payload, as_theirs=None):
        before = counts()
        direct, staged = (hermes("write", subsystem, as_theirs or payload) for hermes in stagers)
        if record_id := staged.get("pending_id"):
            approved = theirs_then_ours.run(subsystem, "approve", record_id)
            assert (approved.status == 0) == direct["success"], payload
        if record_id := ours(ours_then_theirs, subsystem, payload):
            approver("approve", subsystem, record_id)
        ours(ours_alone, subsystem, payload)
        if "failed_index" in direct:  # Hermes's rollback leaves the category that it made
            with suppress(OSError):
                (alone.path / "skills/ops").rmdir()
        assert [content(home) for home in homes[1:]] == [content(alone)] * 3, payload
        if direct["success"] and "delete" not in str(payload):
            pairs = zip(counts(), before, strict=True)
            assert len({tuple(map(sub, now, then)) for now, then in pairs}) == 1, payload
        return direct["success"]

    return send


def test_every_action(roads, is_newer):
    for write, older, newer in MEMORY_WRITES:
        assert roads("memory", write, newer if is_newer else older), write
    for write, older in SKILL_WRITES:
        assert roads("skills", write, None if is_newer else older), write
    several = batch(
        skill("create", "c", content=skill_text("c", BODY)),
        skill("write_file", "c", file_path=X, file_content="one"),
        patch("c", "one", "two", file_path=X),
        skill("patch", "a", content=skill_text("a", BODY)),
    )
    assert not is_newer or roads("skills", several)


def random_write(dice, is_newer):
    """In the dialect of the Hermes at hand."""

    def operation():
        text = " ".join(dice.sample(["ant", "bee", "cod", "doe", "鹅", "§ 4"], 2))
        action = dice.choice(["add", "add", "patch" if is_newer else "replace", "remove"])
        field = dice.choice(["content", "new_text"]) if is_newer else "content"
        new = text if action == "patch" else f"A {text}."
        return memory(action, dice.choice(["ant", "bee", "cod", "doe"]), **{field: new})

    def skill_step():
        name, path = dice.choice("ab"), dice.choice([X, "scripts/y.sh"])
        word = dice.choice(["Build", "it", "Ship"])
        mark = f"{word} {dice.randrange(10**6)}"
        category = dice.choice([None, "ops"])
        return dice.choice(
            [
                skill("create", name, category=category, content=skill_text(name, BODY)),
                skill("patch" if is_newer else "edit", name, content=skill_text(name, BODY + mark)),
                patch(name, word, mark, replace_all=dice.random() < 0.5),
                skill("write_file", name, file_path=path, file_content=mark),
                skill("remove_file", name, file_path=path),
                skill("delete", name),
            ]
        )

    target, chance = dice.choice(["memory", "user"]), dice.random()
    if chance < 0.3:
        return "memory", operation() | {"target": target}
    if chance < 0.4:
        return "memory", batch(operation(), operation(), target=target)
    if is_newer and chance < 0.85:
        return "skills", batch(*(skill_step() for _ in range(dice.choice([1, 2, 2, 3]))))
    return "skills", skill_step()


def test_random_sequences(roads, is_newer):
    dice = random.Random(0)
    outcomes = [roads(*random_write(dice, is_newer)) for _ in range(120)]
    assert min(outcomes.count(True), outcomes.count(False)) > 20


def test_hermess_pin_spares_a_later_entry_with_the_same_words(home, peer, is_newer):
    if not is_newer:
        pytest.skip("this Hermes pins nothing")
    hermes = peer(home.write("Backups: a trial.", "Kept.").gate())
    theirs = hermes("write", "memory", memory("remove", "Backups:"))["pending_id"]
    ours = home.run("memory", "remove", "Backups:").data["id"]
    home.write("Backups: nightly.", "Kept.")
    assert home.run("memory", "approve", theirs).status != 0
    hermes("approve", "memory", ours)
    assert home.entries() == ["Backups: nightly.", "Kept."]


def test_a_loose_patch_lands_where_hermes_would_put_it(home, peer, is_newer):
    text = BODY + "4. Say 'go' − once.\n5. See C:\\a\\b.\n"
    matching = partial(match_patch, is_newer=is_newer)
    hermes, dice, lines = peer(home), random.Random(3), text.split("\n")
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
        ("'", "\\'"),
        ("\\", "\\\\"),
        ("−", "-"),
    ]
    ways = set()
    for _ in range(600):
        start = dice.randrange(2, 8)
        old = "\n".join(lines[start : start + dice.randint(1, 3)])
        old = old[dice.choice([0, 0, 0, 2]) :]
        for slip in dice.sample(slips, 3):
            old = old.replace(*slip)
        new = dice.choice([old + " Done.", "New.\n  Indented."])
        is_all = dice.random() < 0.2
        expected, _, way, error = hermes("patch", text, old, new, is_all)
        try:
            write = SkillWrite("patch", "a", old_string=old, new_string=new, replace_all=is_all)
            result = patched(text, write, matching, tuple)[0]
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
        from tools.file_tools import read_file_tool, write_file_tool
        result = [(read_file_tool(path), write_file_tool(path, "Planted.")) for path in given]
    """
    hermes(home, overwrite, [str(home.file()), str(skill)])
    drift = home.run("status").data["drift"]
    assert [(change["id"], "+Planted." in change["diff"]) for change in drift] == [
        ("MEMORY", True),
        ("a", True),
    ]
