"""The doctor's checks of what the agent really sees."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from memtend.core.errors import MemtendError
from memtend.hosts.hermes.config import ENABLED_KEYS, read_config_or_defaults
from memtend.hosts.hermes.hidden_skills import hidden_skills
from memtend.hosts.hermes.idle_settings import idle_settings
from memtend.hosts.hermes.memory_scan import blocked_entries
from memtend.hosts.host import Host
from memtend.hosts.skills.catalog import read_catalog
from memtend.trim.audit import intended_note
from memtend.trim.snapshot import entry_name

_Found = tuple[Literal["ok", "warning"], str, str | None]


def check_sight(host: Host) -> list[_Found]:
    """The status, message and fix of each finding."""
    config = read_config_or_defaults(host)
    skills = read_catalog(host, config)
    hidden = hidden_skills(config, skills).values()
    found = list(_entries(host))
    found += [
        ("ok", f"The agent is not shown {store}.md, as {ENABLED_KEYS[store]} is off.", None)
        for store in host.documents
        if not config.is_loaded(store)
    ]
    found += [("warning", str(skill), skill.fix) for skill in hidden if not skill.intended]
    found += [("warning", *idle) for idle in idle_settings(config, {s.name for s in skills})]
    if note := intended_note(hidden):
        found.append(("ok", note, None))
    return found or [("ok", "No entry or skill was found to be hidden from the agent.", None)]


def _entries(host: Host) -> Iterator[_Found]:
    for store in host.documents:
        with suppress(MemtendError):  # the check of the memory files reports it
            file = host.read(store)
            blocks = blocked_entries(host, store, file)
            for index, text in enumerate(file.entries, 1):
                if block := blocks.get(text):
                    yield "warning", f"{entry_name(store, index)}: {block.reason}", block.mend
