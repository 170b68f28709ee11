from pathlib import Path
from typing import Any

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command, positive, switch
from memtend.cli.views.curate import run_page
from memtend.curate import run as workflow

MODEL = Argument(
    "--model",
    "fake, hermes, bedrock:ID, proxy:NAME or openai:NAME (default: MEMHTML_CURATOR_MODEL)",
)
CHARTER = Argument("--charter", "your own instructions for the model", type=Path, metavar="FILE")


def number(spelling: str, help: str, default: int) -> Argument:
    return Argument(
        spelling, f"{help} (default: {default})", type=positive, default=default, metavar="N"
    )


@command(
    MODEL,
    Argument("--ref", "the branch to commit to (default: curate/<date>)"),
    switch("--resume", "continue the earlier run on this ref"),
    switch("--fresh", "drop the log of an earlier run whose branch does not exist"),
    switch("--dry-run", "run the whole loop, and write nothing"),
    switch("--allow-loss", "let it archive facts that no active record keeps, and list them"),
    switch("--push", "publish the branch, for review on another machine"),
    Argument(
        "--remote", "where --push sends it (default: origin)", default="origin", metavar="NAME"
    ),
    CHARTER,
    number("--max-steps", "the most calls to the model", workflow.Options.max_steps),
    number("--wall-clock-ms", "the longest that it may take", workflow.Options.wall_clock_ms),
)
def run(call: Call, **options: Any) -> Result:
    done = workflow.run(call.repo, workflow.Options(home=call.home, **options), call.now)
    return Result(
        "curate.run",
        done,
        lambda: run_page(done),
        done.warnings,
        PARTLY_DONE if done.pushed and done.pushed.error else 0,
    )
