from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.skills.heal import rounds

_COLOURS = {"patched": "green", "healthy": "green", "failed": "red"}


@command(
    Argument("name", "default: every skill whose last run failed", nargs="?"),
    Argument(
        "--model", "for what rules cannot mend: openai:NAME, proxy:NAME, bedrock:ID, hermes or fake"
    ),
    Argument(
        "--max-steps",
        "model calls for each skill (default: %(default)s)",
        type=int,
        default=rounds.DEFAULT_STEPS,
        metavar="N",
    ),
    switch("--force", "try again on a skill that was given up"),
)
def heal(call: Call, name: str | None, model: str | None, max_steps: int, force: bool) -> Result:
    healed = rounds.heal(call.host(), name, model, steps=max_steps, force=force)
    status = PARTLY_DONE if any(visit.outcome == "failed" for visit in healed.skills) else 0
    return Result("skills.healed", healed, lambda: _page(healed), status=status)


def _page(healed: rounds.Healed) -> Page:
    page = Page()
    for visit in healed.skills:
        label = (f"{visit.outcome.replace('_', ' '):<11}", _COLOURS.get(visit.outcome, "yellow"))
        review = f" Review it with: memtend skills diff {visit.id}" if visit.id else ""
        page.line((visit.name, "bold"), f": {visit.reason}{review}", label=label)
    return page if healed.skills else page.line("No skill is failing.")
