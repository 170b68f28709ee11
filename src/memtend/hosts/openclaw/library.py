"""Find OpenClaw's skills, and the uses that it happens to have counted."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from memtend.core.text import printable
from memtend.hosts.file_host import FileHost
from memtend.hosts.layered_library import LayeredLibrary, Root, counted_use, field_at
from memtend.hosts.library import Entry, Reader, RecordedUse, Use
from memtend.hosts.loading import Reach
from memtend.hosts.openclaw.config import CONFIG_NAMES, Config, table
from memtend.hosts.openclaw.stored import rows_of
from memtend.hosts.settings import strings
from memtend.hosts.skills.folders import skill_folders

_USES = "SELECT skill_file, use_count, last_used_at_ms FROM skill_usage"
_LARGEST_BYTES = 256_000
_HUB_MARKS = (".clawhub", ".clawdhub")
_BUILT_IN = """
1password add-model-provider apple-notes apple-reminders bear-notes blogwatcher blucli
browser-automation camsnap canvas clawhub cloud-image-bake coding-agent configure-channel
control-ui crabbox-apps diagnose-gateway diagram-maker eightctl gemini gh-issues gifgrep github
gog goplaces healthcheck himalaya mcporter meme-maker model-usage nano-pdf node-connect
node-inspect-debugger notion obsidian obsidian-vault-maintainer openai-whisper
openai-whisper-api openhue oracle ordercli peekaboo python-debugpy sag sherpa-onnx-tts
skill-creator songsee sonoscli spike spotify-player summarize taskflow taskflow-inbox-triage
things-mac tmux trello visualize weather wiki-maintainer xurl
"""


class OpenClawLibrary(LayeredLibrary):
    running_fields = ("user-invocable", "command-dispatch", "command-tool", "command-arg-mode")
    depth = 6

    def __init__(self, host: FileHost, config: Config) -> None:
        super().__init__(host)
        self._config, self._state = config, config.folder
        self._database = config.folder / "state" / "openclaw.sqlite"

    @cached_property
    def _agent_id(self) -> str | None:
        return self._config.agent_for(self.host.home).id

    def _setting(self, *keys: str) -> object:
        return field_at(self._config.values, "skills", *keys)

    def _folders(self, key: str) -> list[Path]:
        return list(map(self._config.path, strings(self._setting("load", key))))

    def layers(self) -> Iterator[Root]:
        host, own = self.host, Reach(self.host.root)
        yield Root(host.skills, own)
        yield Root(host.home / ".agents" / "skills", own)
        if self._state == Path(os.path.realpath(Path.home() / ".openclaw")):
            yield Root(Path.home() / ".agents" / "skills")
        yield Root(self._state / "skills")
        if self._agent_id:
            yield Root(self._state / "agents" / self._agent_id / "agent" / "workshop-skills", own)
        yield from (Root(folder, is_shared=True) for folder in self._folders("extraDirs"))

    def installer(self, name: str, folder: str) -> Literal["hub", "bundled"] | None:
        is_from_hub = any(os.path.exists(f"{folder}/{mark}/origin.json") for mark in _HUB_MARKS)
        return "hub" if is_from_hub else None

    def other_names(self) -> Collection[str]:
        elsewhere = skill_folders([self._state / "extensions", self._state / "plugin-skills"])
        return {*_BUILT_IN.split(), *map(os.path.basename, elsewhere)}

    def key_in(self, fields: Mapping[Any, Any]) -> str:
        return key if isinstance(key := _own_block(fields).get("skillKey"), str) else ""

    def condition_in(self, fields: Mapping[Any, Any]) -> str:
        block = _own_block(fields)
        needs = {} if block.get("always") is True else table(block.get("requires"))
        gates = {"os": block.get("os"), **{f"requires.{key}": needs[key] for key in needs}}
        said = [f"{key}: {', '.join(strings(value))}" for key, value in gates.items() if value]
        if fields.get("disable-model-invocation") in (True, "true"):
            said.append("disable-model-invocation")
        return "; ".join(said)

    def why_dropped(self, entry: Entry) -> str | None:
        largest = self._setting("limits", "maxSkillFileBytes")
        largest = largest if isinstance(largest, int) else _LARGEST_BYTES
        with suppress(OSError):
            if entry.path.stat().st_size > largest:
                return f"OpenClaw skips it, as its SKILL.md is over {largest:,} bytes."
        if self._escapes(Path(entry.folder)):
            return (
                "OpenClaw skips it, as a link leads out of its folder of skills. "
                "Copy it in, or list its target in skills.load.allowSymlinkTargets."
            )
        return super().why_dropped(entry)

    def _escapes(self, folder: Path) -> bool:
        real = Path(os.path.realpath(folder))
        if not Path(os.path.realpath(folder / "SKILL.md")).is_relative_to(real):
            return True
        root = self.root_of(folder)
        if root is None or not (root.reach.folder or root.is_shared):
            return False
        allowed = [Path(os.path.realpath(root.path)), *self._folders("allowSymlinkTargets")]
        return not any(map(real.is_relative_to, allowed))

    def is_switched_off(self, entry: Entry) -> bool:
        header = entry.headers[0]
        if self._allowed is not None and header.name not in self._allowed:
            return True
        return self._setting("entries", header.key or header.name, "enabled") is False

    @cached_property
    def _allowed(self) -> list[str] | None:
        """The only skills that the agent may see, if its settings list them."""
        names = self._config.settings_of(self._agent_id).get("skills")
        return strings(names) if isinstance(names, list) else None

    def uses(self, read: Reader) -> Iterator[Use]:
        if self._allowed:
            yield Use(
                "setting", "the agent's list of skills", tuple(self._allowed), needs_them=False
            )
        entries = table(self._setting("entries"))
        yield Use("setting", "skills.entries", tuple(entries), needs_them=False)

    def side_files(self) -> list[Path]:
        return [self._state / name for name in CONFIG_NAMES]

    def recorded_use(self, entry: Entry) -> RecordedUse | None:
        return self._uses.get(os.path.realpath(entry.path)) if self._uses else None

    @cached_property
    def _uses(self) -> dict[str, RecordedUse | None]:
        """By each SKILL.md's real path. A use without the gateway is not counted."""
        rows = rows_of(self._database, _USES)
        return {os.path.realpath(printable(str(file))): counted_use(*use) for file, *use in rows}


def _own_block(fields: Mapping[Any, Any]) -> Mapping[str, Any]:
    return table(
        field_at(fields, "metadata", "openclaw") or field_at(fields, "metadata", "clawdbot")
    )
