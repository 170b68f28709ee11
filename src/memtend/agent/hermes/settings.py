"""What an install changes in config.yaml, and how an uninstall takes it back."""

from collections.abc import Sequence
from typing import NamedTuple

from memtend.core.records import Record
from memtend.gate.switches import switch_key
from memtend.profile.config_edit import with_setting
from memtend.profile.config_revert import (
    Prior,
    prior_of,
    restored,
    value_at,
    with_item,
    without_item,
)
from memtend.profile.pending import SUBSYSTEMS

NAME = "memtend"
ENABLED, DISABLED, SERVER = "plugins.enabled", "plugins.disabled", f"mcp_servers.{NAME}"


class Replaced(Record, frozen=True):
    """What the settings were before."""

    priors: tuple[Prior, ...] = ()
    was_disabled: bool = False


class Edit(NamedTuple):
    text: str
    replaced: Replaced
    changes: list[str]


def installed(text: str, earlier: Replaced, *, gate: bool, server: Sequence[str] | None) -> Edit:
    """`earlier` is from an earlier install, and `server` the command of our MCP server."""
    priors, changes = {prior.key: prior for prior in earlier.priors}, []
    for key in (switch_key(subsystem) for subsystem in SUBSYSTEMS if gate):
        if value_at(text, key) is not True:
            priors.setdefault(key, prior_of(text, key))
            text = with_setting(text, key, True)
            changes.append(f"turn {key} on, so that those writes wait for you")
    if (edited := with_item(text, ENABLED, NAME)) != text:
        if not value_at(text, ENABLED):  # or else it is enough to take the item out again
            priors.setdefault(ENABLED, prior_of(text, ENABLED))
        text = edited
        changes.append(f"add {NAME} to {ENABLED}")
    is_disabled = (edited := without_item(text, DISABLED, NAME)) != text
    if is_disabled:
        text = edited
        changes.append(f"take {NAME} out of {DISABLED}")
    if not server and SERVER in priors:
        text = restored(text, priors.pop(SERVER))
        changes.append(f"take {SERVER} out")
    # A server of this name that the owner set up is theirs.
    if server and (SERVER in priors or value_at(text, SERVER) is None):
        wanted = {f"{SERVER}.command": server[0], f"{SERVER}.args": list(server[1:])}
        if any(value_at(text, key) != value for key, value in wanted.items()):
            priors.setdefault(SERVER, prior_of(text, SERVER))
            for key, value in wanted.items():
                text = with_setting(text, key, value)
            changes.append(f"set {SERVER}, which Hermes uses if it has its MCP client")
    return Edit(
        text, Replaced(tuple(priors.values()), earlier.was_disabled or is_disabled), changes
    )


def uninstalled(text: str, replaced: Replaced) -> Edit:
    """A switch that the owner has changed since stays as they left it."""
    changes = []
    for prior in reversed(replaced.priors):
        value = value_at(text, prior.key)
        is_ours = value == [NAME] if prior.key == ENABLED else prior.key == SERVER or value is True
        if is_ours and value is not None:
            text = restored(text, prior)
            changes.append(f"put {prior.key} back as it was")
    if (edited := without_item(text, ENABLED, NAME)) != text:
        text = edited
        changes.append(f"take {NAME} out of {ENABLED}")
    if replaced.was_disabled and (edited := with_item(text, DISABLED, NAME)) != text:
        text = edited
        changes.append(f"put {NAME} back in {DISABLED}")
    return Edit(text, Replaced(), changes)
