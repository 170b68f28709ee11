"""Gather the skills of a merge: which one stays, and where the others' files go."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import permutations
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.wording import listed
from memtend.gate.cautions import Caution
from memtend.hosts.library import Entry
from memtend.hosts.skills.folders import ASSET_FOLDERS
from memtend.hosts.skills.loose_text import read_loosely
from memtend.hosts.skills.recipe import SkillText, split_skill
from memtend.hosts.staged import invalid
from memtend.judge.skills.accounting import Lost
from memtend.judge.skills.mentions import Names, find_mentions
from memtend.judge.skills.repair import repaired
from memtend.skills.library import Library
from memtend.skills.tidy.audience import shared_with_team
from memtend.skills.tidy.repoint import renamed
from memtend.skills.tidy.source import Source, read_source
from memtend.store.draft import Draft
from memtend.store.skill_folders import SKILL_FILE, SkillFolders
from memtend.store.watched import file_status, identify, is_credential_file
from memtend.text.markdown import read_outline
from memtend.text.secrets.find import PLACEHOLDER, mask_secrets, secret_values

_NAMED = 8
_PROSE = (".md", ".txt", "")
_SUBFOLDER = re.compile(rf"\b(?:{'|'.join(sorted(ASSET_FOLDERS))})/[\w.-]+")
_IN_OWN_FOLDER = r"(?:(?<![\w./~-])|(?<=(?<![\w.])\./)|(?<=DIR/)|(?<=DIR\}/)|(?<=baseDir\}/))"
"""What stands before a path that starts in the skill's folder, and in no other."""


class Members:
    """The skills of one merge. The `heir` is one of them, or a new skill that takes in all."""

    def __init__(self, library: Library, names: Sequence[str], into: str) -> None:
        self.library = library
        staying = library.lookup(into)
        staying = None if staying is None or staying.is_archived else staying
        entries = dict.fromkeys([*filter(None, [staying]), *map(library.find_live, names)])
        if not 2 <= len(entries) <= limits.MERGED_SKILLS:
            problem = f"A merge takes 2 to {limits.MERGED_SKILLS} skills."
            raise MemtendError("ERR_INVALID_FLAG", problem, "See: memtend skills check")
        self.sources = [read_source(library, entry) for entry in entries]
        self.absorbed = self.sources[1:] if staying else self.sources
        self.heir = staying.name if staying else into
        self.folder = self.sources[0].folder if staying else self._new_folder(into)
        self._check_sources()
        self.copies: dict[str, str] = {}
        """The absorbed skills' files, by their names in the heir."""
        self.moved: dict[str, str] = {}
        self.notes: list[str] = []
        self.left_behind: list[Lost] = []
        self._new_names = {source.folder: self._place(source) for source in self.absorbed}

    @property
    def names(self) -> tuple[str, ...]:
        return (self.heir, *(source.entry.name for source in self.absorbed))

    @property
    def declared_name(self) -> str:
        """The name in the heir's front matter, which need not be the one that it is listed by."""
        first = self.sources[0]
        if first.folder != self.folder:
            return self.heir
        return split_skill(first.text).name(first.entry.folder_name)

    @property
    def bases(self) -> dict[str, str]:
        return {source.folder: source.fingerprint for source in self.sources}

    @cached_property
    def texts(self) -> dict[str, SkillText]:
        """Each one's text by its name, repaired, and naming skills and files as they will be."""
        texts = {}
        for source in self.sources:
            mended = repaired(source.text, self._secrets)
            self.notes += (f"In {source.entry.name}, first: {what}." for what in mended.mended)
            moved = _with_new_files(mended.text, source, self._new_names.get(source.folder, {}))
            texts[source.entry.name] = text = split_skill(self.repointed(moved))
            if text.flaw or any(block.is_unclosed for block in read_outline(moved).code):
                cause = text.flaw.message if text.flaw else "it leaves a code fence open"
                problem = f"{source.entry.name} cannot be merged, as {cause}."
                raise MemtendError("ERR_INVALID_WRITE", problem, "Mend that first.")
        return texts

    def repointed(self, text: str) -> str:
        """Name the heir wherever a text names an absorbed skill or its folder."""
        folders = {source.folder: self.folder for source in self.absorbed}
        names = {name: self.heir for s in self.absorbed for name in self.library.names(s.entry)}
        return renamed(_replaced(text, folders, before=r"(?<![\w.-])"), names)

    def doubts(self, merged: str) -> Iterator[Caution]:
        """Warn of what the members themselves make risky, whoever writes the `merged` text."""
        library, hidden = self.library, self.library.host_library.hidden(self.library.on_disk)
        for source in self.absorbed:
            name = source.entry.name
            if source.entry in hidden and self.sources[0].entry not in hidden:
                yield Caution(
                    "unloaded", f"The agent is not offered {name}, and would now read it."
                )
            if moved := [
                f"{old} is now {new}" for old, new in self._new_names[source.folder].items()
            ]:
                advice = "Only SKILL.md is changed to match, and only where it spells the path out."
                yield Caution("moved", f"Of {name}, {listed(moved, _NAMED)}. {advice}")
        yield from self._of_running_fields(split_skill(merged))
        marks = [f"/{source.entry.folder_name}/" for source in self.absorbed]
        files = {name: read_loosely(library.host.home / path) for name, path in self.copies.items()}
        for name, text in {SKILL_FILE: merged, **files}.items():
            if any(mark in _SUBFOLDER.sub("", text) for mark in marks):
                yield Caution("dependants", f"{name} may name an archived folder. Mend it by hand.")
        for source, other in permutations(self.sources, 2):
            if find_mentions(split_skill(source.text).body, Names([other.entry.name])):
                names = f"{source.entry.name} speaks of {other.entry.name}"
                yield Caution("disagree", f"{names} as another skill. Do they really do one job?")

    def _of_running_fields(self, merged: SkillText) -> Iterator[Caution]:
        for name, skill in self.texts.items():
            keys = self.library.host_library.running_fields
            if changed := [key for key in keys if skill.fields.get(key) != merged.fields.get(key)]:
                fields = listed(changed, _NAMED)
                yield Caution(
                    "fields", f"What {name} says would run with other settings: {fields}."
                )

    def masked(self, text: str) -> str:
        """Hide the secrets, line for line, so that `unmasked` can put them back."""
        return mask_secrets(text, self._secrets, _mask)

    def unmasked(self, text: str) -> str:
        """Put secrets back, but only in lines copied whole, so that none can be sent elsewhere."""
        originals: dict[str, set[str]] = {}
        for whole in (skill.head + skill.body for skill in self.texts.values()):
            for real, shown in zip(whole.split("\n"), self.masked(whole).split("\n"), strict=True):
                if PLACEHOLDER in shown:
                    originals.setdefault(shown.strip(), set()).add(real.strip())

        def restored(line: str) -> str:
            if len(found := originals.get(line.strip(), ())) != 1:
                raise invalid(
                    f"a line with {PLACEHOLDER} is not a copy of just one line of these skills",
                    "Copy that line whole, or move its credential to .env first.",
                )
            return line.replace(line.strip(), next(iter(found)))

        return "\n".join(restored(s) if PLACEHOLDER in s else s for s in text.split("\n"))

    @cached_property
    def _secrets(self) -> set[str]:
        return set(self.library.secrets).union(*(secret_values(s.text) for s in self.sources))

    def _new_folder(self, name: str) -> str:
        """Put a new heir beside the first member, or where all the members were offered."""
        host, reach = self.library.host, self.library.host_library.reach
        like = self.sources[0].entry
        for other in (source.entry for source in self.sources):
            if not reach(Path(like.folder)).covers(reach(Path(other.folder))):
                like = other
        is_found = not self.library.host_library.why_dropped(like)
        category = self.library.skill(like).category if is_found else None
        folder = SkillFolders(host).new_folder(Draft(host), name, category, Path(like.folder))
        return host.name_of(folder)

    def _check_sources(self) -> None:
        library = self.library
        for name in (s.entry.name for s in self.absorbed if library.skill(s.entry).pinned):
            raise invalid(f"the skill {name} is pinned", f"First run: memtend skills unpin {name}")
        hidden = library.host_library.hidden(library.on_disk)
        first, *others = (hidden.get(source.entry) for source in self.sources)
        if first and first.cause != "broken" and not all(others):
            problem = f"The agent is not offered {first.name}. {first.reason}"
            raise MemtendError("ERR_INVALID_WRITE", problem, "Merge into another skill.")

    def _place(self, source: Source) -> dict[str, str]:
        """Find room in the heir for an absorbed skill's files. Give those whose names change.

        If a script or its data clashes, its whole folder moves, as scripts import each other.
        """
        held = {name.casefold(): path for name, path in self._held()}
        paths = {name: f"{source.folder}/{name}" for name in source.assets}
        clashing = {
            name
            for name, path in paths.items()
            if not self._are_same(held.get(name.casefold(), path), path)
        }
        folders = {_top(name) for name in clashing if Path(name).suffix not in _PROSE}
        new_names = {}
        for name, path in paths.items():
            is_moved = name in clashing or _top(name) in folders
            new = _in_subfolder(name, source.entry.folder_name) if is_moved else name
            if why := self._why_it_stays(name, path):
                self.left_behind.append(Lost("file", name, why, source.entry.name))
                continue
            if not self._are_same(held.get(new.casefold(), path), path):
                raise invalid(f"two files would be named {new}", "Rename one of them first.")
            self.moved[path] = new
            if new.casefold() not in held:
                self.copies[new] = path
            if new != name:
                new_names[name] = new
        return new_names

    def _held(self) -> Iterable[tuple[str, str]]:
        own = self.sources[0].assets if self.sources[0].folder == self.folder else ()
        return [*((name, f"{self.folder}/{name}") for name in own), *self.copies.items()]

    def _are_same(self, one: str, other: str) -> bool:
        host = self.library.host
        paths = {host.home / one, host.home / other}
        if len(paths) == 1:
            return True
        return len({(s := file_status(path)) and identify(host, path, s) for path in paths}) == 1

    def _why_it_stays(self, name: str, stored: str) -> str | None:
        path = self.library.host.home / stored
        status = file_status(path)
        if is_credential_file(name):
            cause = "seems to hold credentials"
        elif name in self.library.host_library.describing_files:
            cause = "describes only that skill to the agent"
        elif status is None or any(
            p.is_symlink() for p in (path, *path.parents[: name.count("/")])
        ):
            cause = "is behind a link"
        elif status.st_size > limits.STATE_FILE_BYTES or Path(name).name == SKILL_FILE:
            cause = "is too large to copy" if Path(name).name != SKILL_FILE else "is another skill"
        else:
            return None
        return f"It {cause}, so it stays in the archive. Move it by hand if it is needed."


def choose_heir(library: Library, group: Sequence[Entry]) -> Entry:
    """Choose the member whose name stays. Use counts only if that of each one is known."""
    skills = {entry: library.skill(entry) for entry in group}
    is_use_known = all(skill.use_count is not None for skill in skills.values())
    shared = shared_with_team(library.host, (entry.path for entry in group))

    def standing(entry: Entry) -> tuple[bool, bool, bool, int, int]:
        skill = skills[entry]
        uses = (skill.use_count or 0) if is_use_known else 0
        return skill.pinned, skill.enabled, entry.path in shared, uses, len(entry.read())

    return max(group, key=standing)


def _top(name: str) -> str:
    return name.partition("/")[0] if "/" in name else ""


def _in_subfolder(name: str, subfolder: str) -> str:
    top, _, rest = name.partition("/")
    return f"{top}/{subfolder}/{rest}" if top in ASSET_FOLDERS else f"assets/{subfolder}/{name}"


def _with_new_files(text: str, source: Source, names: Mapping[str, str]) -> str:
    """Rename a skill's files where its text gives them from its folder, or with all of that."""
    whole = {f"{source.folder}/{old}": f"{source.folder}/{new}" for old, new in names.items()}
    return _replaced(_replaced(text, names, before=_IN_OWN_FOLDER), whole, before=r"(?<![\w.-])")


def _replaced(text: str, paths: Mapping[str, str], *, before: str) -> str:
    if not paths:
        return text
    any_path = "|".join(map(re.escape, sorted(paths, key=len, reverse=True)))
    pattern = re.compile(rf"{before}(?:{any_path})(?![\w-]|\.\w)", re.ASCII)
    return pattern.sub(lambda found: paths[found[0]], text)


def _mask(secret: str) -> str:
    return "\n".join(PLACEHOLDER for _ in secret.split("\n"))
