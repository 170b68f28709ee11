"""Point what depends on absorbed skills at their heir, and name what we may not edit."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.records import decode_record, encode_record
from memtend.core.text import encoding_of, readable
from memtend.gate.writes import Piece
from memtend.hosts.host import Document
from memtend.hosts.library import Entry, Job, Use
from memtend.hosts.loading import Reach
from memtend.hosts.skills.dependants import (
    Dependant,
    Dependants,
    mentions_in_file,
    of_entry,
    spellings,
)
from memtend.hosts.skills.recipe import PLAIN
from memtend.hosts.skills.reliance import Reliance, reliance_paths
from memtend.judge.skills.mentions import Mention, find_mentions, listed_under
from memtend.judge.skills.renaming import applied, list_edits, name_edits, renamed
from memtend.skills.library import Library
from memtend.skills.tidy.new_paths import NewPaths
from memtend.store.draft import Draft
from memtend.store.skill_folders import SkillFolders
from memtend.text.secrets.find import redact

__all__ = ["Repointed", "renamed", "repoint"]


class Repointed(NamedTuple):
    files: tuple[Piece, ...]
    """For the diff and its digest. A job is shown by its skills and prompt alone."""
    entries: Mapping[str, Mapping[int, str]]
    """The new text of memory entries, by document and position. They are not yet written."""
    left: tuple[Dependant, ...]
    """What still names an absorbed skill, for the owner to mend."""


def repoint(
    draft: Draft,
    library: Library,
    absorbed: Sequence[Entry],
    heir: Entry,
    moved: Mapping[Path, Path],
) -> Repointed:
    """Edit jobs, bundles and other skills on the draft. Raises if a source cannot be read.

    `library` is from before the merge, and `moved` gives each absorbed asset's path in the heir.
    """
    work = _Repointing(draft, library, absorbed, heir, moved)
    files = (*work.jobs(), *work.bundles(), *work.skills())
    entries = {name: edits for name in draft.host.documents if (edits := work.entries(name))}
    work.reliances()
    return Repointed(files, entries, work.left())


class _Repointing:
    def __init__(
        self,
        draft: Draft,
        library: Library,
        absorbed: Sequence[Entry],
        heir: Entry,
        moved: Mapping[Path, Path],
    ) -> None:
        self._draft, self._host, self._library = draft, draft.host, library
        self._absorbed, self._heir = absorbed, heir
        self._dependants = Dependants(draft.host, library.host_library, library.on_disk).checked()
        self._gone = {name: entry for entry in absorbed for name in spellings(entry)}
        # Every host finds a skill by its folder's name, and not every one by its front matter's.
        self._names = dict.fromkeys(self._gone.keys() - spellings(heir), heir.folder_name)
        self._paths = NewPaths(self._gone, Path(heir.folder), moved, library.host_library.roots())
        self._mended: set[Dependant] = set()
        self._unmended: list[Dependant] = []

    def jobs(self) -> Iterator[Piece]:
        file = self._library.host_library.jobs_file
        if not (file and (data := self._draft.read(file.path))):
            return
        listed = {name for use in self._uses() if use.kind == "job" for name in use.skills}

        def edit(job: Job) -> Job:
            skills = self._relisted(job.skills, listed)
            return job._replace(skills=skills, prompt=self._rewritten(job.prompt))

        if (new := file.edited(data, edit)) != data:
            self._draft.write(file.path, new)
            pairs = zip(file.parse(data), file.parse(new), strict=True)
            shown = [_shown(old, job) for old, job in pairs if old != job]
            before, after = ("\n".join(side) for side in zip(*shown, strict=True))
            yield self._without_secrets(file.path, before, after)

    def bundles(self) -> Iterator[Piece]:
        for use in self._uses():
            if (
                use.path
                and self._is_naming(use)
                and self._may_repoint(use.reach)
                and not use.path.is_symlink()
            ):
                data = self._draft.read(use.path) or b""
                text = data.decode(encoding_of(data))
                items = listed_under("skills", text)
                listed = applied(text, list_edits(text, items, self._renamed_item))
                # Only the instruction is prose: the bundle's own name may well be a skill's.
                for line in use.text.splitlines():
                    if listed.count(line) == 1:
                        listed = listed.replace(line, self._rewritten(line))
                if self._write(use.path, data, listed):
                    yield self._without_secrets(use.path, text, listed)

    def skills(self) -> Iterator[Piece]:
        folders = SkillFolders(self._host)
        files = {p: s for e in self._absorbed for p, s in self._dependants.files_naming(e).items()}
        for path, skill in sorted(files.items()):
            is_heirs = skill.folder == self._heir.folder
            if skill in self._absorbed or (is_heirs and path == skill.path):
                continue
            is_own = folders.library.is_own(skill.name, Path(skill.folder))
            is_own = is_own and self._may_repoint(folders.library.reach(Path(skill.folder)))
            text = None
            with suppress(MemtendError, UnicodeError):
                data = self._draft.read(path, limits.DOCUMENT_BYTES) or b""
                text = data.decode(encoding_of(data))
                if is_own and skill.kind == PLAIN and not is_heirs:
                    folders.without_links(path)
                    new = self._rewritten(text, path, skill)
                    if self._write(path, data, new):
                        after = self._draft.read(path)
                        yield Piece(self._host.name_of(path), readable(data), readable(after))
                        text = new
            self._unmended += self._still_naming(path, skill, text)

    def entries(self, document: str) -> dict[int, str]:
        if not self._may_edit(self._host.documents[document]):
            return {}
        contents, edits = self._draft.read_memory(document), {}
        ceiling = self._library.config.ceiling(document) if self._host.enforces_ceilings else None
        size = contents.chars
        for position, text in enumerate(contents.entries):
            if (new := self._rewritten(text)) == text:
                continue
            growth = len(new) - len(text)
            is_over = ceiling is not None and growth > 0 and size + growth > ceiling
            if is_over or contents.problem(position, new) or self._host.why_hidden(new):
                continue
            edits[position], size = new, size + growth
            if not self._of_gone(find_mentions(new, self._dependants.names)):
                self._mended.add(of_entry(document, position))
        return edits

    def reliances(self) -> None:
        """Let each trim that relied on an absorbed skill rely on the heir."""
        for path in reliance_paths(self._host):
            old = decode_record(self._draft.read(path) or b"", Reliance, path)
            skills = tuple(self._relisted(old.skills, set(old.skills)))
            if skills != old.skills:
                self._draft.write(path, encode_record(replace(old, skills=skills)))

    def left(self) -> tuple[Dependant, ...]:
        uses = (Dependant(use.kind, use.name) for use in self._uses() if self._is_naming(use))
        known = (by for entry in self._absorbed for by in self._dependants.of(entry))
        memory = (by for by in known if by.kind == "memory" and by not in self._mended)
        return tuple(dict.fromkeys([*uses, *memory, *self._unmended]))

    def _may_edit(self, document: Document) -> bool:
        host = self._host
        if host.requests and host.requests.covers(host.name_of(document.path)):
            return False  # the agent would write over it
        is_in_project = host.project and document.path.is_relative_to(host.project)
        reach = Reach(document.reach.folder or (host.project if is_in_project else None))
        # A file that the host skips for its size has no entries, and no draft can read it.
        return self._may_repoint(reach) and bool(host.read(document.name).entries)

    def _may_repoint(self, reach: Reach) -> bool:
        """Tell whether the members are offered wherever a text is read, and so must be meant."""
        members = (Path(entry.folder) for entry in (self._heir, *self._absorbed))
        return all(self._library.host_library.reach(folder).covers(reach) for folder in members)

    def _uses(self) -> Iterator[Use]:
        """List the host's uses as the draft leaves them."""
        for use in self._library.host_library.uses(self._draft.read):
            if isinstance(use, MemtendError):
                raise use
            yield use

    def _is_naming(self, use: Use) -> bool:
        is_listed = any(map(self._renamed_item, use.skills))
        return is_listed or bool(self._of_gone(find_mentions(use.text, self._dependants.names)))

    def _renamed_item(self, item: str) -> str | None:
        return self._names.get(self._dependants.meant_by(item) or "")

    def _relisted(self, items: Sequence[str], skills: set[str]) -> list[str]:
        """Rename those items that are among `skills`, and list the heir only once."""
        renames = {
            item: new for item in items if item in skills and (new := self._renamed_item(item))
        }
        if any(self._dependants.meant_by(item) in spellings(self._heir) for item in items):
            return [item for item in items if item not in renames]
        return list(dict.fromkeys(renames.get(item, item) for item in items))

    def _rewritten(self, text: str, path: Path | None = None, skill: Entry | None = None) -> str:
        known = self._dependants.names
        found = mentions_in_file(str(path), text, known) if path else find_mentions(text, known)
        mentions = self._of_gone(found)
        names = name_edits(text, mentions, self._names)
        bases = (path.parent, Path(skill.folder)) if path and skill else ()
        return applied(text, [*names, *self._paths.edits(text, mentions, names, bases)])

    def _of_gone(self, mentions: Sequence[Mention]) -> list[Mention]:
        return [mention for mention in mentions if mention.name in self._names]

    def _still_naming(self, path: Path, skill: Entry, text: str | None) -> list[Dependant]:
        if text is None or (skill.kind != PLAIN and path == skill.path):
            return [Dependant("skill", skill.name)]
        mentions = self._of_gone(mentions_in_file(str(path), text, self._dependants.names))
        return [Dependant("link" if mention.file else "skill", skill.name) for mention in mentions]

    def _write(self, path: Path, old: bytes, text: str) -> bool:
        """Write a text in the file's encoding, if it is new and that gives back the other bytes."""
        encoding = encoding_of(old)
        new = text.encode(encoding)
        if new == old or old.decode(encoding).encode(encoding) != old:
            return False
        self._draft.write(path, new)
        return True

    def _without_secrets(self, path: Path, before: str, after: str) -> Piece:
        sides = (redact(text, self._library.secrets) for text in (before, after))
        return Piece(self._host.name_of(path), *sides)


def _shown(old: Job, new: Job) -> tuple[str, str]:
    """Describe a job before and after, without the fields that change at each run."""

    def text(job: Job) -> str:
        prompt = f"prompt: {job.prompt}\n" if old.prompt != new.prompt else ""
        return f"job: {job.name}\nskills: {', '.join(job.skills)}\n{prompt}"

    return text(old), text(new)
