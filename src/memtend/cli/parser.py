"""Turn the words typed into one command and its arguments. Only that command is imported."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from memtend import __version__
from memtend.cli.call import Call, Command, Result
from memtend.cli.catalogue import COMMANDS, commands_under, examples, listing, overview
from memtend.client import agents
from memtend.core import clock
from memtend.core.errors import Code, MemtendError

_TEXT_FLAGS = (
    "--find",
    "--replace",
    "--reason",
    "--error",
    "--arg",
    "--title",
    "--claim",
    "--body",
)
_COMMON_VALUED = ("--agent", "--home", "--project", "--repo", "--root", "--now")
_MEMHTML_CODES: dict[str, Code] = {
    "The following arguments are required": "ERR_MISSING_ARGUMENT",
    "Unrecognized arguments: -": "ERR_INVALID_FLAG",
    "Unrecognized arguments": "ERR_UNEXPECTED_ARGUMENT",
    "Say which you mean": "ERR_UNKNOWN_COMMAND",
}
_ABOUT = "Keep an AI agent's memory healthy. It proposes, you decide, and all can be undone."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        sentence = message[0].upper() + message[1:]
        known = _MEMHTML_CODES.items() if speaks_memhtml(self.prog.split()[1:]) else ()
        codes = (code for start, code in known if sentence.startswith(start))
        raise MemtendError(
            next(codes, "ERR_INVALID_FLAG"), f"{sentence}.", f"See: {self.prog} --help"
        )


def dispatch(arguments: Sequence[str]) -> Result | None:
    """Run the command. None if all that was asked for was help."""
    options, rest = split_options(arguments)
    common, words = _common_parser().parse_known_args(options)
    words += rest
    if (name := name_in(words)) is None:
        _answer_without_command(words)
        return None
    command = load_command(name)
    chosen = command_parser(name).parse_intermixed_args(words[len(name.split()) :])
    now = clock.now() if common.now is None else clock.parse_time(common.now)
    own = {argument.name: getattr(chosen, argument.name) for argument in command.arguments}
    is_json = common.json or common.dense or speaks_memhtml(arguments, unless_terminal=True)
    call = Call(name, common.home, now, is_json, common.repo, common.agent, common.project)
    return command.run(call, **own)


def name_in(words: Sequence[str]) -> str | None:
    spellings = (" ".join(words[:2]).replace("_", "-"), *words[:1])
    return next((spelling for spelling in spellings if spelling in COMMANDS), None)


def bare_words(arguments: Sequence[str]) -> list[str]:
    """Leave out the flags, and the values of those that every command takes."""
    values = {at + 1 for at, word in enumerate(arguments) if word in _COMMON_VALUED}
    return [word for at, word in enumerate(arguments) if at not in values and word[:1] != "-"]


def speaks_memhtml(arguments: Sequence[str], *, unless_terminal: bool = False) -> bool:
    """Whether this is a command of memhtml's, whose scripts expect its envelope and usage codes."""
    is_memhtmls = bare_words(arguments)[:1] in (["curate"], ["session"])
    return is_memhtmls and not (unless_terminal and sys.stdout.isatty())


def split_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """Give what stands before `--`, and the rest. Free text is joined to its flag first."""
    options, words = list[str](), iter(arguments)
    for word in words:
        if word == "--":
            return options, [word, *words]
        value = next(words, None) if word in _TEXT_FLAGS else None
        options.append(word if value is None else f"{word}={value}")
    return options, []


def command_parser(name: str) -> argparse.ArgumentParser:
    epilog = "examples:" + "".join(f"\n  {line}" for line in examples_of(name))
    if related := commands_under(name):
        epilog = f"related commands:\n{listing(related)}\n\n{epilog}"
    parser = _Parser(
        f"memtend {name}",
        description=COMMANDS[name][1],
        epilog=epilog,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        parents=[_common_parser()],
        allow_abbrev=False,
    )
    for argument in load_command(name).arguments:
        parser.add_argument(argument.spelling, **argument.settings)
    return parser


def examples_of(name: str) -> list[str]:
    return [f"memtend {line}" for line in examples() if name_in(line.split()) == name]


def load_command(name: str) -> Command:
    module, function = COMMANDS[name][0].split(".")
    command: Command = getattr(import_module(f"memtend.cli.commands.{module}"), function)
    return command


def _common_parser() -> argparse.ArgumentParser:
    parser = _Parser("memtend", add_help=False, allow_abbrev=False)
    add = parser.add_argument_group("options of every command").add_argument
    whose = "whose files these are: hermes, claude, openclaw, codex, or markdown for plain notes"
    add("--agent", type=_agent, metavar="NAME", help=whose)
    where = "its folder or file (default: where that agent keeps it)"
    add("--home", type=Path, metavar="DIR", help=where)
    which = "the project whose instructions and memory count (default: the working directory)"
    add("--project", type=_folder, metavar="DIR", help=which)
    add(
        "--repo",
        "--root",
        type=_folder,
        metavar="DIR",
        help="the corpus (default: MEMHTML_ROOT, else ~/memhtml)",
    )
    add("--now", metavar="TIME", help="judge ages and dates as of this ISO date or time")
    add("--json", action="store_true", help="print one JSON envelope and nothing else")
    add("--dense", action="store_true", help="as --json, on one line and without null fields")
    return parser


def _agent(text: str) -> str:
    """Check the name here, as `choices` would import every host even for --help."""
    if text.lower() not in agents():
        raise argparse.ArgumentTypeError(f"choose from {', '.join(agents())}")
    return text.lower()


def _folder(text: str) -> Path:
    if not text.strip():  # an unset shell variable must not mean the current folder
        raise argparse.ArgumentTypeError("it is empty")
    return Path(text)


def _answer_without_command(words: Sequence[str]) -> None:
    group = commands_under(words[0]) if words else []
    parser = _Parser(
        "memtend",
        usage=f"memtend {words[0]} COMMAND [options]" if group else "memtend COMMAND [options]",
        description=f"commands:\n{listing(group)}" if group else f"{_ABOUT}\n\n{overview()}",
        parents=[_common_parser()],
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=__version__)
    _, unknown = parser.parse_known_args(words)
    if group:
        parser.prog = f"memtend {words[0]}"
        parser.error(f"say which you mean: {', '.join(group)}")
    if unknown:
        from difflib import get_close_matches

        guesses = get_close_matches(unknown[0], COMMANDS, 1)
        parser.error(f"there is no command {unknown[0]!r}" + "".join(f"; try {g}" for g in guesses))
    parser.print_help()
