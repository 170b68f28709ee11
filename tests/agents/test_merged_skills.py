"""The real programs offer the skills that we say they do, and after a merge only the heir."""

import re

import pytest

from memtend.hosts.find import locate
from memtend.skills.library import Library
from tests.agents.claude_oracle import Claude
from tests.agents.codex_oracle import Codex
from tests.harness import memtend, skill_text

ODD = {
    "sk-nested/sk-second": "",
    "a/b/c/d/e/sk-sixth": "",
    "a/b/c/d/e/f/sk-seventh": "",
    "sk-hinted": "\nargument-hint: [tag] [index]",
    "sk-by-hand": "\ndisable-model-invocation: true",
    "sk-by-path": "\npaths: ['*.py']",
    "sk-off": "",
}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


@pytest.mark.parametrize(("agent", "root"), [("claude", ".claude"), ("codex", ".agents")])
def test_the_agent_is_offered_the_heir_and_no_absorbed_skill(agent, root, tmp_path, monkeypatch):
    real = Claude(tmp_path) if agent == "claude" else Codex(tmp_path)
    monkeypatch.setenv("HOME", str(real.home))
    skills = real.project / root / "skills"
    folders = {skills / name: "" for name in ("sk-heir", "sk-shared")}
    folders |= {real.config / "skills/sk-personal": ""}
    folders |= {skills / name: fields for name, fields in ODD.items()}
    for folder, fields in folders.items():
        put(folder / "SKILL.md", skill_text(folder.name, "Do it.\n", f"Does a job.{fields}"))
    put(skills / "sk-marked/SKILL.md", "\ufeff" + skill_text("sk-marked", "Do it.\n"))
    put(skills / "sk-bare/SKILL.md", "Do it.\n")
    put(real.config / "settings.json", '{"skillOverrides": {"sk-off": "off"}}')
    put(real.config / "config.toml", '[[skills.config]]\nname = "sk-off"\nenabled = false\n')

    where = "--agent", agent, "--home", real.config, "--project", real.project, "--json"
    merge = "skills", "merge", "sk-shared", "sk-personal", "--into", "sk-heir", "--model", "none"
    assert memtend(*where, "approve", memtend(*where, *merge).data["id"]).status == 0

    offered = set(re.findall(r"- (sk-[\w-]+)", real.talk("Done.").requests[0].text))
    assert offered & {"sk-heir", "sk-shared", "sk-personal"} == {"sk-heir"}
    library = Library(locate(real.config, agent, project=real.project))
    hidden = library.host_library.hidden(library.on_disk)
    live = (entry for entry in library.entries if not (entry.is_archived or entry in hidden))
    assert offered == {entry.name for entry in live if entry.name.startswith("sk-")}
