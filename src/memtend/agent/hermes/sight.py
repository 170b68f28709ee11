"""The doctor's checks of what the agent really sees."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from memtend.core.errors import MemtendError
from memtend.profile.catalog import read_catalog
from memtend.profile.config import ENABLED_KEYS, read_config_or_defaults
from memtend.profile.hidden_skills import hidden_skills
from memtend.profile.home import STORES, Profile
from memtend.profile.idle_settings import idle_settings
from memtend.profile.memory_file import read_memory
from memtend.profile.memory_scan import blocked_entries
from memtend.trim.audit import intended_note
from memtend.trim.snapshot import entry_name

_Found = tuple[Literal["ok", "warning"], str, str | None]


def check_sight(profile: Profile) -> list[_Found]:
    """The status, message and fix of each finding."""
    config = read_config_or_defaults(profile)
    skills = read_catalog(profile, config)
    hidden = hidden_skills(config, skills).values()
    found = list(_entries(profile))
    found += [
        ("ok", f"The agent is not shown {store}.md, as {ENABLED_KEYS[store]} is off.", None)
        for store in STORES
        if not config.is_loaded(store)
    ]
    found += [("warning", str(skill), skill.fix) for skill in hidden if not skill.intended]
    found += [("warning", *idle) for idle in idle_settings(config, {s.name for s in skills})]
    if note := intended_note(hidden):
        found.append(("ok", note, None))
    return found or [("ok", "No entry or skill was found to be hidden from the agent.", None)]


def _entries(profile: Profile) -> Iterator[_Found]:
    for store in STORES:
        with suppress(MemtendError):  # the check of the memory files reports it
            file = read_memory(profile, store)
            blocks = blocked_entries(profile, store, file)
            for index, text in enumerate(file.entries, 1):
                if block := blocks.get(text):
                    yield "warning", f"{entry_name(store, index)}: {block.reason}", block.mend
