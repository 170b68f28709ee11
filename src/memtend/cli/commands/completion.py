"""Complete a command line for a shell."""

from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.catalogue import COMMANDS
from memtend.cli.page import Page
from memtend.cli.parser import bare_words, command_parser, name_in
from memtend.client import agents

# Each shell passes the words so far, the last perhaps empty, and falls back to file names.
_SCRIPTS = {
    "bash": (
        "_memtend() {\n"
        "  local IFS=$'\\n'\n"
        '  COMPREPLY=($(memtend completion bash -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))\n'
        "}\n"
        "complete -o default -F _memtend memtend"
    ),
    "zsh": (
        "_memtend() {\n"
        '  local typed=("${(@)words[2,CURRENT]}")\n'
        '  local found=(${(f)"$(memtend completion zsh -- "${(@)typed}" 2>/dev/null)"})\n'
        "  if (( $#found )); then compadd -a found; else _files; fi\n"
        "}\n"
        "compdef _memtend memtend"
    ),
    "fish": (
        "complete -c memtend -a "
        "'(memtend completion fish -- (commandline -opc)[2..] "
        '"$(commandline -ct)")\''
    ),
}


@command(
    Argument("shell", "bash, zsh or fish", choices=tuple(_SCRIPTS)),
    Argument("words", "a command line to complete, as the script passes it", nargs="*"),
)
def completion(call: Call, shell: str, words: list[str]) -> Result:
    lines = _completions(words) if words else [_SCRIPTS[shell]]
    page = Page(wraps=False)
    for line in lines:
        page.line(line)
    return Result("completion", {"lines": lines}, page, is_verbatim=True)


def _completions(words: list[str]) -> list[str]:
    *before, begun = words
    said = bare_words(before)
    if not bare_words([*before, "word"])[len(said) :]:
        names = agents() if before[-1] == "--agent" else ()  # the value of --home or the like
        return [name for name in names if name.startswith(begun)]
    longer = (name.split() for name in COMMANDS)
    options = {
        name[len(said)] for name in longer if name[: len(said)] == said and name[len(said) :]
    }
    if name := name_in(said):
        for action in command_parser(name)._actions:
            if before[-1] in action.option_strings and action.nargs != 0:
                options = set(action.choices or ())
                break
            flags = action.option_strings if begun.startswith("-") else ()
            options.update(flags if action.option_strings else action.choices or ())
    return sorted(option for option in options if option.startswith(begun))
