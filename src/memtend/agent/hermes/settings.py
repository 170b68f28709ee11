"""What an install changes in config.yaml, and how an uninstall takes it back."""

from collections.abc import Sequence
from typing import NamedTuple

from memtend.client.setup import SUBSYSTEMS, model_key, with_setting
from memtend.core.records import Record
from memtend.hosts.hermes.config_revert import (
    Prior,
    prior_of,
    restored,
    value_at,
    with_item,
    without_item,
)

NAME = "memtend"
ENABLED, DISABLED, SERVER = "plugins.enabled", "plugins.disabled", f"mcp_servers.{NAME}"
MODEL, OWN_MODEL = model_key("trim"), "hermes"
_MODEL_NOTICE = (
    f"set {MODEL} to {OWN_MODEL}: each week, and on /memtend trim, the text of your memory and "
    "passages of your skills go to your agent's own model provider, at your cost "
    "(--no-model leaves this out)"
)


class Replaced(Record, frozen=True):
    """What the settings were before."""

    priors: tuple[Prior, ...] = ()
    was_disabled: bool = False

    @property
    def has_set_model(self) -> bool:
        return any(prior.key == MODEL for prior in self.priors)


class Edit(NamedTuple):
    text: str
    replaced: Replaced
    changes: list[str]


def installed(
    text: str, earlier: Replaced, *, gate: bool, server: Sequence[str] | None, model: bool | None
) -> Edit:
    """Edit the settings for an install.

    `earlier` is from an earlier install, and `server` the command of our MCP server.
    `model` says whether the trim is to have the agent's model. None leaves that as it is.
    """
    priors, changes = {prior.key: prior for prior in earlier.priors}, []
    for key in (f"{subsystem}.write_approval" for subsystem in SUBSYSTEMS if gate):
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
    if model and not _is_written(text, MODEL):
        priors[MODEL] = prior_of(text, MODEL)
        text = with_setting(text, MODEL, OWN_MODEL)
        changes.append(_MODEL_NOTICE)
    if model is False and (prior := priors.pop(MODEL, None)) and _is_ours(text, MODEL):
        text = restored(text, prior)
        changes.append(f"take {MODEL} out, so that the rules alone trim")
    return Edit(
        text, Replaced(tuple(priors.values()), earlier.was_disabled or is_disabled), changes
    )


def uninstalled(text: str, replaced: Replaced) -> Edit:
    """Take an install's edits back. A switch that the owner has changed since stays."""
    changes = []
    for prior in reversed(replaced.priors):
        if _is_ours(text, prior.key):
            text = restored(text, prior)
            changes.append(f"put {prior.key} back as it was")
    if (edited := without_item(text, ENABLED, NAME)) != text:
        text = edited
        changes.append(f"take {NAME} out of {ENABLED}")
    if replaced.was_disabled and (edited := with_item(text, DISABLED, NAME)) != text:
        text = edited
        changes.append(f"put {NAME} back in {DISABLED}")
    return Edit(text, Replaced(), changes)


def _is_ours(text: str, key: str) -> bool:
    """Whether a setting is still as an install made it."""
    value = value_at(text, key)
    if key == SERVER:
        return value is not None
    if key in (ENABLED, MODEL):
        return bool(value == ([NAME] if key == ENABLED else OWN_MODEL))
    return value is True


def _is_written(text: str, key: str) -> bool:
    """Whether the key is there, even if empty, which is how an owner says: none."""
    section, _, name = key.rpartition(".")
    values = value_at(text, section)
    return isinstance(values, dict) and name in values
