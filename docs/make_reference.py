"""Write reference.md from the commands' own declarations. `make reference` runs it."""

from collections.abc import Iterator
from pathlib import Path

from memtend.cli.call import Argument
from memtend.cli.catalogue import COMMANDS, INTERNAL
from memtend.cli.parser import examples_of, load_command

PAGE = Path(__file__).with_name("reference.md")
_INTRODUCTION = """\
# Command reference

`make reference` writes this page from the same text as `--help`. The options that every command
takes, and the JSON that each gives, are in [JSON and Python](commands.md).
"""


def reference() -> str:
    names = sorted(name for name in COMMANDS if name not in INTERNAL)
    return "\n".join([_INTRODUCTION, *("\n".join(_section(name)) for name in names)])


def _section(name: str) -> Iterator[str]:
    yield f"## {name}\n\n{COMMANDS[name][1]}\n"
    if arguments := load_command(name).arguments:
        yield "| Argument | Meaning |\n|---|---|"
        for argument in arguments:
            meaning = argument.settings["help"] % argument.settings
            if argument.settings.get("required"):
                meaning += " (required)"
            cells = (f"`{_usage(argument)}`", meaning.replace("<", "&lt;"))
            yield "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
        yield ""
    yield "\n".join(["```sh", *examples_of(name), "```\n"])


def _usage(argument: Argument) -> str:
    settings = argument.settings
    if settings.get("action") == "store_true":
        return argument.spelling
    value = (
        settings.get("metavar") or "|".join(settings.get("choices", ())) or argument.name.upper()
    )
    if argument.spelling.startswith("-"):
        return f"{argument.spelling} {value}"
    forms = {"?": f"[{value}]", "*": f"[{value}…]", "+": f"{value}…"}
    return forms.get(settings.get("nargs", ""), value)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
