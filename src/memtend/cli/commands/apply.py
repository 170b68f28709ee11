import msgspec

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command
from memtend.cli.views.fields import answer_for
from memtend.cli.views.outcome import outcome_page
from memtend.cli.walk import ask_store, walk
from memtend.core.errors import MemtendError
from memtend.trim.apply import apply_answer
from memtend.trim.merges import units
from memtend.trim.progress import open_items
from memtend.trim.proposal import load_proposal
from memtend.trim.shown import check_meant, check_read
from memtend.trim.snapshot import entry_name
from memtend.trim.words import parse_answer


@command(
    Argument(
        "words",
        "apply MEMORY §2 and §3 | keep USER §1 | remove MEMORY §5 | "
        "rewrite MEMORY §4 as TEXT | reject all",
        nargs="*",
    ),
    Argument("--proposal", "default: the latest", metavar="ID"),
    Argument("--over-ceiling", "approve the diff that a halted call showed", metavar="DIGEST"),
)
def apply(call: Call, words: list[str], proposal: str | None, over_ceiling: str | None) -> Result:
    host = call.host()
    chosen = load_proposal(host, proposal)
    if words:
        names = {item.name for item in chosen.entries}
        answer = parse_answer(" ".join(words), names, ask_store if call.can_ask else None)
        if proposal is None:
            check_meant(host, chosen, answer)
        check_read(host, chosen, answer)
    elif call.can_ask:
        answer = walk(call, open_items(host, chosen))
    else:
        menu = (f'memtend trim apply "{line}"' for line in chosen.menu)
        raise MemtendError("ERR_INVALID_FLAG", "Say what to apply. There is no “apply all”.", *menu)
    outcome = apply_answer(host, chosen, answer, over_ceiling)
    if outcome.held and not (outcome.applied or outcome.kept or outcome.rejected):
        named = {decision.name for decision in answer.decisions}
        whole_merges = [
            f'For the whole merge: memtend trim apply "{answer_for(unit)}"'
            for unit in units(open_items(host, chosen))
            if 0 < sum(item.name in named for item in unit) < len(unit)
        ]
        raise MemtendError(
            "ERR_HELD",
            "Nothing was changed.\n"
            + "\n".join(
                f"{entry_name(h.store, h.index)} is held: {h.reason}." for h in outcome.held
            ),
            *whole_merges,
            "For a proposal on the files as they are now, run: memtend trim --force",
            data=msgspec.to_builtins(outcome),
        )
    status = PARTLY_DONE if outcome.held else 0
    return Result("trim.applied", outcome, lambda: outcome_page(outcome), outcome.warnings, status)
