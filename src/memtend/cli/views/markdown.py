"""A proposal as Markdown for a chat or a mail. Memory text stays text in any renderer."""

import re
from collections.abc import Callable, Iterator, Sequence

from memtend.cli.views import fields
from memtend.client.trims import Item, Proposal, Total, answer_for, file_name, has_choices

_MARKUP = re.compile(r"[\\`*\[\]<>|~]|(?<![^\W_])_|_(?![^\W_])")


def proposal_markdown(proposal: Proposal, spell: Callable[[str], str]) -> str:
    """Write it out. `spell` is given each suggested command line."""
    return "\n\n".join(_blocks(proposal, spell))


def _blocks(proposal: Proposal, spell: Callable[[str], str]) -> Iterator[str]:
    yield f"# Trim proposal {proposal.id}" if proposal.id else "# Trim skipped"
    yield f"Profile: {_inline(proposal.profile)}"
    if proposal.project:
        yield f"Project: {_inline(proposal.project)}"
    yield _inline(proposal.skipped or fields.summary(proposal))
    if proposal.secrets:
        yield f"**{spell(fields.secret_notice(proposal))}**"
    if proposal.skipped:
        return
    shown, others = fields.shown(proposal)
    for unit in shown:
        yield f"## {fields.title(unit)}"
        yield "\n".join(_unit_lines(unit, spell))
    yield "## Totals"
    if others:
        yield others
    yield "\n".join(
        _total_line(store, total, spell) for store, total in fields.totals(proposal).items()
    )
    if not has_choices(proposal.entries):
        yield fields.NO_CHOICES
        return
    yield "## Approval menu"
    yield spell("Run `memtend trim apply` with any of these, or with only some of their numbers:")
    yield "\n".join(f"- `{line}`" for line in proposal.menu)


def _total_line(store: str, total: Total, spell: Callable[[str], str]) -> str:
    sizes = f"{total.current:,} → {total.projected:,} of {total.ceiling:,}"
    shares = f"{total.current * 100 // total.ceiling}% → {total.projected * 100 // total.ceiling}%"
    figures = f"{sizes}{fields.in_unit(total.unit)} ({shares}), {fields.saving(total)}."
    sentences = filter(
        None, [figures, _inline(fields.loading(total)), spell(total.shortfall or "")]
    )
    return f"- **{_inline(file_name(store))}:** {' '.join(sentences)}"


def _unit_lines(unit: Sequence[Item], spell: Callable[[str], str]) -> Iterator[str]:
    item = unit[0]
    notice = f" {fields.SECRET_NOTICE}" if "secret" in item.categories else ""
    yield f"1. **Current text:**{notice}"
    yield from (_fenced(member.current) for member in unit)
    yield f"2. **Verdict:** {item.verdict}{fields.verdict_notes(unit)}"
    yield f"3. **Why:** {_inline(fields.why(unit))}"
    yield f"4. **Destination:** {_inline(fields.destination(item))}"
    if item.destination_text and not item.group:
        yield _fenced(item.destination_text)
    if item.replacement:
        yield f"5. **Exact replacement:**\n{_fenced(item.replacement)}"
    else:
        yield f"5. **Exact replacement:** {fields.no_replacement(item)}"
    if item.pointer:
        yield f"   And a pointer, {fields.SHARED_POINTER}:\n{_fenced(item.pointer)}"
    yield f"6. **Characters:** {fields.characters(unit)}"
    ours, query = map(_inline, fields.retrieval(item))
    retrieval = spell(f"{ours} ") + query
    yield f"7. **Risk and retrieval test:** {_inline(item.risk)} {retrieval.rstrip()}"
    yield from (f"   - **Doubt:** {_inline(doubt)}" for doubt in fields.doubts(item))
    if item.is_doubtful:
        yield f"   - To take it all the same: `{answer_for(unit)}`"


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join(f"   {line}" for line in (fence, *text.split("\n"), fence))


def _inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
