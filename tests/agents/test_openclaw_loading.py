"""What memtend says that OpenClaw loads is what the real program sends."""

import json
import os
import random
import re
import subprocess

import pytest

from memtend.core.text import utf16_length
from memtend.hosts.agent_model import open_text_model
from memtend.hosts.find import locate
from memtend.hosts.openclaw.config import Agent
from memtend.hosts.openclaw.cutting import cut_to
from memtend.hosts.openclaw.loading import LOAD_ORDER, cap_of, share_of
from tests.agents.openclaw_oracle import OpenClaw
from tests.harness import memtend

WORDS = ("tide", "never", "commit", "記録", "禁止", "🦞", "naïve", "PR", "harbour", " ", "\u00a0")
STARTS = ("- ", "- ", "1. ", "## ", "", "", "  * ", "\n", "```\n")
ASK_ITS_OWN_FUNCTION = """
import fs from "node:fs";
const exported = Object.values(await import(process.argv[1]));
const build = exported.find((one) => one.name === "buildBootstrapContextFiles");
const cases = JSON.parse(fs.readFileSync("cases.json", "utf8"));
process.stdout.write(JSON.stringify(cases.map(([files, caps]) => build(files, caps))));
"""


@pytest.fixture
def openclaw(tmp_path):
    return OpenClaw(tmp_path)


def bullets(name, size, line_end="\n"):
    """A file of exactly this many units, in which each bullet starts and ends with its own word."""
    text = f"# {name}{line_end}"
    for number in range(size):
        filler = "must hold" if number % 7 == 0 else "🦞 in the harbour " * (number % 20)
        line = f"- <{name}.{number} {filler} {name}.{number}>{line_end}"
        if utf16_length(text + line) > size - 2:
            break
        text += line
    return text + "# ".ljust(size - utf16_length(text), "x") + line_end * 2


def check(openclaw, files, agent="main", agents=None, workspace="workspace"):
    """Compare each file, and each entry, with the request. Give what is cut from each file."""
    folder = openclaw.state / workspace
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())

    sent = openclaw.preloaded(agent, agents)

    host, cut = locate(openclaw.state, "openclaw", project=folder), {}
    for name in host.documents:
        contents = host.read(name)
        loading = host.loading(name, contents)
        for piece in loading.shown:
            # Once it has cut a file, OpenClaw evens out the line ends.
            evened = re.sub(r"\n{3,}", "\n\n", piece).replace("\r\n", "\n")
            assert f"## {folder / name}\n{evened}\n" in sent, name
        missing = {at for at, entry in enumerate(contents.entries) if not is_in(entry, sent)}
        everything = set(range(len(contents.entries)))
        assert missing == (everything if loading.why_not else set(loading.hidden)), name
        cut[name] = "all" if loading.why_not else bool(re.search("truncated", loading.shown[0]))
    return cut


def is_in(entry, sent):
    return entry in sent or " ".join(entry.split()) in sent


@pytest.mark.parametrize("over", [-1, 0, 1])
def test_files_around_their_own_caps(openclaw, over):
    sizes = {"AGENTS.md": 20_000, "USER.md": 4_000, "MEMORY.md": 20_000}
    files = {name: bullets(name, size + over) for name, size in sizes.items()}

    assert check(openclaw, files) == dict.fromkeys(sizes, over > 0)


@pytest.mark.parametrize("over", [-1, 0, 1])
def test_files_around_the_total(openclaw, over):
    sizes = dict(zip(LOAD_ORDER, (19_000, 18_000, 3_000, 3_500, 0, 16_500 + over), strict=True))
    files = {name: bullets(name, size) for name, size in sizes.items() if size}
    agents = {"defaults": {"skipBootstrap": False}}

    assert check(openclaw, files, agents=agents) == dict.fromkeys(files, False) | {
        "MEMORY.md": over > 0
    }


def test_a_further_agent_with_its_own_caps_and_untidy_files(openclaw):
    agents = {
        "ownership": "explicit",
        "defaults": {"bootstrapMaxChars": 9_000, "bootstrapTotalMaxChars": 15_000},
        "entries": {"main": {}, "work": {"bootstrapMaxChars": 5_000}},
    }
    files = {
        "AGENTS.md": bullets("AGENTS.md", 16_000, "\r\n"),
        "USER.md": "\ufeff" + bullets("USER.md", 6_000, "\r\n"),
        "BOOTSTRAP.md": bullets("BOOTSTRAP.md", 3_000),
        "MEMORY.md": bullets("MEMORY.md", 4_900),
        "TOOLS.md": bullets("TOOLS.md", 300),
        "HEARTBEAT.md": bullets("HEARTBEAT.md", 300),
    }

    cut = check(openclaw, files, "work", agents, "workspace-work")

    assert cut == {
        **dict.fromkeys(("AGENTS.md", "USER.md", "MEMORY.md"), True),
        **dict.fromkeys(("TOOLS.md", "HEARTBEAT.md"), "all"),
        "BOOTSTRAP.md": False,
    }


def test_links_are_not_read_and_still_cost_room(openclaw):
    folder = openclaw.state / "workspace"
    folder.mkdir()
    for name in ("AGENTS", "SOUL"):
        (folder / f"{name}.txt").write_text(bullets(name, 300))
    (folder / "AGENTS.md").symlink_to("AGENTS.txt")
    os.link(folder / "SOUL.txt", folder / "SOUL.md")
    agents = {"defaults": {"bootstrapTotalMaxChars": 2_000}}

    cut = check(openclaw, {"MEMORY.md": bullets("MEMORY.md", 1_900)}, agents=agents)

    assert cut == {"AGENTS.md": "all", "SOUL.md": "all", "MEMORY.md": True}


def test_a_thousand_workspaces_are_cut_as_its_own_function_cuts_them(openclaw, tmp_path):
    chance = random.Random(1)

    def line():
        words = chance.choices(WORDS, k=chance.choice([0, 2, 5, 9, 70]))
        return chance.choice(STARTS) + " ".join(words) + chance.choice(["\n", "\n", "\r\n"])

    def workspace():
        texts = {n: "".join(line() for _ in range(chance.randrange(60))) for n in LOAD_ORDER}
        texts[chance.choice(["AGENTS.md", "SOUL.md", "IDENTITY.md"])] = None
        caps = (chance.randrange(64, most) for most in (chance.choice([400, 5_000]), 12_000))
        return texts, Agent("main", tmp_path, *caps, loads_files=True)

    workspaces = [workspace() for _ in range(1_000)]
    cases = [
        (
            [
                {
                    "name": name,
                    "path": f"{tmp_path}/{name}",
                    "content": text,
                    "missing": text is None,
                }
                for name, text in texts.items()
            ],
            {"maxChars": agent.file_cap, "totalMaxChars": agent.total_cap},
        )
        for texts, agent in workspaces
    ]
    modules = (openclaw.packages / "openclaw/dist").glob("bootstrap-*.mjs")
    [module] = [m for m in modules if "function buildBootstrapContextFiles" in m.read_text()]
    (openclaw.home / "cases.json").write_text(json.dumps(cases))
    printed = subprocess.check_output(
        [openclaw.node, "--input-type=module", "--eval", ASK_ITS_OWN_FUNCTION, module],
        env={"HOME": str(openclaw.home)},
        cwd=openclaw.home,
    )

    for (texts, agent), files in zip(workspaces, json.loads(printed), strict=True):
        sent = {os.path.basename(file["path"]): file["content"] for file in files}
        for name in filter(texts.get, texts):
            room = min(cap_of(name, agent), share_of(name, texts, agent).room)
            assert sent.get(name, "") == (
                cut_to(room, name, texts[name]).text if room >= 64 else ""
            )


def test_its_model_is_asked_one_question_with_no_tools_and_no_memory(openclaw, monkeypatch):
    (openclaw.state / "workspace").mkdir()
    (openclaw.state / "workspace/MEMORY.md").write_text("- The boat is called Petrel.\n")
    question = "記録 'it' \"all\" $HOME\n" * 4_000

    with openclaw.environment('{"answer": "🦞"}') as (variables, requests):
        for name in list(os.environ):
            monkeypatch.delenv(name)
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        model = open_text_model("openclaw", None, lambda: locate(openclaw.state, "openclaw"))
        reply = model("--help is no option here.", [question], [])

    [request] = requests
    [message] = request.body["messages"]
    assert reply.text == '{"answer": "🦞"}'
    assert message["content"].strip() == f"--help is no option here.\n\n{question}".strip()
    assert "tools" not in request.body


def test_its_untouched_templates_raise_no_flag(openclaw):
    templates = openclaw.packages / "openclaw" / "docs" / "reference" / "templates"
    workspace = openclaw.state / "workspace"
    workspace.mkdir()
    for name in ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "BOOTSTRAP.md"):
        _, _, body = (templates / name).read_text().split("---\n", 2)
        (workspace / name).write_text(body)

    report = memtend("--agent", "openclaw", "--home", openclaw.state, "audit", "--json").data

    assert (len(report["stores"]), report["flags"]) == (5, [])
