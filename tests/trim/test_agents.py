"""What a trim does for each agent that cuts its files at a cap."""

import json
import os
import re
import stat

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.harness import FACT, HISTORY, RULE, TOKEN
from tests.trim.agents import Project, detail, moves, sections
from tests.trim.authors import BACKUP, MERGED, PLACE, SHORT, WORDY, Scripted
from tests.trim.authors import KEPT as RETENTION

UNITS = {"claude": "lines", "codex": "bytes", "openclaw": "characters"}


@pytest.fixture(params=UNITS)
def project(request, tmp_path):
    return Project(request.param, tmp_path)


@pytest.fixture(params=["claude", "codex"])
def coder(request, tmp_path):
    """An agent with instructions in a project, and a budget that any detail is over."""
    project = Project(request.param, tmp_path)
    project.name = "CLAUDE.md" if request.param == "claude" else "AGENTS.md"
    project.file = project.put(project.name, f"- {RULE}\n")
    project.run("config", "set", "memtend.budget", "200")
    return project


@pytest.fixture
def claude(tmp_path):
    return Project("claude", tmp_path)


@pytest.fixture
def model(monkeypatch):
    def script(*answers):
        scripted = Scripted(answers)
        monkeypatch.setattr("memtend.trim.author.open_text_model", lambda *_: scripted)
        return scripted

    return script


def says(verdict, *names, **fields):
    return {"entries": names, "verdict": verdict, "reason": "Because.", **fields}


def bullets(*entries):
    return "".join(f"- {entry}\n" for entry in entries)


def test_a_cut_rule_loads_again_and_an_undo_leaves_no_trace(project):
    project.overfill()
    before, rule = project.files(), project.host.read(project.name).entries.index(RULE)
    assert rule in project.host.loading(project.name, project.host.read(project.name)).hidden
    proposal = project.propose()
    total = proposal["totals"][project.name]
    assert (total["unit"], total["isCut"], total["staysCut"]) == (UNITS[project.agent], True, False)
    assert total["projected"] <= total["target"] < total["ceiling"] < total["current"]
    assert {item["verdict"] for item in proposal["entries"]} == {"KEEP", "MOVE"}
    assert not any(item["question"] for item in proposal["entries"])
    assert "everything loads" in project.text("trim", "show").out

    assert project.apply_menu(proposal)["totals"][project.name]["actual"] == total["projected"]
    assert project.flags("unloaded", "orphan", "broken_link", "duplicate") == []
    assert project.run("drift")["drift"] == []
    text = project.file.read_text()
    assert RULE in text
    for item in moves(proposal):
        assert f"- {item['current']}\n" in (project.host.home / item["destination"]).read_text()
        assert (text.count(item["pointer"]), text.count(item["current"])) == (1, 0)

    project.run("undo")
    assert project.files() == before
    assert not (project.root / "agent-notes").exists()


def test_a_note_is_watched_and_recalled(project):
    project.put(project.file, sections(1, 6))
    proposal = project.squeeze()
    project.apply_menu(proposal)
    (project.host.home / moves(proposal)[0]["destination"]).write_text("Nothing is left.\n")
    assert len(project.run("drift")["drift"]) == 1
    assert detail(2) in project.text("recall", "Babaki").out


def test_a_later_trim_adds_to_the_same_note_and_never_to_a_strangers(project):
    project.put(project.file, f"- {RULE}\n\n{sections(1, 6)}")
    stranger = project.host.home / moves(project.squeeze())[0]["destination"]
    project.put(stranger, "The agent's own.\n")
    project.apply_menu(project.squeeze())
    project.put(project.file, project.file.read_text() + bullets(*map(detail, range(10, 16))))
    project.apply_menu(project.squeeze())
    assert project.file.read_text().count("hosts-2.md") == 1
    assert stranger.read_text() == "The agent's own.\n"
    assert stranger.with_stem(f"{stranger.stem}-2").read_text().count("/srv/") == 12


def test_what_its_place_makes_a_rule_or_a_step_stays(project):
    steps = "".join(f"{n}. {detail(n)}\n" for n in range(1, 6))
    links = bullets(*(f"[Guide {n}](guide-{n}.md) is at /srv/guides/{n}." for n in range(5)))
    banned = bullets(*map(detail, range(10, 15)))
    project.put(project.file, f"## Steps\n{steps}\n## Guides\n{links}\nNever touch:\n{banned}")
    assert moves(project.squeeze()) == []


def test_an_edit_that_would_spoil_the_markdown_does_not_sink_the_menu(project):
    project.put(
        project.file, f"{FACT}\n- {HISTORY}\n---\n\n- {RULE}\n- test entry, safe to delete\n"
    )
    applied = project.apply_menu(project.propose())["applied"]
    assert [done["index"] for done in applied] == [4]


def test_a_model_rewords_merges_and_moves(project, model):
    unproven = [f"Queue {name}: three workers, sharded by tenant" for name in "ABCDEF"]
    project.put(project.file, bullets(WORDY, BACKUP, PLACE, RETENTION, *unproven))
    before, name = project.files(), project.name
    scripted = model(
        [
            says("TRIM", f"{name} §1", text=SHORT),
            says("MERGE", f"{name} §2", f"{name} §3", f"{name} §4", text=MERGED),
            says("MOVE", *(f"{name} §{n}" for n in range(5, 11)), destination="queues"),
        ]
    )
    project.apply_menu(project.squeeze("--model", "fake:scripted"))
    first, second, pointer = project.host.read(name).entries
    assert (first, second, "queues.md" in pointer) == (SHORT, MERGED, True)
    assert not re.search("Hermes|USER|`skill`|`project`|\\.env", scripted.instructions)
    project.run("undo")
    assert project.files() == before


def test_a_model_is_briefed_in_the_agents_units(project, model):
    project.overfill()
    scripted = model([])
    total = project.propose("--model", "fake:scripted")["totals"][project.name]
    told = json.loads(scripted.asked[0])["files"][project.name]
    assert (told["room"]["unit"], told["room"]["used"]) == (UNITS[project.agent], total["current"])
    assert not total["staysCut"]  # where it fails, the rules make the room


def test_a_models_doubted_edits_do_not_keep_a_rule_cut(project, model):
    project.overfill()
    entries = enumerate(project.host.read(project.name).entries, 1)
    model([says("REMOVE", *(f"{project.name} §{n}" for n, text in entries if text != RULE))])
    proposal = project.propose("--model", "fake:scripted")
    assert moves(proposal) and not proposal["totals"][project.name]["staysCut"]


def test_a_tracked_file_is_said_to_be_a_teams_and_git_is_left_alone(coder):
    coder.put(coder.file, sections(1, 6)).chmod(0o664)
    coder.commit()
    proposal = coder.propose()
    for warnings in (proposal["warnings"], coder.apply_menu(proposal)["warnings"]):
        assert any("tracked in git" in warning for warning in warnings)
        assert any("add its note too" in warning for warning in warnings)
    assert "see `agent-notes/tubaba-hosts.md`" in coder.file.read_text()
    assert coder.git("status", "--short", "-uall", "--ignored").splitlines() == [
        f" M {coder.name}",
        "?? agent-notes/tubaba-hosts.md",
    ]
    note = coder.root / "agent-notes" / "tubaba-hosts.md"
    assert [stat.S_IMODE(path.stat().st_mode) for path in (note, note.parent)] == [0o664, 0o775]


def test_a_teams_detail_stays_if_git_would_ignore_its_note(coder):
    coder.put(coder.file, sections(1, 6))
    coder.put(".gitignore", "agent-notes/\n")
    coder.commit()
    proposal = coder.propose()
    assert moves(proposal) == []
    assert "with no place" in proposal["totals"][coder.name]["shortfall"]


@pytest.mark.parametrize("is_ignored", [True, False])
def test_personal_detail_stays_out_of_the_project(coder, is_ignored):
    own = "CLAUDE.local.md" if coder.agent == "claude" else "AGENTS.override.md"
    coder.put(".gitignore", coder.name if is_ignored else "")
    path = coder.put(coder.name if is_ignored else own, sections(1, 6))
    coder.apply_menu(coder.propose())
    assert f"see `~/.{coder.agent}/project-notes/work-" in path.read_text()
    assert not (coder.root / "agent-notes").exists()


def test_two_projects_trim_the_global_file_and_lose_nothing(coder):
    shared = coder.put(coder.home / coder.name, f"- {FACT}\n\n{sections(1, 8)}")
    coder.put(coder.file, bullets(FACT))
    other = Project(coder.agent, coder.folder, "elsewhere")
    name = f"global/{coder.name}"
    for one in (coder, other):
        assert one.item(one.squeeze(), name, 1)["verdict"] != "REMOVE"
    coder.run("trim", "apply", f"{name} §2, §3, §4")
    held = other.text("trim", "apply", f"{name} §4, §5, §6", "--json").data["held"]
    assert [one["index"] for one in held] == [4]
    coder.run("undo")
    text, note = shared.read_text(), coder.home / "agent-notes" / "tubaba-hosts.md"
    assert text.count(f"`~/.{coder.agent}/agent-notes/tubaba-hosts.md`") == 1
    assert all(detail(n) in text + note.read_text() for n in range(8))


def test_a_merge_goes_only_where_all_its_members_load(coder, model):
    coder.put(coder.file, bullets(BACKUP))
    coder.put(f"api/{coder.name}", bullets(PLACE, RETENTION))
    inner, outer = [f"api/{coder.name} §{n}" for n in (1, 2)], f"{coder.name} §1"
    scripted = model([says("MERGE", *inner, outer, text=MERGED)])
    assert not any(item["group"] for item in coder.propose("--model", "fake:scripted")["entries"])
    assert "does not load wherever" in scripted.asked[1]


def test_a_copy_does_not_go_for_a_twin_that_has_stopped_loading(tmp_path):
    codex = Project("codex", tmp_path)
    codex.put(codex.file, bullets(FACT))
    codex.put("api/AGENTS.md", bullets(FACT, RULE))
    assert codex.item(codex.propose(), "api/AGENTS.md", 1)["verdict"] == "REMOVE"
    codex.put("AGENTS.override.md", bullets(RULE))
    assert codex.text("trim", "apply", "api/AGENTS.md §1", "--json").code == "ERR_HELD"


def test_a_merge_is_held_if_its_place_has_stopped_loading(tmp_path, model):
    codex = Project("codex", tmp_path)
    codex.put(codex.file, bullets(BACKUP))
    codex.put("api/AGENTS.md", bullets(PLACE, RETENTION))
    names = ("AGENTS.md §1", "api/AGENTS.md §1", "api/AGENTS.md §2")
    model([says("MERGE", *names, text=MERGED)])
    assert all(item["group"] for item in codex.propose("--model", "fake:scripted")["entries"])
    codex.put("AGENTS.override.md", bullets(RULE))
    assert codex.text("trim", "apply", ", ".join(names), "--json").code == "ERR_HELD"


def test_a_linked_document_stays_a_link(coder):
    real = coder.put("docs/guide.md", sections(1, 6))
    coder.file.unlink()
    coder.file.symlink_to("docs/guide.md")
    coder.apply_menu(coder.propose())
    assert os.readlink(coder.file) == "docs/guide.md"
    assert "agent-notes" in real.read_text()
    coder.run("undo")
    assert (coder.file.is_symlink(), real.read_text()) == (True, sections(1, 6))


def test_room_for_a_starved_file_comes_from_those_above_it(tmp_path):
    codex = Project("codex", tmp_path)
    codex.overfill()
    codex.put("api/AGENTS.md", bullets(RULE))
    codex.put("web/AGENTS.override.md", "")
    codex.put("web/AGENTS.md", sections(1, 25))
    proposal = codex.propose("--target", "100")
    total = proposal["totals"]["api/AGENTS.md"]
    assert (total["sharedBy"], total["staysCut"]) == (["AGENTS.md", "api/AGENTS.md"], False)
    assert {item["store"] for item in moves(proposal)} == {"AGENTS.md"}
    assert codex.apply_menu(proposal)["totals"]["api/AGENTS.md"]["actual"] == total["projected"]


def test_markers_move_with_their_bullet_and_dreamings_section_gains_no_line(tmp_path):
    claw = Project("openclaw", tmp_path)
    daily = claw.put("memory/2026-09-01.md", "- One.\n\n\n- Two.")
    promoted = [
        f"<!-- openclaw-memory-promotion:k{n} -->\n"
        f"- {detail(n)} [score=0.8 source=memory/2026-09-01.md:1-1] <!-- importance: 4 -->\n"
        for n in range(6)
    ]
    heading = "## Promoted From Short-Term Memory (2026-09-02)\n"
    claw.put(claw.file, f"# Memory\n\n- {RULE}\n\n{heading}\n{''.join(promoted)}")
    before = claw.files()
    claw.apply_menu(claw.squeeze())
    own, _, dreamings = claw.file.read_text().partition(heading)
    assert ("see `memory/details.md`" in own, dreamings.strip()) == (True, "")
    assert all(lines in (claw.root / "memory/details.md").read_text() for lines in promoted)
    assert daily.read_bytes() == before[daily]
    claw.run("undo")
    assert claw.files() == before


def test_a_topic_has_claudes_front_matter_and_a_proper_line(claude):
    claude.put(
        claude.file, f'- {RULE}\n\n## Hosts: "[prod]" @all\n{bullets(*map(detail, range(3)))}'
    )
    claude.apply_menu(claude.squeeze())
    line = "- [Hosts prod all](hosts-prod.md) — Bababa, Babade, Babaki"
    assert claude.file.read_text().endswith(f"@all\n{line}\n")
    assert yaml.safe_load(claude.file.with_name("hosts-prod.md").read_text().split("---")[1]) == {
        "name": "hosts-prod",
        "description": "Bababa, Babade, Babaki",
        "metadata": {"type": "reference"},
    }


def test_no_proposed_edit_orphans_a_topic(claude, model):
    lines = {"login": HISTORY, "wiki": FACT, "photos": BACKUP, "keys": f"The token is {TOKEN}"}
    for name, text in lines.items():
        claude.put(claude.file.with_name(f"{name}.md"), f"{text}\n")
    links = [f"[{name}]({name}.md) — {text}" for name, text in lines.items()]
    claude.put(claude.file, bullets(*links, "[Gone](gone.md) — old", "[Lost](lost.md) — older"))
    scripted = model(
        [
            says("REMOVE", "MEMORY.md §1"),
            says("REMOVE", "MEMORY.md §2", heldBy="wiki.md"),
            says("TRIM", "MEMORY.md §3", text=BACKUP),
        ]
    )
    for flags in ((), ("--model", "fake:scripted")):
        proposal = claude.propose(*flags)
        for item in proposal["entries"][:3]:
            assert item["verdict"] == "KEEP" or ".md)" in item["replacement"]
        assert "remove MEMORY.md §5 and §6" in proposal["menu"]
    assert "keep that link" in scripted.asked[1]
    warnings = claude.run("trim", "apply", "remove MEMORY.md §2, §5, §6")["warnings"]
    assert sum("no longer leads to" in warning for warning in warnings) == 1


def test_a_model_is_told_of_lines_when_lines_are_short(claude, model):
    claude.put(claude.file, "".join(f"- Never use {n}.\n\n\n\n" for n in range(60)))
    scripted = model([says("KEEP", *(f"MEMORY.md §{n}" for n in range(1, 61)))])
    total = claude.propose("--model", "fake:scripted")["totals"]["MEMORY.md"]
    told = json.loads(scripted.asked[0])["files"]["MEMORY.md"]
    assert (told["linesOpen"], told["linesLimit"], told["entries"][-1]["cut"]) == (60, 0, True)
    assert "take 60 lines" in scripted.asked[1]
    assert total["staysCut"] and "lines too many" in total["shortfall"]


def test_every_short_name_can_be_answered_and_a_roomy_file_is_trimmed(claude, model):
    names = ("global/CLAUDE.md", "CLAUDE.md", ".claude/rules/api.md")
    paths = (claude.home / "CLAUDE.md", *names[1:])
    texts = [WORDY.replace("5433", f"54{n}0").replace("reporting", w) for n, w in enumerate("abc")]
    files = [claude.put(path, bullets(text)) for path, text in zip(paths, texts, strict=True)]
    short = [text.replace(" is a database that", "") for text in texts]
    model([says("TRIM", f"{n} §1", text=t) for n, t in zip(names, short, strict=True)])
    claude.propose("--model", "fake:scripted")
    claude.run("trim", "apply", ", ".join(f"{name} §1" for name in names))
    assert [file.read_text() for file in files] == list(map(bullets, short))


STEPS = st.one_of(
    st.tuples(st.just("apply"), st.sets(st.integers(2, 9), min_size=1, max_size=4)),
    st.tuples(st.just("undo"), st.integers(0, 5)),
)


@settings(max_examples=6)
@given(steps=st.lists(STEPS, min_size=3, max_size=7))
def test_no_answers_or_undos_in_any_order_break_the_index(tmp_path_factory, steps):
    claude = Project("claude", tmp_path_factory.mktemp("index"))
    claude.put(claude.file, f"- {RULE}\n\n{sections(2, 4)}")
    assert len(moves(claude.squeeze())) == 8
    events = []
    for verb, choice in steps:
        if verb == "apply":
            ran = claude.text("trim", "apply", "MEMORY.md", *choice, "--json")
        elif events:  # of a move, or of an undo
            ran = claude.text("undo", events[choice % len(events)], "--json")
        else:
            continue
        events += (ran.envelope.get("data") or {}).get("events", [])
        index = claude.file.read_text()
        topics = {p.name: p.read_text() for p in claude.file.parent.iterdir() if p != claude.file}
        assert sorted(re.findall(r"^- \[.+\]\((.+)\) — .", index, re.M)) == sorted(topics)
        assert all(detail(n) in "".join([index, *topics.values()]) for n in range(8))


def test_an_undo_takes_notes_away_though_a_credential_cannot_come_back(project):
    project.overfill()
    files = project.files()
    project.put(project.file, f"- The token is ghp_{'a1B2' * 9}.\n\n{project.file.read_text()}")
    project.apply_menu(project.propose())

    held = project.text("undo", "--json").data["held"]

    assert [(part["target"], part["index"]) for part in held] == [(project.name, 1)]
    assert project.files().keys() == files.keys()
    assert sorted(project.file.read_bytes().split()) == sorted(files[project.file].split())


def test_a_promoted_copy_goes_and_each_file_has_its_own_total(tmp_path):
    claw = Project("openclaw", tmp_path)
    promoted = "## Promoted From Short-Term Memory (2026-01-02)\n\n"
    promoted += f"<!-- openclaw-memory-promotion:k -->\n- {RULE}\n"
    claw.put("MEMORY.md", f"# Memory\n\n## Rules\n\n- {RULE}\n\n{promoted}")
    claw.put("AGENTS.md", sections(2, 8))
    claw.put("SOUL.md", "- Be kind.\n")

    proposal = claw.propose()

    assert "apply MEMORY.md §2" in proposal["menu"]
    soul = proposal["totals"]["SOUL.md"]
    assert (soul["current"], soul["projected"], soul["ceiling"]) == (10, 10, 20_000)


def test_the_command_in_a_shortfall_names_the_agent(tmp_path):
    codex = Project("codex", tmp_path)
    codex.put(codex.file, f"- {RULE}\n")
    codex.put(codex.home / "config.toml", "project_doc_max_bytes = 100\n")

    shown = codex.text("trim", "--force", "--target", "1").out

    assert re.search(r"shorten them: memtend --agent codex .*trim --model", shown)


def test_a_subfolders_pointer_says_where_its_path_starts(tmp_path):
    codex = Project("codex", tmp_path)
    inner = codex.put("api/AGENTS.md", sections(1, 8))

    codex.apply_menu(codex.squeeze())

    assert re.search(r"see `agent-notes/[a-z-]+\.md` in the project's root\n", inner.read_text())
