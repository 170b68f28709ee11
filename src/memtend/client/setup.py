"""What an agent's installer and its doctor need: checks that suit any host, and a few writes."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from memtend.core.errors import MemtendError
from memtend.corpus.git import Git
from memtend.corpus.locate import corpus_if_any, root_of
from memtend.gate.reconcile import look
from memtend.hosts.agent_model import open_text_model, open_tool_model
from memtend.hosts.contents import file_name
from memtend.hosts.hooks_file import Installed, has_hooks_off, our_hooks
from memtend.hosts.host import Host
from memtend.hosts.secrets import read_env, redactor_of
from memtend.hosts.settings import model_key, parse_settings
from memtend.hosts.settings_edit import with_setting
from memtend.hosts.skills.catalog import read_catalog
from memtend.hosts.staged import SUBSYSTEMS
from memtend.hosts.state import own_files, state_outside, state_root
from memtend.models.chat import Model, Reply
from memtend.models.spec import NONE, model_name
from memtend.review.upkeep import Done, Notice, Turn, night
from memtend.skills.library import Library
from memtend.skills.settings import read_policy
from memtend.store.baseline import has_baseline, read_baseline
from memtend.store.counters import read_usage
from memtend.store.draft import Draft
from memtend.store.ledger import first_break
from memtend.store.own_skill import note_own_skill
from memtend.store.pending import read_queue
from memtend.store.skill_folders import SkillFolders
from memtend.store.writer import change, ready_to_write
from memtend.trim.audit import intended_note
from memtend.trim.entry import entry_name

__all__ = ["SUBSYSTEMS", "Done", "Host", "Notice", "Turn", "look", "night", "own_files"]
__all__ += ["entry_name", "intended_note", "read_catalog", "read_env", "read_queue", "redactor_of"]
__all__ += ["model_key", "model_name", "parse_settings", "with_setting"]
__all__ += ["Installed", "has_hooks_off", "our_hooks", "state_outside", "state_root"]

Level = Literal["ok", "warning", "problem"]
_NEARLY_FULL = 0.9
_CONTENTS = "exact copies of memory and skills, and perhaps of credentials"


class Finding(NamedTuple):
    """What one check says."""

    status: Level
    message: str
    fix: str | None = None


def check_settings(host: Host) -> Iterator[Finding]:
    settings = host.settings().checked()
    read_policy(settings)
    for name in host.documents:
        settings.ceiling(name)
    settings.command("memtend.governor_hook")
    yield Finding("ok", f"{settings.path.name} is understood.")


def check_memory(host: Host) -> Iterator[Finding]:
    config = host.settings()
    for store in host.documents:
        file = host.read(store)
        for misreading in file.misreadings:
            yield Finding("warning", misreading, "The next write through memtend mends that.")
        if not config.error:
            ceiling = config.ceiling(store)
            size = f"{file_name(store)} holds {file.chars:,} of {ceiling:,} characters."
            is_full = file.chars > _NEARLY_FULL * ceiling
            yield Finding("warning", size, "Run: memtend trim") if is_full else Finding("ok", size)


def check_skills(host: Host) -> Iterator[Finding]:
    read_usage(Draft(host))
    live = [entry for entry in Library(host).entries if not entry.is_archived]
    yield Finding("ok", f"Skills in the library: {len(live)}.")


def check_ledger(host: Host) -> Iterator[Finding]:
    if problem := first_break(host):
        fix = "Run: memtend log --repair"
        yield Finding("problem", f"The ledger's chain is broken: {problem}.", fix)
        return
    if has_baseline(host):
        read_baseline(host)
    yield Finding("ok", "The ledger's chain holds.")


def check_tool_models(host: Host) -> Iterator[Finding]:
    """Open the models with which a tick would heal, curate and tidy, and call none."""
    openers = {"heal": open_text_model, "tidy": open_text_model, "curate": open_tool_model}
    for job, open_ in openers.items():
        if (spec := host.settings().model_for(job)) and spec != NONE:
            open_(spec, lambda *_: Reply(), lambda: host)
            name = model_name(spec)
            yield Finding("ok", f"{model_key(job)} is {name}, and all that it needs is set.")


def open_model(host: Host, spec: str) -> Model:
    return open_text_model(spec, lambda *_: Reply(), lambda: host)


def check_corpus(named: Path | None) -> Iterator[Finding]:
    if corpus := corpus_if_any(named):
        corpus.head_if_any()
        yield Finding("ok", f"The corpus is at {corpus.root}.")
    elif named:
        fix = "Run install with another --repo, or: memtend corpus init"
        yield Finding("problem", f"There is no corpus at {root_of(named)}.", fix)


def check_tracked_state(host: Host) -> Iterator[Finding]:
    """Check that no git repository above our folder has taken it in, with all its copies."""
    state = host.state.resolve()
    for top in state.parents:
        try:
            if (top / ".git").exists():
                yield from _check_repository(top, state)
        except MemtendError as error:
            message = (
                f"Whether the repository at {top} tracks {state} is not known. {error.message}"
            )
            yield Finding("warning", message, " ".join(error.suggestions))


def _check_repository(top: Path, state: Path) -> Iterator[Finding]:
    git, name = Git(top), state.relative_to(top).as_posix()
    rewrite = (
        "To clear the history, run in a fresh clone: "
        f"git filter-repo --invert-paths --path {shlex.quote(name)}, and force-push. "
        "If it was ever pushed, rotate the credentials that your memory and skills have held."
    )
    if git.run("ls-files", "--", name):
        untrack = shlex.join(["git", "-C", str(top), "rm", "-rf", "--cached", "--", name])
        yield Finding(
            "problem",
            f"The git repository at {top} tracks {name}/, which holds {_CONTENTS}.",
            f"Run `{untrack}`, which keeps the files on disk, and commit. "
            f"Earlier commits, and every remote and clone that has them, still hold it. {rewrite}",
        )
    elif git.run("rev-list", "--all", "--full-history", "-1", "--", name):
        yield Finding(
            "warning",
            f"The history of the git repository at {top} holds {name}/, with {_CONTENTS}. "
            "So does every remote and clone that has those commits.",
            rewrite,
        )


def has_skill(host: Host, name: str) -> bool:
    return Library(host).lookup(name) is not None


def is_skill_name_taken(host: Host, name: str) -> bool:
    return bool(SkillFolders(host).all_named(Draft(host), name))


def start_watch(host: Host) -> None:
    """Take drift watch's baseline, so that a write which goes around the gate shows."""
    with ready_to_write(host):
        pass


def write_own_skill(host: Host, path: Path, text: bytes | None) -> None:
    """Put in the SKILL.md that comes with memtend, as an event. With None, take it out."""

    def edit(draft: Draft) -> None:
        draft.write(path, text)
        draft.remove_if_empty(path.parent, host.skills)
        draft.record("skills.install" if text else "skills.uninstall", path.parent.name)

    change(host, edit)
    note_own_skill(host, path, text)
