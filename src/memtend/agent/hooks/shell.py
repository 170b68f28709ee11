"""Read what a shell command plainly does: the files that it writes, and whether it decides.

This turns back an agent that takes a short cut. It does not stop one that sets out to hide a write.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice, pairwise

_HERE_DOCUMENT = re.compile(r"""(?<!<)<<-?[ \t]*['"\\]?([A-Za-z_]\w*)['"]?""")
_TOKEN = re.compile(
    r"""\#[^\n]*|(?P<redirect>[\d&]?>[>|&]?|<+)|(?P<joint>[;|&\n()`]|\$\()"""
    r"""|(?P<word>(?:'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|\$(?!\()|[^\s;|&()`<>'"\\$])++)""",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*+)"|\\(.)""", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?(\w+)\}?")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_WRAPPERS = {
    *("sudo", "env", "export", "time", "timeout", "nohup", "exec", "command", "uvx"),
    *("do", "then", "else", "if", "!", "{"),
}
_CHANGE_EACH = {"tee", "rm", "unlink", "truncate", "mv", "sponge"}
_CHANGE_THE_LAST = {"cp", "mv", "ln", "install", "rsync"}
_LEAVE_THE_FILES = {"--cached", "--dry-run", "-n"}
_DEEPEST = 4
_MOST_MATCHES = 100

_WITH_A_VALUE = {"--agent", "--home", "--project", "--repo", "--root", "--now"}
_DECISIONS = {
    *("approve", "reject", "undo", "purge", "prune", "uninstall", "serve"),
    *("memory approve", "memory reject", "memory split", "skills approve", "skills reject"),
    *("trim apply", "drift accept", "drift revert", "curate merge", "config set"),
    *(f"skills {verb}" for verb in ("create", "edit", "patch", "write-file", "remove-file")),
    *(f"skills {verb}" for verb in ("delete", "restore", "sweep")),
}


class Command:
    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = list(words)
        """Unquoted, from the program on."""
        self.outputs: list[str] = []
        """The files that it is redirected to."""

    @property
    def program(self) -> str:
        return os.path.basename(self.words[0]) if self.words else ""

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not word.startswith("-")]


def written_by(line: str, cwd: str) -> Iterator[str]:
    """Give the paths that a command line writes, moves or deletes."""
    return _paths(line, cwd, lambda command: (*command.outputs, *_changed_by(command)))


def removed_by(line: str, cwd: str) -> Iterator[str]:
    """Give the paths that a command line deletes or moves away, with all that is in them."""
    return _paths(line, cwd, _taken_by)


def _paths(line: str, cwd: str, of: Callable[[Command], Iterable[str]]) -> Iterator[str]:
    for command in _commands(line):
        for path in of(command):
            yield from _expanded(os.path.expanduser(path), cwd)
        if command.program in ("cd", "pushd"):
            cwd = os.path.join(cwd, os.path.expanduser([*command.operands, "~"][0]))


def _expanded(path: str, cwd: str) -> Iterator[str]:
    """Give a path as it is typed, and the first files that its wildcards match."""
    yield os.path.join(cwd, path)
    if "*" in path or "?" in path:
        from glob import iglob

        found = islice(iglob(path, root_dir=cwd), _MOST_MATCHES) if "\0" not in cwd + path else ()
        yield from (os.path.join(cwd, match) for match in found)


def decision_in(line: str) -> str | None:
    """Name the command of memtend's that it runs, if that is one for the owner alone."""
    for command in _commands(line) if "memtend" in line else ():
        names = [os.path.basename(word) for word in command.words]
        is_launcher = command.program.startswith(("memtend", "python", "uv", "pipx"))
        if is_launcher and "memtend" in names and {"-h", "--help"}.isdisjoint(names):
            words = command.words[names.index("memtend") :]
            pairs = pairwise(words)
            bare = [word for flag, word in pairs if flag not in _WITH_A_VALUE and word[:1] != "-"]
            if found := _DECISIONS & {" ".join(bare[:1]), " ".join(bare[:2])}:
                return found.pop()
    return None


def _changed_by(command: Command) -> Iterator[str]:
    program, operands = command.program, command.operands
    if program in _CHANGE_EACH:
        yield from operands
    if program in _CHANGE_THE_LAST and operands:
        yield operands[-1]
        yield from (os.path.join(operands[-1], os.path.basename(one)) for one in _into(command))
    if program in ("sed", "perl") and any(map(_is_in_place, command.words)):
        yield from operands[1:]
    if program == "dd":
        yield from (word.removeprefix("of=") for word in operands if word.startswith("of="))


def _taken_by(command: Command) -> list[str]:
    return {"rm": command.operands, "mv": command.operands[:-1]}.get(command.program, [])


def _into(command: Command) -> list[str]:
    """Give the sources, if the destination is plainly a folder."""
    *sources, destination = command.operands
    return sources if destination.endswith(("/", ".")) or len(sources) > 1 else []


def _is_in_place(word: str) -> bool:
    return bool(re.match(r"-[Enprsuz0]*i|--in-place", word))


def _commands(line: str, depth: int = 0) -> Iterator[Command]:
    variables = dict(os.environ)
    command, redirect = Command(), None
    for token in _TOKEN.finditer(_without_documents(line).replace("\\\n", " ") + "\n"):
        if token["joint"]:
            yield from _unwrapped(command, depth)
            command, redirect = Command(), None
        elif token["redirect"]:
            redirect = token["redirect"]
        elif token["word"]:
            word = _unquoted(token["word"], variables)
            if redirect:
                is_to_a_file = ">" in redirect and not (redirect[-1] == "&" and word.isdigit())
                command.outputs.extend([word] if is_to_a_file else [])
                redirect = None
            elif not command.words and _ASSIGNMENT.match(word):
                name, _, value = word.partition("=")
                variables[name] = value
            elif command.words or not (word in _WRAPPERS or re.match(r"[-\d]", word)):
                command.words.append(word)


def _unwrapped(command: Command, depth: int) -> Iterator[Command]:
    """Give a command, and those that it hands to a shell or has git carry out."""
    yield command
    match command.program, command.words[1:]:
        case "sh" | "bash" | "zsh", ["-c" | "-lc", line, *_] if depth < _DEEPEST:
            yield from _commands(line, depth + 1)
        case "git", ["rm" | "mv", *words] if _LEAVE_THE_FILES.isdisjoint(words):
            yield Command(command.words[1:])


def _unquoted(word: str, variables: Mapping[str, str]) -> str:
    plain = _QUOTED.sub(lambda part: "".join(filter(None, part.groups())), word)
    return _VARIABLE.sub(lambda found: variables.get(found[1], found[0]), plain)


def _without_documents(line: str) -> str:
    """Leave out the bodies of here-documents, which are text and no commands."""
    kept, ends = [], list[str]()
    for row in line.split("\n"):
        if not ends:
            kept.append(row)
            ends = _HERE_DOCUMENT.findall(row) if "<<" in row else []
        elif row.strip() == ends[0]:
            del ends[0]
    return "\n".join(kept)
