"""Say how the gate goes into Codex's hooks.json, and check that Codex will run it."""

from collections.abc import Iterator

from memtend.agent.codex.hook import NOTE_TOOL
from memtend.agent.hooks.setup import Installed, Setup
from memtend.client.setup import Finding, Host
from memtend.hosts.codex.config import read_config
from memtend.hosts.codex.host import Codex
from memtend.hosts.codex.trust import has_hooks_on, trust_in

_FILE = "AGENTS([.]override)?[.]md"
_FOLDERS = "[.](agents/skills|codex/(skills|memories))/"
# In JSON a patch's line ends are escaped, and a line that a file is to hold starts with a sign.
_HEADER = "\\\\n[*]{3} ((Add|Update|Delete) File|Move to): "
_BY_A_PATCH = f'{_HEADER}({{places}}|([^\\\\"]*/)?({_FILE} *\\\\|{_FOLDERS}))'
_BY_A_SHELL = f'"tool_name": ?"Bash".*(>|tee( -a)? ) *[^ ]*({{places}}|{_FILE}|{_FOLDERS})'
_BY_THE_NOTE_TOOL = f'"tool_name": ?"{NOTE_TOOL}"'
_TRUST_IT = "Start Codex, type /hooks, and trust memtend's hook."
_WHY_SKIPPED = {
    "untrusted": "The hook is not trusted",
    "modified": "The hook is not trusted in its present form",
    "disabled": "The hook is disabled",
}


def _checks(host: Host, hook: Installed) -> Iterator[Finding]:
    assert isinstance(host, Codex)
    if not has_hooks_on(host.config):
        message = "features.hooks is false in Codex's config.toml, so no write waits."
        yield Finding("problem", message, "Take that setting out.")
    # A project's own settings cannot trust a hook.
    trust = trust_in(read_config(host.home), host.hooks_file, hook)
    if trust == "trusted":
        yield Finding("ok", "Codex trusts the hook.")
    else:
        message = f"{_WHY_SKIPPED[trust]}, so Codex skips it and no write waits."
        yield Finding("problem", message, _TRUST_IT)


SETUP = Setup(
    agent="codex",
    title="Codex",
    file="hooks.json",
    matcher=f"apply_patch|Bash|{NOTE_TOOL}",
    last_resort=f"{_BY_A_PATCH}|{_BY_A_SHELL}|{_BY_THE_NOTE_TOOL}",
    closing=f"{_TRUST_IT} Until you do, Codex skips it; memtend never grants that itself.",
    fields={"onFailure": "block"},
    warnings=(
        "Codex lets a write through if a hook crashes, unless it is a release that honours "
        "onFailure. So this hook catches memtend's own failures, and then refuses a write to "
        "memory. Drift watch reports one that gets past.",
    ),
    checks=_checks,
    if_hooks_move=(
        "Codex trusts a hook by its position, and yours move up. Trust them again with /hooks."
    ),
)
