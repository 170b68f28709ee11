"""Read a shell command line into its simple commands, and compare one with a skill's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

FETCHERS = {"curl", "wget", "http", "https", "xh"}
# These set the stage or shape the output. They fetch nothing, and run no script.
UTILITIES = {
    *("cd", "pushd", "popd", "export", "set", "unset", "source", ".", "echo", "printf", "true"),
    *("false", "exit", "sleep", "test", "[", "ls", "cat", "head", "tail", "tee", "less", "wc"),
    *("sort", "uniq", "cut", "tr", "sed", "awk", "grep", "rg", "jq", "find", "diff", "stat"),
    *("mkdir", "rm", "cp", "mv", "touch", "chmod", "which", "pwd", "date", "file", "done", "fi"),
}
INTERPRETERS = {"python", "node", "sh", "bash", "zsh", "ruby", "perl", "php", "deno", "bun", "uv"}
BLANK = re.compile(
    r"\$\{[^{}]*\}|\$\([^()]*\)|\$\w+|\{+[^{}]*\}+|<[^<>]+>|\[[^\[\]]+\]|(?<![^/]):[a-z_]\w*|%[sd]\b"
    r"|(?<![A-Za-z\d%])[A-Z][A-Z\d_]+(?![A-Za-z\d])|\.\.\.|…"
)
"""What an agent fills in: `$VAR`, `{name}`, `<id>`, `[path]`, `:id`, `%s`, `CITY` or `...`."""

_WRAPPERS = {"sudo", "env", "time", "timeout", "nohup", "exec", "command", "do", "then", "if", "!"}
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)|(?P<redirect>(?:\d*>>?|&>|<(?![^<>\n]+>))[ ]*&?[^\s;|&()]*)"""
    r"""|(?P<joint>&&|\|\||[;|&\n()`]|\$\()"""
    r"""|(?P<word>(?:<[^<>\n]+>|'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$(?!\()|[^\s;|&()`<>'"\\$])+)""",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)""", re.DOTALL)
_HERE_DOCUMENT = re.compile(
    r"""<<-?[ ]*['"]?(\w+)['"]?([^\n]*)\n(.*?)(?:^\s*\1$|\Z)""", re.DOTALL | re.MULTILINE
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SUBCOMMAND = re.compile(r"[a-z][a-z\d:_-]*")


class Command(NamedTuple):
    words: list[str]
    """Unquoted, from the program on."""
    joint: str
    """The operator before it."""

    @property
    def program(self) -> str:
        name = self.words[0].rpartition("/")[2]
        return "python" if re.fullmatch(r"python[\d.]*", name) else name

    def has_flag(self, letters: str, *names: str) -> bool:
        short = (word for word in self.words if re.match(r"-[A-Za-z]", word))
        return any(name in self.words for name in names) or any(
            letter in word for word in short for letter in letters
        )


def commands(line: str) -> list[Command]:
    """Split a command line. A here-document becomes one word of the command that reads it."""
    line = _HERE_DOCUMENT.sub(_as_word, line.replace("\\\n", " "))
    found = [Command([], "")]
    for token in _TOKEN.finditer(line):
        words = found[-1].words
        if token["joint"] and words:
            found.append(Command([], token["joint"]))
        elif token["word"]:
            word = _QUOTED.sub(lambda part: "".join(filter(None, part.groups())), token["word"])
            is_prelude = word in _WRAPPERS or _ASSIGNMENT.match(word) or re.match(r"[-\d]", word)
            if words or not is_prelude:
                words.append(word)
    return [inner for command in found if command.words for inner in _unwrapped(command)]


def _unwrapped(command: Command) -> list[Command]:
    """Give the commands that `sh -c` runs, or else the command itself."""
    match command.words:
        case ["sh" | "bash" | "zsh", "-c" | "-lc", line, *_]:
            return [one._replace(joint=one.joint or command.joint) for one in commands(line)]
    return [command]


def _as_word(document: re.Match[str]) -> str:
    body = document[3].replace("'", "'\\''")
    return f"'{body}'{document[2]}"


def is_instance(ran: Command, written: Command) -> bool:
    """Tell whether an agent that follows the written command could have run this one.

    Flags and values may differ. The program and the words that say what it does may not.
    """
    if ran.program != written.program:
        return False
    theirs, ours = list(_operands(written)), list(_operands(ran))
    is_general = ran.program in UTILITIES | INTERPRETERS | FETCHERS
    fixed = _fixed([word for word, is_firm in theirs if is_firm])
    if is_general and not fixed:
        fixed = _fixed([word for word, _ in theirs])
    if not fixed:
        firm = [word for word, is_firm in ours if is_firm or not theirs]
        return not is_general and len(firm) <= len(theirs)
    first = next((at for at, (word, _) in enumerate(ours) if fits(word, fixed[0])), len(ours))
    room = [word for word, _ in theirs].index(fixed[0])
    if sum(is_firm for _, is_firm in ours[:first]) > room:
        return False  # `git stash show` is no `git show`
    rest = (word for word, _ in ours[first:])
    return all(any(fits(word, wanted) for word in rest) for wanted in fixed)


def fits(text: str, written: str) -> bool:
    """Tell whether the text is what is written, with its blanks filled in."""
    first, *others = BLANK.split(written.removeprefix("./"))
    text = text.removeprefix("./")
    if not others:
        return text == first
    if not text.startswith(first):
        return False
    at = len(first)
    for literal in others[:-1]:
        if (at := text.find(literal, at)) < 0:
            return False
        at += len(literal)
    return text[at:].endswith(others[-1])


def _operands(command: Command) -> Iterator[tuple[str, bool]]:
    """List the words that are no flags. One is firm unless it may be the value of a flag."""
    for before, word in zip(command.words, command.words[1:], strict=False):
        if not word.startswith("-"):
            yield word, not before.startswith("-") or "=" in before


def _fixed(words: list[str]) -> list[str]:
    """Pick the words that are no blank or example: the first operand, and the subcommands."""
    return [
        word
        for at, word in enumerate(words)
        if _SUBCOMMAND.fullmatch(word)
        or (at == 0 and " " not in word and re.search(r"[a-z]", BLANK.sub("", word)))
    ]
