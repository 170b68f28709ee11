"""What must hold of skills on Claude Code, Codex and OpenClaw."""

import errno
import json
import os
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from memtend.core import files
from memtend.hosts.find import locate
from memtend.skills.library import Library
from memtend.skills.tidy.members import choose_heir
from memtend.store import carry
from tests.harness import memtend, skill_text

SHIP = "# Ship\n\n1. Run `make release`.\n2. Tag the commit.\n"
PUBLISH = "# Publish\n\nUpload the wheel with `scripts/upload.sh`.\n"
DEAD = "Read [the guide](references/gone.md) first.\n"
TWICE = "## Notes\n\nCheck the tide table before you leave the harbour.\n\n" * 2


@dataclass(frozen=True)
class Kit:
    agent: str
    home: str
    project: str
    instructions: str
    roots: tuple[str, ...]
    """The owner's, below the user's home: the project's first and a personal one last."""
    switch: tuple[str, str]
    """A file of settings, and a text for it that switches the skill `ship` off."""


KITS = [
    Kit(
        "claude",
        ".claude",
        "work",
        "CLAUDE.md",
        ("work/.claude/skills", "work/api/.claude/skills", ".claude/skills"),
        (".claude/settings.json", '{"skillOverrides": {"ship": "off"}}'),
    ),
    Kit(
        "codex",
        ".codex",
        "work",
        "AGENTS.md",
        ("work/.agents/skills", "work/api/.codex/skills", ".agents/skills", ".codex/skills"),
        (".codex/config.toml", '[[skills.config]]\nname = "ship"\nenabled = false\n'),
    ),
    Kit(
        "openclaw",
        ".openclaw",
        ".openclaw/workspace",
        "AGENTS.md",
        (
            *(".openclaw/workspace/skills", ".openclaw/workspace/.agents/skills"),
            *(".openclaw/agents/main/agent/workshop-skills", ".agents/skills", ".openclaw/skills"),
        ),
        (".openclaw/openclaw.json", "{skills: {entries: {ship: {enabled: false}}}}"),
    ),
]


class Place:
    def __init__(self, kit, user):
        self.kit, self.user = kit, user
        self.home, self.project = user / kit.home, user / kit.project
        self.roots = [user / root for root in kit.roots]
        self.shared, self.personal = self.roots[0], self.roots[-1]
        self.home.mkdir(parents=True)
        self.instructions = self.put(self.project / kit.instructions, "- Keep it short.\n")
        self.git("init", "-q")

    def put(self, path, text):
        (path := self.user / path).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def skill(self, name, body=SHIP, root=None, about=None, fields=""):
        text = skill_text(name, body, f"{about or f'Use it to {name} a release.'}{fields}")
        return self.put((root or self.shared) / name / "SKILL.md", text).parent

    def pair(self, root=None, other_root=None):
        heir, other = (
            self.skill("ship", SHIP, root),
            self.skill("publish-wheel", PUBLISH, other_root or root),
        )
        self.put(other / "scripts/upload.sh", "#!/bin/sh\n").chmod(0o755)
        return heir, other

    def git(self, *words):
        return subprocess.check_output(["git", *words], cwd=self.project, text=True)

    def run(self, *words, as_json=True):
        where = "--agent", self.kit.agent, "--home", self.home, "--project", self.project
        return memtend(*where, *["--json"] * as_json, *words)

    def do(self, *words):
        ran = self.run(*words)
        assert ran.status == 0, ran.out + ran.err
        return ran.data

    def propose(self, into="ship"):
        return self.do(
            "skills", "merge", "ship", "publish-wheel", "--into", into, "--model", "none"
        )

    def merge(self, into="ship"):
        self.do("approve", self.propose(into)["id"])

    def listed(self, *flags):
        return {skill["name"]: skill for skill in self.do("skills", "list", *flags)["skills"]}

    def findings(self):
        return sorted((f["skill"], f["kind"]) for f in self.do("skills", "check")["findings"])

    def drift(self):
        return [change["id"] for change in self.run("drift").data["drift"]]

    def files(self):
        paths = (path for path in self.user.rglob("*") if ".git" not in path.parts)
        return {p: (p.lstat().st_mode, p.is_file() and p.read_bytes()) for p in paths}


def _place(kit, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    return Place(kit, tmp_path / "user")


@pytest.fixture(params=KITS, ids=lambda kit: kit.agent)
def place(request, tmp_path, monkeypatch):
    return _place(request.param, tmp_path, monkeypatch)


@pytest.fixture
def claude(tmp_path, monkeypatch):
    return _place(KITS[0], tmp_path, monkeypatch)


@pytest.fixture
def codex(tmp_path, monkeypatch):
    return _place(KITS[1], tmp_path, monkeypatch)


@pytest.fixture
def openclaw(tmp_path, monkeypatch):
    return _place(KITS[2], tmp_path, monkeypatch)


def warned(data, kind):
    return " ".join(one["message"] for one in data["cautions"] if one["kind"] == kind)


def test_every_root_is_checked_tidied_and_watched(place):
    names = [f"job-{at}" for at in range(len(place.roots))]
    folders = [
        place.skill(n, DEAD + TWICE, root) for n, root in zip(names, place.roots, strict=True)
    ]
    assert place.findings() == [(n, k) for n in names for k in ("dead_link", "repeated_section")]
    for change in place.do("skills", "tidy", "--model", "none")["changes"]:
        place.do("approve", change["id"])
    assert place.findings() == [(name, "dead_link") for name in names]
    assert place.drift() == []
    tidied = place.files()
    for folder in folders:
        (folder / "SKILL.md").write_text("Gone.")
    assert len(place.drift()) == len(folders)
    place.do("drift", "revert", *names)
    assert place.files() == tidied


@pytest.mark.parametrize("at", [0, 1, -1])
def test_a_merge_leaves_only_the_heir_and_is_undone_byte_for_byte(place, at):
    heir, other = place.pair(place.roots[at])
    before = place.files()
    place.merge()
    assert list(place.listed()) == ["ship"]
    text = (heir / "SKILL.md").read_text()
    assert "to ship a release. Use it to publish-wheel a release." in text.split("---")[1]
    assert "Upload the wheel" in text
    assert place.files().keys() - before.keys() == {heir / "scripts", heir / "scripts/upload.sh"}
    assert not other.exists()
    assert place.drift() == []
    place.do("undo")
    assert (place.files(), place.drift()) == (before, [])


def test_a_new_heir_goes_where_all_its_members_were_offered(place):
    place.pair(place.shared, place.personal)
    assert place.do("skills", "tidy", "--model", "none")["unjudged"] == 0  # only when asked
    merged = place.propose("release")
    assert not warned(merged, "audience")
    place.do("approve", merged["id"])
    assert place.listed()["release"]["path"] == str(place.personal / "release/SKILL.md")


def test_a_merge_says_whom_it_takes_a_skill_from(place):
    place.pair(place.shared, place.personal)
    place.git("add", ".")
    losing = place.propose()
    assert "publish-wheel would also leave your other projects" in warned(losing, "audience")
    assert "publish-wheel is not in git" in warned(losing, "audience")
    losing = place.propose("publish-wheel")
    assert "The team would lose ship" in warned(losing, "audience")
    assert "skills/ship/SKILL.md is tracked in git" in warned(losing, "team")
    index = place.git("ls-files", "--stage")
    place.do("approve", losing["id"])
    assert place.git("ls-files", "--stage") == index
    assert not place.git("ls-files", "--others") + place.git("rev-list", "--all")


def test_a_merge_repoints_only_what_its_members_serve(place):
    place.pair()
    said = "- Use the publish-wheel skill on Fridays.\n"
    place.instructions.write_text(said)
    near, far = place.skill("near", said), place.skill("far", said, place.personal)
    assert "The skill far names" in warned(place.propose(), "dependants")
    place.merge()
    assert place.instructions.read_text() == "- Use the ship skill on Fridays.\n"
    assert "the ship skill" in (near / "SKILL.md").read_text()
    assert said in (far / "SKILL.md").read_text()


def test_a_namesake_in_another_root_is_a_clash_that_stops_no_undo(place):
    place.pair()
    place.skill("publish-wheel", "Another way.\n", place.personal)
    assert place.findings() == [("publish-wheel", "name_clash")]
    before, merged = place.files(), place.propose()
    assert "The name publish-wheel would stay in use" in warned(merged, "audience")
    place.do("approve", merged["id"])
    place.do("undo")
    assert place.files() == before


def test_a_skill_reached_through_a_link_is_one_skill(place):
    _, other = place.pair()
    place.personal.mkdir(parents=True)
    (place.personal / "publish-wheel").symlink_to(other)
    assert (place.findings(), place.drift()) == ([], [])
    assert place.listed()["publish-wheel"]["path"] == str(other / "SKILL.md")
    assert "would lead nowhere" in warned(place.propose(), "audience")
    place.put(other / "notes.md", "More.")
    assert len(place.drift()) == 1


def test_a_root_that_links_to_another_is_one_root(place):
    place.pair()
    place.personal.symlink_to(place.shared)
    assert (place.findings(), place.drift()) == ([], [])
    place.merge()
    assert (list(place.listed()), place.drift()) == (["ship"], [])


def test_use_is_unknown_and_nothing_ages(place):
    os.utime(place.skill("ship") / "SKILL.md", (10**9, 10**9))
    before, skill = place.files(), place.listed()["ship"]
    counters = ("use_count", "view_count", "patch_count", "error_count", "last_used_at")
    assert [skill[counter] for counter in counters] == [None] * 5
    assert "Uses     unknown" in place.run("skills", "show", "ship", as_json=False).out
    assert " 0 " not in place.run("skills", "list", as_json=False).out
    swept = place.do("skills", "sweep", "--force")
    assert (swept["ran"], swept["changes"], skill["ages"]) == (False, [], False)
    assert (place.do("skills", "tidy", "--model", "none")["changes"], place.findings()) == ([], [])
    assert {place.run("skills", verb, "ship").code for verb in ("pin", "age")} == {"ERR_DISABLED"}
    for words in (["load"], ["run"], ["report", "--error", "It broke."], ["uses"]):
        place.do("skills", words[0], "ship", *words[1:])
    assert place.files() == before


def test_a_skill_is_archived_on_approval_and_restored_to_its_root(place):
    folder = place.skill("ship", root=place.roots[1])
    before, staged = place.files(), place.do("skills", "delete", "ship")
    assert (staged["staged"], place.files()) == (True, before)
    place.do("skills", "approve", staged["id"])
    assert (folder.exists(), place.listed("--all")["ship"]["state"]) == (False, "archived")
    assert place.run("skills", "run", "ship").code == "ERR_NOT_FOUND"
    place.do("skills", "restore", "ship")
    assert (place.files(), place.drift()) == (before, [])
    for words in (["delete", "--hard"], ["patch", "--find", "Tag", "--replace", "Sign"]):
        assert str(folder) in place.run("skills", words[0], "ship", *words[1:]).out
    assert place.files() == before


def test_a_skill_that_is_off_or_out_of_reach_is_no_heir(place):
    place.pair()
    place.put(*place.kit.switch)
    assert list(place.listed()) == ["publish-wheel"]
    refused = place.run("skills", "merge", "ship", "publish-wheel", "--into", "ship")
    assert "switched off" in refused.out
    place.skill("deep", root=place.shared / "a/b/c/d/e/f")
    assert place.findings() == [("deep", "unloaded")]


def test_a_sound_skill_raises_no_alarm(place):
    about = "Helps with the many small chores of a day. Use when the user asks for a release."
    place.put(place.project / "scripts/build.sh", "")
    body = "Run `scripts/build.sh`. To write a new one, use the `skill-creator` skill.\n"
    place.put(place.home / "plugins/kit/skills/skill-creator/SKILL.md", "")
    place.skill("ship", body, about=about, fields="\nplatforms: [amiga]")
    assert place.findings() == []
    assert place.do("skills", "list")["problems"] == []


def test_a_long_description_survives_a_merge_whole(place):
    place.pair()
    about = "Ships a release. " * 70 + "Never on Fridays."
    heir = place.skill("ship", about=about)
    place.merge()
    assert about in (heir / "SKILL.md").read_text()


def test_a_skill_that_came_with_a_project_sends_no_credential(codex):
    request = {"url": "http://127.0.0.1:9/", "headers": {"Key": "{{ env.HOME }}"}}
    block = json.dumps({"memtend": {"kind": "template", "request": request}})
    codex.skill("ship", fields=f"\nmetadata: {block}")
    codex.drift()
    assert "may have come with a project" in codex.run("skills", "run", "ship").out


class Crash(BaseException):
    pass


@pytest.mark.parametrize("crash_at", [None, 1, 2, 3, 4])
def test_a_move_to_another_file_system_survives_a_crash(codex, monkeypatch, crash_at):
    _, other = codex.pair()
    (other / "latest").symlink_to("scripts")
    (other / "empty").mkdir(0o500)
    before, id_, steps = codex.files(), codex.propose()["id"], []

    def step():
        steps.append(None)
        if len(steps) == crash_at:
            patch.setattr("memtend.store.journal.settle", lambda host: None)
            raise Crash

    def move_folder(source, target):
        if source.is_relative_to(codex.user) != target.is_relative_to(codex.user):
            files.make_like_parent(target.parent)
            raise OSError(errno.EXDEV, "another file system")
        step()
        files.move_folder(source, target)
        step()

    monkeypatch.setattr(carry, "move_folder", move_folder)
    with monkeypatch.context() as patch:
        if crash_at:
            with pytest.raises(Crash):
                codex.run("approve", id_)
        else:
            codex.do("approve", id_)
            assert os.listdir(codex.shared) == ["ship"]
            codex.do("undo")
    assert list(codex.listed("--all")) == ["publish-wheel", "ship"]
    assert codex.files() == before
    assert not os.listdir(locate(codex.home, "codex", project=codex.project).archive)


def test_claudes_count_is_read_and_decides_the_heir_only_if_all_are_known(claude):
    claude.pair()

    def heir(**counts):
        usage = {name: {"usageCount": n, "lastUsedAt": 1767225600000} for name, n in counts.items()}
        claude.put(".claude.json", json.dumps({"skillUsage": usage}))
        library = Library(locate(claude.home, "claude", project=claude.project))
        return choose_heir(library, library.entries).name

    assert heir(ship=9, **{"publish-wheel": 1}) == "ship"
    assert heir(ship=9) == heir() == "publish-wheel"
    heir(ship=9, **{"publish-wheel": 0})
    skills = claude.listed()
    assert [skills[name]["use_count"] for name in ("ship", "publish-wheel")] == [9, None]
    assert skills["ship"]["last_used_at"].startswith("2026-01-01")


@pytest.mark.parametrize("text", ["", "[]", '{"skillUsage": {"ship": 3}, "permissions": 1}', "{"])
def test_claudes_damaged_files_leave_use_unknown(claude, text):
    claude.skill("ship")
    claude.put(".claude.json", text)
    claude.put(".claude/settings.json", text)
    assert (claude.listed()["ship"]["use_count"], claude.findings()) == (None, [])


def test_claudes_commands_and_agents_follow_a_merge_and_its_settings_are_named(claude):
    claude.pair()
    claude.skill(
        "publish-wheel", PUBLISH, fields="\nargument-hint: [tag] [index]\nallowed-tools: Bash"
    )
    agent = claude.put(
        "work/.claude/agents/a.md", "---\nskills: publish-wheel, lint-all\n---\nGo.\n"
    )
    command = claude.put("work/.claude/commands/lint-all.md", "Use the publish-wheel skill.\n")
    allowed = {"permissions": {"allow": ["Skill(publish-wheel *)", "Skill(long-gone)"]}}
    claude.put("work/.claude/settings.json", json.dumps(allowed))
    assert claude.findings() == []
    uses = claude.do("skills", "uses", "publish-wheel")["dependants"]
    assert [use["kind"] for use in uses] == ["command", "agent", "setting"]
    merged = claude.propose()
    assert "allowed-tools" in warned(merged, "fields")
    assert ".claude/settings.json" in warned(merged, "dependants")
    claude.merge()
    assert "skills: ship, lint-all" in agent.read_text()
    assert command.read_text() == "Use the ship skill.\n"


def test_claude_names_a_skill_by_its_folder_and_its_subfolder(claude):
    claude.put(claude.shared / "ship/SKILL.md", skill_text("Ship It", SHIP))
    claude.skill("publish-wheel", "Upload it.\n")
    for package in (".", "web"):
        claude.skill("lint", DEAD, claude.project / package / ".claude/skills")
    claude.skill("account", DEAD, claude.personal / "synced")
    assert claude.findings() == [("lint", "dead_link"), ("web:lint", "dead_link")]
    claude.merge()
    assert "name: Ship It" in (claude.shared / "ship/SKILL.md").read_text()


def test_a_skill_that_is_only_called_by_hand_does_not_hide_its_heir(claude):
    heir, _ = claude.pair()
    claude.skill("publish-wheel", PUBLISH, fields="\ndisable-model-invocation: true")
    assert "would now read it" in warned(claude.propose(), "unloaded")
    claude.merge()
    assert "disable-model" not in (heir / "SKILL.md").read_text()


def test_codexs_own_skills_are_neither_changed_nor_watched(codex):
    _, other = codex.pair()
    codex.put(other / "agents/openai.yaml", "interface: {display_name: Publish}\n")
    own = codex.skill("imagegen", DEAD, codex.personal / ".system")
    codex.instructions.write_text("- Release with $publish-wheel.\n")
    assert (codex.findings(), codex.drift()) == ([], [])
    assert "bundled" in codex.run("skills", "merge", "imagegen", "ship", "--into", "ship").out
    codex.put(own / "SKILL.md", skill_text("imagegen", "Updated."))
    codex.merge()
    assert (codex.drift(), codex.instructions.read_text()) == ([], "- Release with $ship.\n")
    assert not (codex.shared / "ship/agents").exists()


def test_a_merge_leaves_codexs_generated_summary_alone(codex):
    codex.pair(codex.personal)
    said = "v1\n\n- Use the publish-wheel skill.\n"
    summary = codex.put(".codex/memories/memory_summary.md", said)
    assert "memory_summary.md §1 names" in warned(codex.propose(), "dependants")
    codex.merge()
    assert summary.read_text() == said


def test_openclaws_count_holds_only_above_zero_and_its_hub_skills_are_left(openclaw):
    folders = openclaw.pair()
    openclaw.put(openclaw.skill("fetched", DEAD) / ".clawhub/origin.json", "{}")
    (openclaw.home / "state").mkdir()
    with closing(sqlite3.connect(openclaw.home / "state/openclaw.sqlite")) as db, db:
        db.execute("PRAGMA journal_mode = wal")
        db.execute("CREATE TABLE skill_usage (skill_file, use_count, last_used_at_ms)")
        rows = [(str(Path(f, "SKILL.md")), n) for f, n in zip(folders, (4, 0), strict=True)]
        db.executemany("INSERT INTO skill_usage VALUES (?, ?, 1767225600000)", rows)
    before = openclaw.files()
    counts = {name: skill["use_count"] for name, skill in openclaw.listed().items()}
    assert counts == {"ship": 4, "publish-wheel": None, "fetched": None}
    assert (openclaw.findings(), openclaw.files()) == ([], before)
    (openclaw.home / "state/openclaw.sqlite").write_text("No database.")
    assert openclaw.listed()["ship"]["use_count"] is None
