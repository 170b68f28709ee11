"""From the words typed to one command and its arguments. Only that command is imported."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from memtend import __version__
from memtend.cli.call import Call, Command, Result
from memtend.cli.examples import examples
from memtend.core import clock
from memtend.core.errors import Code, MemtendError

# Name: the function in commands/, and what it is for.
COMMANDS = {
    "demo": ("demo.demo", "Run the whole job on a temporary sample profile."),
    "audit": ("audit.audit", "Flag rot in MEMORY.md and USER.md. Changes neither."),
    "trim": ("trim.trim", "Propose a verdict for every entry. Changes neither file."),
    "trim show": ("trim.show", "Print a saved proposal again."),
    "trim apply": ("apply.apply", "Answer a proposal; with no words, entry by entry."),
    "init": ("config.init", "Prepare a profile, and turn the write gate on."),
    "install hermes": ("install.install", "Put memtend inside Hermes, and on its schedule."),
    "uninstall hermes": ("install.uninstall", "Take it out again. The history stays."),
    "doctor": ("doctor.doctor", "Check the whole set-up, and say how to mend it."),
    "bridge": ("bridge.bridge", "Answer the Hermes plugin. Not for people."),
    "status": ("status.status", "Show how full memory is, what waits, and what drifted."),
    "review": ("review.review", "Go through all that waits for you."),
    "diff": ("decide.diff", "Show exactly what approving an item would do."),
    "approve": ("decide.approve", "Apply writes, accept outside changes, or merge branches."),
    "reject": ("decide.reject", "Drop, revert or discard items that wait."),
    "serve": ("serve.serve", "Open the review panel, for a browser."),
    "memory list": ("memory.list_", "Show the entries."),
    "memory add": ("memory.add", "Add an entry, through the gate."),
    "memory replace": ("memory.replace", "Replace a whole entry, through the gate."),
    "memory remove": ("memory.remove", "Remove an entry, through the gate."),
    "memory batch": ("memory.batch", "Make several changes, all or none, through the gate."),
    "skills list": ("skills_read.list_", "List the skills, with their counters."),
    "skills search": ("skills_read.search", "Search their names, descriptions and bodies."),
    "skills show": ("skills_read.show", "Look at one skill. Counts nothing."),
    "skills load": ("skills_read.load", "Read a skill as the agent does."),
    "skills read-asset": ("skills_read.read_asset", "Read one of a skill's other files."),
    "skills run": ("skills_run.run", "Run a skill."),
    "skills report": ("skills_run.report", "Say how following a plain skill went."),
    "skills heal": ("skills_heal.heal", "Propose patches for skills whose API has changed."),
    "skills try": ("skills_run.try_", "Repeat the failed call on a waiting patch."),
    "skills sweep": ("skills_age.sweep", "Age the agent's unused skills, and report on all."),
    "skills pin": ("skills_age.pin", "Keep a skill from ageing and from deletion."),
    "skills unpin": ("skills_age.unpin", "Let it age again."),
    "skills restore": ("skills_age.restore", "Bring back a stale or archived skill."),
    "skills create": ("skills_write.create", "Create a skill, through the gate."),
    "skills edit": ("skills_write.edit", "Replace a SKILL.md, through the gate."),
    "skills patch": ("skills_write.patch", "Replace a piece of a skill, through the gate."),
    "skills write-file": ("skills_write.write_file", "Write a skill's asset, through the gate."),
    "skills remove-file": ("skills_write.remove_file", "Remove a skill's asset, through the gate."),
    "skills delete": ("skills_write.delete", "Archive or delete a skill, through the gate."),
    **{
        f"{subsystem} {verb}": (f"pending.{verb}", summary)
        for subsystem in ("memory", "skills")
        for verb, summary in {
            "pending": "List the staged writes, with their warnings.",
            "diff": "Show exactly what a staged write would do.",
            "approve": "Apply staged writes.",
            "reject": "Drop staged writes.",
        }.items()
    },
    "drift": ("drift.drift", "Show changes that did not pass through memtend."),
    "drift accept": ("drift.accept", "Let outside changes stand."),
    "drift revert": ("drift.revert", "Put back what was there before them."),
    "config get": ("config.get", "Show a setting of the profile."),
    "config set": ("config.set_", "Change a setting, and keep the file's comments."),
    "corpus init": ("corpus.init", "Start a corpus of memhtml records."),
    "corpus write": ("corpus.write", "Add a record, and commit it."),
    "corpus read": ("corpus.read", "Show a record."),
    "corpus search": ("corpus_search.search", "Search the active records."),
    "corpus check": ("corpus.check", "List the records that are broken."),
    "curate run": ("curate_run.run", "Let a model clean up the corpus, on a branch."),
    "curate collapse": ("curate_collapse.collapse", "Fold the corpus's repeats, on a branch."),
    "curate show": ("curate_land.show", "Explain a branch, and preview its gate."),
    "curate merge": ("curate_land.merge", "Land a branch, if search gets no worse."),
    "curate discard": ("curate_land.discard", "Throw a branch away."),
    "session prune": ("session.prune", "Clear the logs of finished sessions."),
    "compare": ("compare.compare", "Say whether two statements are the same, conflict or differ."),
    "verify": ("verify.verify", "Check that a rewrite keeps the meaning of its original."),
    "models fetch": ("models.fetch", "Get the local models that judge meaning."),
    "recall": ("recall.recall", "Find text that has left memory."),
    "log": ("log.log", "Show the history of changes, newest first."),
    "undo": ("undo.undo", "Reverse a change, and keep what was written since."),
    "purge": ("purge.purge", "Confirm that a change took out a credential, and erase it for good."),
    "prune": ("prune.prune", "Clear old proposals, audits and caches."),
    "pin": ("pin.pin", "Keep entries out of every trim. Alone, it lists the pins."),
    "unpin": ("pin.unpin", "Lift a pin or a remembered keep."),
    "completion": ("completion.completion", "Print the script for a shell's tab completion."),
    "tick": ("tick.tick", "Do the upkeep that is due, and say what is new."),
    "mcp": ("mcp.mcp", "Give an agent its tools, as an MCP server on stdio."),
    "hold": ("hold.hold", "Make trim skip while a migration is in flight."),
}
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
_COMMON_VALUED = ("--home", "--repo", "--root", "--now")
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
    command = _load(name)
    chosen = command_parser(name).parse_intermixed_args(words[len(name.split()) :])
    now = clock.now() if common.now is None else clock.parse_time(common.now)
    own = {argument.name: getattr(chosen, argument.name) for argument in command.arguments}
    is_json = common.json or common.dense or speaks_memhtml(arguments, unless_terminal=True)
    call = Call(name, common.home, now, is_json, common.repo)
    return command.run(call, **own)


def name_in(words: Sequence[str]) -> str | None:
    spellings = (" ".join(words[:2]).replace("_", "-"), *words[:1])
    return next((spelling for spelling in spellings if spelling in COMMANDS), None)


def bare_words(arguments: Sequence[str]) -> list[str]:
    """Without flags, and without the values of those that every command takes."""
    values = {at + 1 for at, word in enumerate(arguments) if word in _COMMON_VALUED}
    return [word for at, word in enumerate(arguments) if at not in values and word[:1] != "-"]


def speaks_memhtml(arguments: Sequence[str], *, unless_terminal: bool = False) -> bool:
    """Scripts written for memhtml expect its envelope from these commands, and its usage codes."""
    is_memhtmls = bare_words(arguments)[:1] in (["curate"], ["session"])
    return is_memhtmls and not (unless_terminal and sys.stdout.isatty())


def split_options(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """What stands before `--`, and the rest. Free text is joined to its flag first."""
    options, words = list[str](), iter(arguments)
    for word in words:
        if word == "--":
            return options, [word, *words]
        value = next(words, None) if word in _TEXT_FLAGS else None
        options.append(word if value is None else f"{word}={value}")
    return options, []


def command_parser(name: str) -> argparse.ArgumentParser:
    own = (line for line in examples() if name_in(line.split()) == name)
    parser = _Parser(
        f"memtend {name}",
        description=COMMANDS[name][1],
        epilog="examples:" + "".join(f"\n  memtend {line}" for line in own),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        parents=[_common_parser()],
        allow_abbrev=False,
    )
    for argument in _load(name).arguments:
        parser.add_argument(argument.spelling, **argument.settings)
    return parser


def _load(name: str) -> Command:
    module, function = COMMANDS[name][0].split(".")
    command: Command = getattr(import_module(f"memtend.cli.commands.{module}"), function)
    return command


def _common_parser() -> argparse.ArgumentParser:
    parser = _Parser("memtend", add_help=False, allow_abbrev=False)
    add = parser.add_argument_group("options of every command").add_argument
    add(
        "--home", type=Path, metavar="DIR", help="the profile (default: HERMES_HOME, else hermes's)"
    )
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


def _folder(text: str) -> Path:
    if not text.strip():  # an unset shell variable must not mean the current folder
        raise argparse.ArgumentTypeError("it is empty")
    return Path(text)


def _answer_without_command(words: Sequence[str]) -> None:
    group = [name for name in COMMANDS if words and name.startswith(f"{words[0]} ")]
    families = [name.split()[0] for name in COMMANDS]
    ordered = sorted(COMMANDS, key=lambda name: families.index(name.split()[0]))
    width = max(map(len, COMMANDS)) + 2
    listing = "\n".join(f"  {name:<{width}}{COMMANDS[name][1]}" for name in group or ordered)
    parser = _Parser(
        "memtend",
        usage="memtend COMMAND [options]",
        description=f"{_ABOUT}\n\ncommands:\n{listing}",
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
