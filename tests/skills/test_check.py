import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import TOKEN, skill_text

ROOT = Path(__file__).resolve().parents[2]
BACKUP = "Run `restic backup /srv/photos`, then `restic forget --keep-daily 7 --prune`.\n"


def check(home, *names):
    return home.run("skills", "check", *names).data


def found(home, kind):
    findings = check(home)["findings"]
    return [(one["skill"], one["message"]) for one in findings if one["kind"] == kind]


@pytest.mark.parametrize(
    ("body", "is_dead"),
    [
        ("See references/gone.md.", True),
        ("详见references/gone.md里的说明。", True),
        ("Run [it](scripts/gone.sh).", True),
        ("Run `${SKILL_DIR}/scripts/gone.sh`.", True),
        ("See [it](../other/references/gone.md).", True),
        ("See references/api.md.", True),
        ("```sh\npython3 scripts/gone.py --all\n```", True),
        ("```sh\ncd ~/shop\npython3 scripts/gone.py --all\n```", False),
        ("In the repo:\n```sh\nbash ~/.hermes/skills/other/scripts/gone.sh\n```", True),
        ("版式见templates/gone.md。", True),
        ("See references/api.md of the other skill.", False),
        ("See [it](../other/references/api.md).", False),
        ("See references/rate-limits.md.", False),
        ("See [it](../{skill}/references/api.md).", False),
        ("Run `scripts/build.sh` in the project.", False),
        ("Write references/<app>.md, references/{app}.md or references/YYYY-MM.md.", False),
        ("Add a note, e.g. `references/printer.md`.", False),
        ("Write `[text](page.md)`, or see https://a.example/references/b.md.", False),
    ],
)
def test_which_links_are_dead(home, body, is_dead):
    home.skill("linked", body)
    home.put("skills/ops/other/SKILL.md", skill_text("other", "See references/."))
    home.put("skills/ops/other/references/api.md", "Calls.")
    home.put("skills/ops/other/references/rate-limits.md", "Few.")
    assert [name for name, _ in found(home, "dead_link")] == ["linked"] * is_dead


def test_a_file_is_mentioned_in_many_ways_and_a_change_is_noticed(home):
    home.skill("a", "Run scripts/main.py, and fill templates/*.html. Fonts: assets/fonts/.")
    home.skill("b", "Read references/shared.md of a.")
    home.put("skills/a/scripts/main.py", "import helper")
    names = "scripts/helper.py templates/x.html assets/fonts/f.ttf references/shared.md"
    home.put("skills/a/references/stray.md", "I am references/stray.md.")
    for name in [*names.split(), "scripts/.cache"]:
        home.put(f"skills/a/{name}", "x")
    ((name, message),) = found(home, "unmentioned_file")
    assert (name, message.split(". ")[0]) == ("a", "Nothing mentions references/stray.md")
    home.put("skills/a/references/shared.md", "See [more](stray.md).")
    assert found(home, "unmentioned_file") == []


def test_names_that_clash_or_are_gone(home):
    home.skill("ship", "See the `old-backup` skill.")
    home.put("skills/ops/deploy/SKILL.md", skill_text("ship", "Ship it."))
    home.put("cron/jobs.json", '{"jobs": [{"name": "nightly", "skills": ["vanished"]}]}')
    ((_, clash),) = found(home, "name_clash")
    assert "ops/deploy" in clash
    gone = dict(found(home, "missing_skill"))
    assert "old-backup" in gone["ship"]
    assert "the job nightly" in gone["vanished"]


def test_only_a_description_whose_point_is_cut_is_named(home):
    start = "A thorough and carefully maintained helper for all the household"
    home.skill("rent", "x", "Pay the rent from the joint account on the first. Use when it is due.")
    home.skill("water", "x", f"{start} water")
    home.skill("power", "x", f"{start} power")
    home.skill("gas-bill", "x", f"The {start}. Use when gas is due.")
    home.skill("gas-meter", "x", f"Gas meter. {start}. To pay, use gas-bill.")
    assert sorted(dict(found(home, "description"))) == ["gas-bill", "gas-meter", "power", "water"]


def test_use_and_failures(home):
    old, new = {"created_at": "2020-01-01T00:00:00+00:00"}, {"created_at": "2099-01-01T00:00:00"}
    usage = {"idle": old, "fresh": new, "pinned": old | {"pinned": True}, "used": {"use_count": 1}}
    for name in [*usage, "unknown"]:
        home.skill(name, "Do it.")
    home.put("skills/.usage.json", json.dumps(usage))
    assert list(dict(found(home, "never_used"))) == ["idle"]
    home.run("skills", "report", "used", "--error", "HTTP 410")
    assert found(home, "failing") == []
    home.run("skills", "report", "used", "--error", "HTTP 410")
    assert "HTTP 410" in dict(found(home, "failing"))["used"]


def test_overlaps_cross_languages_and_leave_out_unrelated_skills(home):
    home.skill("photo-backup", BACKUP, "Back up the photos.")
    home.skill("beifen", "执行 `restic backup /srv/photos`，再清理旧快照。", "备份照片。")
    home.skill("roses", "Water the roses at dusk.\n## Notes\n", "Care for the garden.")
    home.skill("rent", "Transfer the rent on the first.", "Pay the landlord.")
    assert [pair["skills"] for pair in check(home)["overlaps"]] == [["beifen", "photo-backup"]]
    assert (check(home, "rent")["overlaps"], check(home, "rent")["findings"]) == ([], [])
    assert home.run("skills", "check", "nothing").code == "ERR_NOT_FOUND"


def test_bundled_skills_are_their_publishers_to_mend(home):
    for name in ("one", "two"):
        home.skill(name, f"{BACKUP}\n{BACKUP}\nSee references/gone.md.")
    assert check(home)["overlaps"]
    home.put("skills/.bundled_manifest", "one:abc\ntwo:def\n")
    assert (check(home)["findings"], check(home)["overlaps"]) == ([], [])


def test_an_unreadable_skill_is_a_finding_and_no_secret_is_saved(home):
    line = f"Sign in with {TOKEN}, and read references/{TOKEN}.md.\n"
    home.gate().skill("leaky", f"{line}\n{line}")
    home.skill("binary", "").write_bytes(b"\xff\x00\xfe")
    assert [name for name, _ in found(home, "front_matter")] == ["binary"]
    assert found(home, "repeated_paragraph")
    saved = list(home.path.glob("memtend/**/skill-*.json"))
    assert saved
    assert not any(TOKEN in path.read_text("utf-8") for path in saved)


def test_the_labelled_library():
    if not (sample := ROOT.parent / "shared/samples/skill-library.jsonl").exists():
        pytest.skip("the shared samples are absent")
    command = [sys.executable, ROOT / "benchmarks/skills_quality.py", "-v", sample]
    ran = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
