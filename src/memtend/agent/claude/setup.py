"""Say how the gate, the notes and the trim skill go into Claude Code's settings."""

from collections.abc import Iterator
from pathlib import Path

from memtend.agent.hooks.setup import Installed, Setup
from memtend.client.setup import Finding, Host, has_hooks_off

_FILES = "(CLAUDE|CLAUDE[.]local|AGENTS)[.]md"
_FOLDERS = "[.]claude/(rules|skills|commands|projects/[^/]+/memory)/"
# In JSON a text's own quotes are escaped, so what a file is to hold cannot pass for its path.
_BY_A_FILE_TOOL = f'"(file|notebook)_path": ?"({{places}}["/]|([^"]*/)?({_FILES}"|{_FOLDERS}))'
_BY_A_SHELL = f'"command": ?"([^"\\\\]|\\\\.)*(>|tee( -a)? ) *[^ ]*({{places}}|{_FILES}|{_FOLDERS})'


def _checks(host: Host, hook: Installed) -> Iterator[Finding]:
    for name in ("settings.json", "settings.local.json"):
        path = (host.project or host.home) / ".claude" / name
        if path != host.hooks_file and has_hooks_off(path):
            message = f"{path} has disableAllHooks, so no write waits in this project."
            yield Finding("problem", message, "Take that setting out.")


SETUP = Setup(
    agent="claude",
    title="Claude Code",
    file="settings.json",
    matcher="Write|Edit|MultiEdit|NotebookEdit|Bash",
    last_resort=f"{_BY_A_FILE_TOOL}|{_BY_A_SHELL}",
    closing="Start Claude Code anew.",
    fields={"onFailure": "block"},
    checks=_checks,
    brings_notes=True,
    skill=Path(__file__).with_name("SKILL.md"),
)
