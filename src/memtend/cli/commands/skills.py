from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.commands.submit import origin_argument, send
from memtend.cli.inputs import read_input
from memtend.gate.writes import SkillWrite
from memtend.profile.pending import AGENT

_NAME = Argument("name", "the skill's folder name")
_FILE = Argument("--file", "the new text; - for standard input", required=True)
_PATH = Argument("path", "a file under the skill's references/, templates/, scripts/ or assets/")
_ORIGIN = origin_argument(AGENT)


@command(_NAME, _FILE, Argument("--category", "the folder to create it in"), _ORIGIN)
def create(call: Call, name: str, file: str, category: str | None, origin: str) -> Result:
    return send(call, SkillWrite("create", name, read_input(file), category), origin)


@command(_NAME, _FILE, _ORIGIN)
def edit(call: Call, name: str, file: str, origin: str) -> Result:
    return send(call, SkillWrite("edit", name, read_input(file)), origin)


@command(
    _NAME,
    Argument("--find", "text that occurs once, word for word", required=True),
    Argument("--replace", "what it becomes", required=True),
    Argument("--path", "another file of the skill than SKILL.md"),
    switch("--replace-all", "change every occurrence"),
    _ORIGIN,
)
def patch(
    call: Call, name: str, find: str, replace: str, path: str | None, replace_all: bool, origin: str
) -> Result:
    write = SkillWrite(
        "patch", name, file_path=path, old_string=find, new_string=replace, replace_all=replace_all
    )
    return send(call, write, origin)


@command(_NAME, _PATH, _FILE, _ORIGIN)
def write_file(call: Call, name: str, path: str, file: str, origin: str) -> Result:
    return send(
        call, SkillWrite("write_file", name, file_path=path, file_content=read_input(file)), origin
    )


@command(_NAME, _PATH, _ORIGIN)
def remove_file(call: Call, name: str, path: str, origin: str) -> Result:
    return send(call, SkillWrite("remove_file", name, file_path=path), origin)


@command(
    _NAME,
    switch("--hard", "remove its files instead of archiving them"),
    Argument("--absorbed-into", "the skill that now does its job", metavar="NAME"),
    _ORIGIN,
)
def delete(call: Call, name: str, hard: bool, absorbed_into: str | None, origin: str) -> Result:
    return send(
        call, SkillWrite("delete", name, absorbed_into=absorbed_into, archive=not hard), origin
    )
