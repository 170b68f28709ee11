"""Gather the skills of a merge: which one stays, and where the others' files go."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.skills.folders import ASSET_FOLDERS
from memtend.hosts.skills.recipe import SkillText, split_skill
from memtend.hosts.staged import invalid
from memtend.judge.skills.accounting import Lost
from memtend.judge.skills.repair import repaired
from memtend.skills.library import Library
from memtend.skills.tidy.repoint import renamed
from memtend.skills.tidy.source import Source, read_source
from memtend.store.draft import Draft
from memtend.store.skill_folders import SKILL_FILE, SkillFolders
from memtend.store.watched import file_status, identify, is_credential_file
from memtend.text.markdown import read_outline
from memtend.text.secrets.find import PLACEHOLDER, mask_secrets, secret_values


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
        self.left_behind: list[Lost] = []
        self._new_names = {source.folder: self._place(source) for source in self.absorbed}

    @property
    def names(self) -> tuple[str, ...]:
        return (self.heir, *(source.entry.name for source in self.absorbed))

    @property
    def bases(self) -> dict[str, str]:
        return {source.folder: source.fingerprint for source in self.sources}

    @cached_property
    def texts(self) -> dict[str, SkillText]:
        """Each one's text by its name, repaired, and naming skills and files as they will be."""
        texts = {}
        for source in self.sources:
            moved = _with_new_names(source.text, self._new_names.get(source.folder, {}))
            texts[source.entry.name] = text = split_skill(self.repointed(repaired(moved).text))
            if text.flaw or any(
                block.is_unclosed for block in read_outline(text.head + text.body).code
            ):
                cause = text.flaw.message if text.flaw else "it leaves a code fence open"
                problem = f"{source.entry.name} cannot be merged, as {cause}."
                raise MemtendError("ERR_INVALID_WRITE", problem, "Mend that first.")
        return texts

    def repointed(self, text: str) -> str:
        """Name the heir wherever a text names an absorbed skill or its folder."""
        place = self.folder.removeprefix("skills/")
        folders = {
            f"skills/{s.folder.removeprefix('skills/')}": f"skills/{place}" for s in self.absorbed
        }
        names = {name: self.heir for s in self.absorbed for name in self.library.names(s.entry)}
        return renamed(_with_new_names(text, folders), names)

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
        host, category = self.library.host, self.library.skill(self.sources[0].entry).category
        return host.name_of(SkillFolders(host).new_folder(Draft(host), name, category))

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

        If one file of a folder clashes, all move into a subfolder, as scripts import each other.
        """
        held = {name.casefold(): path for name, path in self._held()}
        paths = {name: f"{source.folder}/{name}" for name in source.assets}
        clashing = {
            _top(name)
            for name, path in paths.items()
            if not self._are_same(held.get(name.casefold(), path), path)
        }
        new_names = {}
        for name, path in paths.items():
            new = _in_subfolder(name, source.entry.folder_name) if _top(name) in clashing else name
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
        elif status is None or any(
            p.is_symlink() for p in (path, *path.parents[: name.count("/")])
        ):
            cause = "is behind a link"
        elif status.st_size > limits.STATE_FILE_BYTES or Path(name).name == SKILL_FILE:
            cause = "is too large to copy" if Path(name).name != SKILL_FILE else "is another skill"
        else:
            return None
        return f"It {cause}, so it stays in the archive. Move it by hand if it is needed."


def _top(name: str) -> str:
    return name.partition("/")[0] if "/" in name else ""


def _in_subfolder(name: str, subfolder: str) -> str:
    top, _, rest = name.partition("/")
    return f"{top}/{subfolder}/{rest}" if top in ASSET_FOLDERS else f"assets/{subfolder}/{name}"


def _with_new_names(text: str, names: Mapping[str, str]) -> str:
    """Replace paths where they stand whole, or as the end of a longer one."""
    if not names:
        return text
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.-])(?:{any_name})(?![\w-]|\.\w)", re.ASCII)
    return pattern.sub(lambda found: names[found[0]], text)


def _mask(secret: str) -> str:
    return "\n".join(PLACEHOLDER for _ in secret.split("\n"))
