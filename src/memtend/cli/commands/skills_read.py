from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.commands.origin import origin_argument
from memtend.cli.page import Page
from memtend.cli.views.skills import hits_page, skill_page, table_page
from memtend.hosts.hermes.pending import AGENT, FOREGROUND
from memtend.skills import discover

_NAME = Argument("name", "the skill's name")
_ALL = switch("--all", "also those that are archived, disabled or not yet approved")


@command(_ALL, origin_argument(FOREGROUND))
def list_(call: Call, all: bool, origin: str) -> Result:
    found = discover.skill_list_docs(call.host(), origin, everything=all)
    return Result("skills.list", found, lambda: table_page(found.skills), _warnings(found))


@command(
    Argument("query", "words to look for", nargs="+"),
    Argument("--limit", "the most skills to show (default: 10)", type=int, default=10, metavar="N"),
    _ALL,
    origin_argument(FOREGROUND),
)
def search(call: Call, query: list[str], limit: int, all: bool, origin: str) -> Result:
    words = " ".join(query)
    found = discover.skill_search(call.host(), words, origin, limit=limit, everything=all)
    return Result("skills.search", found, lambda: hits_page(found.skills), found.warnings)


@command(_NAME)
def show(call: Call, name: str) -> Result:
    found = discover.show_skill(call.host(), name)
    data = {"skill": found.skills[0], "problems": found.problems}
    return Result("skills.skill", data, lambda: skill_page(found.skills[0]), _warnings(found))


@command(
    _NAME,
    Argument("--offset", "where in the body to go on", type=int, default=0, metavar="N"),
    switch("--full", "all of the body, not one page"),
    origin_argument(AGENT),
)
def load(call: Call, name: str, offset: int, full: bool, origin: str) -> Result:
    from memtend.skills.reading import skill_load

    loaded = skill_load(call.host(), name, origin, offset=offset, full=full)

    def page() -> Page:
        shown = loaded.body if offset else loaded.front_matter + loaded.body
        text = Page(wraps=False).line(shown.rstrip())
        if loaded.next_offset:
            rest = f"{loaded.body_chars - loaded.next_offset:,} more characters"
            text.line().line(f"… {rest}. Go on with --offset {loaded.next_offset}, or --full.")
        return (
            text.line().line(", ".join(loaded.assets), label="Assets: ") if loaded.assets else text
        )

    return Result("skills.loaded", loaded, page, loaded.warnings)


@command(_NAME, Argument("path", "as `skills load` lists it"), origin_argument(AGENT))
def read_asset(call: Call, name: str, path: str, origin: str) -> Result:
    from memtend.skills.reading import skill_read_asset

    asset = skill_read_asset(call.host(), name, path, origin)
    text = asset.content.removesuffix("\n")
    return Result("skills.asset", asset, lambda: Page(wraps=False).line(text))


def _warnings(found: discover.Listing) -> list[str]:
    return [*found.warnings, *map(str, found.problems)]
