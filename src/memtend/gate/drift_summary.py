"""Put into words what happened to a page, and to each entry that it lost."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memtend.core.wording import listed
from memtend.gate.drift_pages import Page
from memtend.hosts.checkout import commit_with
from memtend.judge.passage import Statement

if TYPE_CHECKING:
    from memtend.gate.drift_losses import Loss

_NAMED = 3


def page_summary(page: Page) -> str:
    file, losses = page.file, list(page.losses.values())
    what = f"The note {page.name}" if page.is_note else page.name
    verb = "added" if not file.accepted else "changed" if file.live else "deleted"
    fates = [
        _counted([loss for loss in losses if loss.dropped], "dropped"),
        _counted([loss for loss in losses if not loss.dropped], "reworded"),
    ]
    if page.moved:
        homes = listed(list(dict.fromkeys(page.moved.values())), _NAMED)
        fates.append(f"{_entries(len(page.moved))} moved to {homes}")
    if page.removed_on_request:
        fates.append(f"{_entries(len(page.removed_on_request))} went, as you had asked")
    summary = f"{what} was {verb} outside memtend"
    if any(fates):
        summary += f": {'; '.join(filter(None, fates))}"
    return ". ".join(filter(None, (summary, _in_git(page))))


def loss_summary(page: Page, loss: Loss) -> str:
    what = "A rule" if is_rule(loss) else "An entry"
    fate = "was dropped from" if loss.dropped else "was reworded in"
    if loss.dropped and loss.successor:
        what, fate = "A rule" if is_rule(loss) else "Some text", "was dropped from an entry of"
    summary = f"{what} {fate} {page.name}"
    if loss.block.headings:
        summary += f", under {loss.block.headings[-1].strip('*_:： ')}"
    if topics := [topic.name for topic in page.deleted_topics(loss)]:
        return f"{summary}. Putting it back also restores {listed(topics, _NAMED)}"
    if indexes := [index.name for index, _ in page.index_lines()]:
        return f"{summary}. Putting it back also restores that file's line in {indexes[0]}"
    return summary


def is_rule(loss: Loss) -> bool:
    """Tell whether it binds the agent, by its own words or by a heading such as "Never:"."""
    clauses = Statement(loss.dropped or loss.text).clauses
    is_headed = any(Statement(heading).is_rule for heading in loss.block.headings[-1:])
    return is_headed or any(clause.is_instruction for clause in clauses)


def _counted(losses: Sequence[Loss], fate: str) -> str:
    if not losses:
        return ""
    has_rule = any(map(is_rule, losses))
    if len(losses) == 1:
        return f"1 entry was {fate}, and it is a rule" if has_rule else f"1 entry was {fate}"
    counted = f"{_entries(len(losses))} were {fate}"
    return f"{counted}, a rule among them" if has_rule else counted


def _entries(count: int) -> str:
    return "1 entry" if count == 1 else f"{count:,} entries"


def _in_git(page: Page) -> str | None:
    """Say if the change may be that of a checkout or a pull."""
    project, path = page.host.project, page.host.home / page.file.path
    is_unread = page.file.live and page.file.data is None
    if is_unread or page.is_note or not (project and path.is_relative_to(project)):
        return None
    commit = commit_with(path, page.file.data)
    return commit and f"Git has this version, in commit {commit}, as after a checkout or a pull"
