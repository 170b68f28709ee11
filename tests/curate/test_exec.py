import pytest

from memtend.core import limits
from tests.corpus.repo import record
from tests.curate import garden as g


def script(play, text):
    ran, [answer] = play(("exec", {"script": text}))
    return ran.data, answer


def test_file_changes_become_operations_and_the_rest_is_rejected(garden, play):
    ran, answer = script(
        play,
        f"""
from pathlib import Path
root = Path("/mnt/memhtml")
print(len(list(root.rglob("*.html"))), len(records("resources/pump")), grep("HOOK"))
(root / {g.FROST!r}).rename(root / "areas/frost.html")
with open("areas/new.html", "w") as file:
    file.write({record("Moss spreads.")!r})
label({g.KEY!r}, "place:shed")
archive({g.THIN!r})
Path({g.OLD!r}).unlink()
put({g.LATE!r}, read({g.LATE!r}).replace("0.40", "0.99"))
put("notes.txt", "Hello")
""",
    )
    assert answer["stdout"] == f"13 3 ['{g.KEY}']\n"
    assert [o["kind"] for o in answer["ops"]] == ["put", "label", "archive", "move"]
    assert {r["path"] for r in answer["rejected"]} == {g.OLD, g.LATE, "notes.txt"}
    assert (answer["appended"], ran["ops"]["unlink"]) == (6, 1)


def test_an_edited_article_is_a_claim_edit(garden, play):
    _, answer = script(
        play, f"put({g.KEY!r}, read({g.KEY!r}).replace('hook 12.</mark>', 'a nail.</mark>'))"
    )
    assert (answer["appended"], answer["violations"][0]["kind"]) == (0, "claim-edit")


@pytest.mark.parametrize(
    "line",
    [
        "print(open(HOST).read())",
        "open(HOST, 'w').write('changed')",
        "print(read('../..' + HOST))",
        "import socket",
        "import subprocess",
        "import os; print(os.environ['HOME'])",
        "big = 'x' * 10**10",
        "put('areas/a.html', 'x' * 20_000_000)",
        "archive(3, 4)",
        "def (",
    ],
)
def test_a_script_reaches_nothing_of_the_host_and_a_failed_one_appends_nothing(
    garden, play, tmp_path, line
):
    (host := tmp_path / "host.txt").write_text("private")
    ran, answer = script(play, f"HOST = {str(host)!r}\nlabel({g.KEY!r}, 'a:b')\n{line}")
    assert (answer["exitCode"], answer["stdout"], ran["commit"]) == (1, "", None)
    assert host.read_text() == "private"


@pytest.mark.parametrize(
    "body",
    ["pass", "print('x' * 999)", "try:\n        grep('x')\n    except Exception:\n        pass"],
)
def test_a_script_that_never_ends_is_stopped(garden, play, monkeypatch, body):
    monkeypatch.setattr(limits, "SCRIPT_SECONDS", 0.2)
    _, answer = script(play, f"while True:\n    {body}")
    assert (answer["exitCode"], answer["timedOut"]) == (124, True)
