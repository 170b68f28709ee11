"""Explain the imports that fail. An @ in prose is mostly something else, and is left alone."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from memtend.core.wording import listed
from memtend.hosts.checkout import is_ignored
from memtend.hosts.claude.file import ClaudeFile
from memtend.hosts.claude.instructions import MOST_HOPS, Instructions, Link
from memtend.hosts.claude.sent import read_source
from memtend.hosts.file_host import FileHost
from memtend.hosts.loading import Fault
from memtend.text.secrets.find import find_secrets

_NAMES_LISTED = 5
_SEARCHED_CHARS = 100_000
_NOT_READ = (".mdx", ".mdc", ".markdown")
_RUN_ON = re.compile(r"(?i)\.md(?=[^\w./-]|[^\x00-\x7f])")


def import_faults(host: FileHost, found: Instructions) -> Iterator[Fault]:
    for link in _unfollowed(host, found):
        if reason := _why_it_fails(link, host.root, found):
            contents = host.read(name := host.name_for(link.importer))
            assert isinstance(contents, ClaudeFile)
            yield Fault(name, contents.number_at(link.mention.line), "unloaded", reason)
    for path in dict.fromkeys(found.dangling):
        reason = f"It is a link to {path.readlink()}, which is not a file. Correct or remove it."
        yield Fault(host.name_for(path), 0, "unloaded", reason)


def import_warnings(host: FileHost, found: Instructions) -> Iterator[str]:
    """Tell of what is left out by choice or for want of an answer, and of imported credentials."""
    links = _unfollowed(host, found)
    outside = [path for path in found.linked_outside if not found.loads(path)]
    imported = [link.target for link in links if link.outcome == "outside"]
    if imported and found.config.allows_outside is None:
        outside += imported
    if outside:
        yield (
            "Claude Code loads a file from outside the project only once you allow that in a "
            f"session. Not loaded, and not checked: {_names(host, outside)}."
        )
    if found.excluded:
        yield f"Left out by claudeMdExcludes, and not checked: {_names(host, found.excluded)}."
    untended = dict.fromkeys(link.target for link in links if link.outcome == "not tended")
    if exposed := list(filter(_holds_credentials, untended)):
        yield (
            f"An import sends the credentials in {_names(host, exposed)} to the model. "
            "Remove it, or put it in backticks."
        )


def _unfollowed(host: FileHost, found: Instructions) -> list[Link]:
    """List the documents' imports of files that are not among those that load."""
    links = (link for link in found.links if host.name_for(link.importer) in host.documents)
    return [link for link in links if not found.loads(link.target)]


def _names(host: FileHost, paths: list[Path]) -> str:
    return listed(list(dict.fromkeys(map(host.name_for, paths))), _NAMES_LISTED)


def _holds_credentials(path: Path) -> bool:
    return bool(find_secrets((read_source(path) or "")[:_SEARCHED_CHARS], ()))


def _why_it_fails(link: Link, root: Path, found: Instructions) -> str | None:
    """Say why a file that was surely meant to be imported is not, and what would mend that."""
    mention = link.mention
    if mention.is_quoted:
        return None
    if link.outcome == "missing":
        cause = _why_missing(link, root)
    elif link.outcome == "too deep":
        cause = f"Claude Code stops after {MOST_HOPS} hops. Import it from a file further up"
    elif link.outcome == "outside" and found.config.allows_outside is False:
        cause = "imports from outside the project were declined. Move the file into the project"
    elif link.outcome == "not tended" and link.target.suffix.lower() in _NOT_READ:
        cause = f"Claude Code imports no {link.target.suffix} file. Rename it to end in .md"
    else:
        return None
    return cause and f"The import @{mention.name} loads nothing, as {cause}."


def _why_missing(link: Link, root: Path) -> str | None:
    mention, target = link.mention, link.target
    folder = Path(os.path.realpath(link.importer)).parent
    if os.path.isfile(target):
        return f"of its first character. Write it as @./{mention.name}"
    if run_on := _RUN_ON.search(mention.name):
        name = mention.name[: run_on.end()]
        if os.path.isfile(mention._replace(written=name).target(folder)):
            return f"what follows {name} is taken for a part of the name. Put a space there"
    if os.path.isdir(target):
        return "that is a folder. Name each file" if mention.is_alone and mention.name else None
    # A file that git ignores is one that each person may or may not have.
    if not mention.is_surely_a_file or (target.is_relative_to(root) and is_ignored(root, target)):
        return None
    if os.path.isfile(from_root := root / mention.name.lstrip("/")):
        right = Path(os.path.relpath(from_root, folder)).as_posix()
        return f"a path starts at the file that imports it. Write it as @{right}"
    return "there is no such file. Correct the path, or remove it"
