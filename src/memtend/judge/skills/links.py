"""Find the files that a skill names, and those of its own that nothing names."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from memtend.core.patterns import lazy_pattern
from memtend.judge.skills.cues import cue, phrases
from memtend.judge.structure import shape_of
from memtend.text.front_matter import split_front_matter

_PATH_CHARS = 300
_MOST_WILDCARDS = 3
_LINK = lazy_pattern(
    r"\]\((?:<([^<>:#\n]{1,300})>|([^()\s:#]{1,300}))(?:#[^()\s]{0,100})?(?: \"[^\"\n]{0,200}\")?\)"
    r"|^ {0,3}\[[^\]^]{1,100}\]: ([^\s:#]{1,300})$"
)
_PATH = lazy_pattern(r"(?<![\w./~${}<>*\[\]-])[\w./~${}<>*\[\]-]++")
_CODE_SPAN = lazy_pattern(r"`[^`]*+`")
_UNSPACED_EDGE = lazy_pattern(
    r"(?<=[\u3040-\u9fff])(?=[a-z]++/)|(?<=\.[a-z]{2})([a-z]*+)(?=[\u3040-\u9fff])"
)
_FILE = lazy_pattern(r"(?!/)[\w ./-]+\.[A-Za-z]\w{0,7}")
_FOLDER = lazy_pattern(r"[\w .-]+")
_OWN_FOLDER = lazy_pattern(r"[$<{]*+(?:\w*skill[_-]?(?:dir|root|path)|basedir)[>}]*+/", re.I)
_ABOUT_SKILLS = lazy_pattern(
    r"^name:.{0,64}(?:\bskills?-(?:creat|writ|author)|(?:creat|writ|author)\w*+-skills?\b)", re.M
)
_DATE_PATTERN = lazy_pattern(r"YYYY|XXX|NNN|\.\.\.")
_WILDCARD = lazy_pattern(r"(?:\*|\$?\{[^{}]*+\}|<[^<>]*+>|\[[^\[\]]*+\]|\$\w+)+")
_OPEN_ENDED = lazy_pattern(r"[*{<\[$]|/(?![a-zA-Z\d])")
_BY_CUSTOM = lazy_pattern(r"readme|licen[cs]e|notice|__init__|test_.*|.*_test|conftest", re.I)


class Link(NamedTuple):
    path: str
    """From the skill's folder, or from that of `skill`."""
    line: int
    is_sure: bool
    """False if it may as well be a file of the user's project."""
    skill: str = ""
    """The folder of the skill that it leads into, if it names one."""

    def __str__(self) -> str:
        return posixpath.join(self.skill, self.path)


def links_in(text: str, asset_folders: Collection[str]) -> list[Link]:
    """List the files of skills that a text names, each once."""
    links: dict[tuple[str, str], Link] = {}
    shape = shape_of(text)
    # A skill on how to write skills is full of paths such as references/schema.md.
    gives_examples = bool(_ABOUT_SKILLS.search(split_front_matter(text).head))
    works_elsewhere = cache(lambda: _speaks_of_a_project(text))
    for at, line in enumerate(shape.lines[shape.body_start :], shape.body_start):
        if "/" not in line and "]" not in line:
            continue
        found = [] if at in shape.code else list(_markdown_links(line, at + 1, asset_folders))
        for link in _bare_paths(_LINK.sub(" ", line), at + 1, asset_folders):
            if link.is_sure or link.skill:
                found.append(link)
            elif gives_examples:
                continue
            elif at in shape.code:
                # Code may as well write the file that it names, so only a script counts.
                if link.path.startswith("scripts/") and not works_elsewhere():
                    found.append(link._replace(is_sure=True))
            elif not _speaks_of_a_project(line):
                is_sure = link.path.startswith("references/") or not works_elsewhere()
                found.append(link._replace(is_sure=is_sure))
        for link in found:
            if _FILE.fullmatch(link.path) and not _is_made_up(link.path, line):
                links.setdefault((link.skill, link.path), link)
    return list(links.values())


def _speaks_of_a_project(text: str) -> bool:
    """Tell whether a relative path in it may start in some folder of the user's."""
    return bool(cue("project").search(text.lower()))


def paths_in(text: str, asset_folders: Collection[str]) -> list[str]:
    """List all that a text names in any folder of assets, each from that folder on."""
    found = set()
    for parts in (path.split("/") for path in _paths(text)):
        found |= {"/".join(parts[at:]) for at, part in enumerate(parts) if part in asset_folders}
    return sorted(found)


def _markdown_links(line: str, number: int, asset_folders: Collection[str]) -> Iterator[Link]:
    for link in _LINK.finditer(_CODE_SPAN.sub("", line)):
        path = unquote(link[1] or link[2] or link[3]).removeprefix("./")
        yield _into_a_skill(path, number, asset_folders) or Link(path, number, is_sure=True)


def _bare_paths(line: str, number: int, asset_folders: Collection[str]) -> Iterator[Link]:
    """List the paths into a folder of assets. One is sure if it begins with the skill's folder."""
    for written in _paths(line):
        own = _OWN_FOLDER.match(written)
        path = written[own.end() :] if own else written.removeprefix("./")
        if path.partition("/")[0] in asset_folders:
            yield Link(path, number, is_sure=bool(own))
        elif into := _into_a_skill(path, number, asset_folders):
            yield into._replace(is_sure=False)


def _into_a_skill(path: str, number: int, asset_folders: Collection[str]) -> Link | None:
    """Read ../other/references/a.md, or a path through a folder of skills."""
    parts = path.split("/")
    for at, part in enumerate(parts[2:], 2):
        is_in_a_skill = (part in asset_folders or part == "SKILL.md") and parts[at - 1] != ".."
        if is_in_a_skill and (parts[0] == ".." or "skills" in parts[: at - 1]):
            is_named = bool(_FOLDER.fullmatch(parts[at - 1]))  # and no placeholder
            return Link("/".join(parts[at:]), number, is_sure=is_named, skill=parts[at - 1])
    return None


def _paths(text: str) -> Iterator[str]:
    if "/" not in text:
        return iter(())
    if not text.isascii():
        text = _UNSPACED_EDGE.sub(r"\1 ", text)
    paths = (path for path in _PATH.findall(text) if "/" in path and len(path) <= _PATH_CHARS)
    return (path.strip("*[]").rstrip(".") for path in paths)


def _is_made_up(path: str, line: str) -> bool:
    stem = posixpath.splitext(posixpath.basename(path))[0]
    if _DATE_PATTERN.search(path) or stem.lower() in phrases("dummy") or "path/to/" in path:
        return True
    start = line.find(path)
    return start > 0 and bool(cue("example").search(line[max(0, start - 30) : start].lower()))


def unmentioned(files: Iterable[str], texts: Iterable[tuple[str, str]]) -> list[str]:
    """List the files that no text names, by their name, a folder or a pattern.

    `texts` are the skill's own, each with its path. They are read only while a file is left.
    """
    left = [path for path in files if not _BY_CUSTOM.fullmatch(_stem(path))]
    for source, text in texts:
        patterns = _patterns(text)
        left = [path for path in left if path == source or not _is_named(path, text, patterns)]
        if not left:
            break
    return left


def _stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def _is_named(path: str, text: str, patterns: Sequence[str]) -> bool:
    """Look for its name, its stem as in an import, a subfolder that it is in, or a pattern."""
    *folders, name = path.split("/")
    words = [re.escape(word) for word in (_stem(path), *folders[1:]) if word in text]
    if name in text or any(re.search(rf"(?<![\w-]){word}(?![\w-])", text, re.A) for word in words):
        return True
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def _patterns(text: str) -> list[str]:
    """Give the folders, globs and paths with placeholders in a text, as globs."""
    words = (word for word in text.split() if "/" in word or "*." in word)
    pathlike = " ".join(filter(_OPEN_ENDED.search, words))
    patterns = set()
    for written in _PATH.findall(pathlike):
        glob = _WILDCARD.sub("*", written[-_PATH_CHARS:].rstrip("."))
        tail = "/".join(re.sub(r"/$", "/*", glob).split("/")[-2:])
        is_a_path = not tail.startswith("*/") if "/" in tail else tail.startswith("*.")
        if is_a_path and any(map(str.isalnum, tail)) and 0 < tail.count("*") <= _MOST_WILDCARDS:
            patterns.add(f"*{tail}")
    return list(patterns)
