"""A project of Claude Code's, and the calls that its hook would get."""

import json
import re
import subprocess

from memtend.agent.hooks.answer import answer
from memtend.agent.hooks.calls import Call
from tests.harness import memtend

INDEX = "# Memory\n\n- [Wiki](wiki.md) — where the team's wiki is\n"


def topic(name, body):
    return f"---\nname: {name}\ndescription: About {name}\ntype: project\n---\n\n{body}\n"


class Gated:
    def __init__(self, folder):
        self.home, self.project = folder / "user" / ".claude", folder / "my project"
        self.memory = self.home / "projects" / re.sub(r"\W|_", "-", str(self.project)) / "memory"
        self.index, self.rules = self.memory / "MEMORY.md", self.project / "CLAUDE.md"
        self.settings = self.home / "settings.json"
        self.project.mkdir(parents=True)
        self.put(self.index, INDEX)
        self.put(self.memory / "wiki.md", topic("wiki", "The wiki is on the intranet."))
        self.put(self.rules, "# Rules\n\n- Never deploy on a Friday.\n- Staging is on port 8443.\n")

    def put(self, path, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def git(self, *words):
        who = ["-c", "user.name=T", "-c", "user.email=t@example.com"]
        subprocess.run(["git", *who, *words], cwd=self.project, check=True, capture_output=True)

    def call(self, tool, cwd=None, session="one", **given):
        """Give what the agent is told, or None if the call goes ahead."""
        call = Call("PreToolUse", tool, given, str(cwd or self.project), session)
        reply = answer("claude", call, str(self.home))
        if reply is None:
            return None
        fields = json.loads(reply)["hookSpecificOutput"]
        assert fields["permissionDecision"] == "deny"
        return fields["permissionDecisionReason"]

    def write(self, path, content, **more):
        return self.call("Write", file_path=str(path), content=content, **more)

    def edit(self, path, old, new, **more):
        return self.call("Edit", file_path=str(path), old_string=old, new_string=new, **more)

    def remember(self, name, body, **more):
        """Write a topic and then its line, as the agent does, and give their id."""
        self.write(self.memory / f"{name}.md", topic(name, body), **more)
        line = f"- [{name.title()}]({name}.md) — all about {name}\n"
        return id_in(self.write(self.index, self.index.read_text() + line, **more))

    def run(self, *words, project=None):
        where = ["--home", self.home, "--project", project or self.project]
        return memtend(*words, "--agent", "claude", *where, "--json")

    def do(self, *words, **more):
        ran = self.run(*words, **more)
        assert ran.status == 0, ran.out
        return ran.data

    def items(self, **more):
        return self.do("review", "--list", **more)["items"]

    def warnings(self):
        return {one["kind"]: one["message"] for item in self.items() for one in item["warnings"]}


def id_in(reason):
    return re.search(r" as ([0-9a-f]{8})\b", reason)[1]
