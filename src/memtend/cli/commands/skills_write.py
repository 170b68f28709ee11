from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.commands.origin import origin_argument
from memtend.cli.commands.submit import submitted
from memtend.cli.inputs import read_input
from memtend.gate.writes import SkillWrite
from memtend.hosts.hermes.pending import AGENT
from memtend.skills import authoring

_NAME = Argument("name", "the skill's name")
_FILE = Argument("--file", "the new text; - for standard input", required=True)
_PATH = Argument("path", "a file under the skill's references/, templates/, scripts/ or assets/")
_ORIGIN = origin_argument(AGENT)


@command(_NAME, _FILE, Argument("--category", "the folder to create it in"), _ORIGIN)
def create(call: Call, name: str, file: str, category: str | None, origin: str) -> Result:
    text, host = read_input(file), call.host(may_be_empty=True)
    return submitted("skills", authoring.skill_create(host, name, text, origin, category))


@command(_NAME, _FILE, _ORIGIN)
def edit(call: Call, name: str, file: str, origin: str) -> Result:
    return submitted("skills", authoring.skill_edit(call.host(), name, read_input(file), origin))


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
    result = authoring.skill_patch(
        call.host(), name, find, replace, origin, path=path, replace_all=replace_all
    )
    return submitted("skills", result)


@command(_NAME, _PATH, _FILE, _ORIGIN)
def write_file(call: Call, name: str, path: str, file: str, origin: str) -> Result:
    write = SkillWrite("write_file", name, file_path=path, file_content=read_input(file))
    return submitted("skills", authoring.write_skill(call.host(), write, origin))


@command(_NAME, _PATH, _ORIGIN)
def remove_file(call: Call, name: str, path: str, origin: str) -> Result:
    write = SkillWrite("remove_file", name, file_path=path)
    return submitted("skills", authoring.write_skill(call.host(), write, origin))


@command(
    _NAME,
    switch("--hard", "remove its files instead of archiving them"),
    Argument("--absorbed-into", "the skill that now does its job", metavar="NAME"),
    _ORIGIN,
)
def delete(call: Call, name: str, hard: bool, absorbed_into: str | None, origin: str) -> Result:
    result = authoring.skill_delete(call.host(), name, origin, hard=hard, heir=absorbed_into)
    return submitted("skills", result)
