import pytest

from memtend.agent.mcp.toolbox import Toolbox, parse_grant
from memtend.hosts.hermes.host import locate
from tests.harness import memtend, skill_text

COMMANDS = [
    *("audit", "trim --force", "status", "doctor", "review --list", "drift", "log", "undo", "tick"),
    *("recall tea", "memory pending", "skills list", "skills sweep", "config set a.b 1", "hold"),
    *("uninstall hermes --yes", "serve --port 0"),
]
SET_UP = ["init", "install hermes --yes"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "folder").mkdir()
    return tmp_path / "folder"


def put(folder, name, text=""):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


@pytest.mark.parametrize("words", [*COMMANDS, *SET_UP])
def test_another_programs_folder_is_refused_and_left_alone(folder, words):
    put(folder, "config.yaml", "server: {memory: 4g}")
    put(folder, "skills/a/SKILL.md")
    put(folder, "CLAUDE.md")
    before = set(folder.rglob("*"))
    ran = memtend("--home", folder, "--json", *words.split())
    assert ran.code == "ERR_NOT_FOUND"
    assert "is not a Hermes profile" in ran.out
    assert set(folder.rglob("*")) == before


@pytest.mark.parametrize("words", ["audit", "trim", "status", "doctor", "skills list"])
def test_looking_at_an_empty_folder_creates_nothing(folder, words):
    ran = memtend("--home", folder, "--json", *words.split())
    assert "is not a Hermes profile yet" in ran.out
    assert not any(folder.iterdir())


def test_the_mcp_server_takes_an_empty_folder(folder):
    assert Toolbox(folder, None, parse_grant("all")).listing()


@pytest.mark.parametrize("config", ["model: resnet50\nlr: 0.1", "memory: 4g", ""])
def test_a_project_with_a_config_is_no_profile(folder, config):
    put(folder, "config.yaml", config)
    put(folder, "train.py")
    assert memtend("--home", folder, "--json", "audit").code == "ERR_NOT_FOUND"


@pytest.mark.parametrize(
    "files",
    [
        {"config.yaml": ""},
        {"config.yaml": "model: some/model", "logs/agent.log": ""},
        {"config.yaml": "plugins:\ntoolsets:", "SOUL.md": "", "state.db": ""},
        {"config.yaml": "memory:\n  write_approval: true", "notes.txt": ""},
        {"skills/a/SKILL.md": "", ".git/HEAD": "", "README.md": ""},
    ],
)
def test_a_profile_needs_no_memories(folder, files):
    for name, text in files.items():
        put(folder, name, text)
    assert locate(folder).home == folder


@pytest.mark.parametrize(
    "words", [*SET_UP, "memory add Tea.", "config set a.b 1", "skills create a --file {}"]
)
def test_writing_takes_an_empty_folder(folder, words):
    put(folder.parent, "a.md", skill_text("a", "Brew it."))
    assert memtend("--home", folder, *words.format(folder.parent / "a.md").split()).status == 0
    assert memtend("--home", folder, "audit").status == 0


@pytest.mark.parametrize(
    ("name", "text"),
    [("memories/USER.md", ""), ("skills/a/SKILL.md", ""), ("config.yaml", "a: 1\nmemory: [oops")],
)
def test_a_profile_made_by_hand_is_one(folder, name, text):
    put(folder, name, text)
    assert locate(folder).home == folder


def test_hermess_own_places_are_profiles_before_its_first_run(folder):
    (work := folder / ".hermes/profiles/work").mkdir(parents=True)
    assert [locate(path).home for path in (work, folder / ".hermes")] == [work, folder / ".hermes"]


def test_the_corpus_needs_no_profile(folder, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(folder))
    assert memtend("--repo", folder.with_name("corpus"), "corpus", "init").status == 0
    assert memtend("--repo", folder.with_name("corpus"), "log").status == 0
    assert not any(folder.iterdir())
