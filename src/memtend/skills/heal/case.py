"""Hold one skill to heal, and check each patch for it, whoever wrote that."""

from dataclasses import dataclass
from typing import Any

from memtend.hosts.library import Entry
from memtend.hosts.skills.placeholders import arguments_in, paths_in
from memtend.hosts.skills.recipe import read_recipe
from memtend.hosts.skills.skill_file import skill_problem
from memtend.hosts.skills.skill_text import split_skill
from memtend.skills.incidents import Incident
from memtend.skills.library import Library
from memtend.skills.running.runner import Call
from memtend.skills.trial import Attempt, try_unasked
from memtend.text.diff import changed_lines
from memtend.text.secrets.find import PLACEHOLDER, find_secrets


@dataclass(frozen=True)
class Cure:
    text: str
    attempt: Attempt


@dataclass(frozen=True)
class Case:
    library: Library
    entry: Entry
    text: str
    incident: Incident
    shape: dict[str, str]
    """Of the last good reply."""
    good_arguments: dict[str, Any] | None
    """Of the call that gave that reply."""

    def attempt(self, text: str) -> Attempt:
        return try_unasked(self.library, self.entry, text, self.incident.arguments)

    def control(self, text: str) -> Call | None:
        """Repeat the last good call, if it differs from the failed one and is safe to repeat."""
        if self.good_arguments is None or self.good_arguments == self.incident.arguments:
            return None
        return try_unasked(self.library, self.entry, text, self.good_arguments).call

    def objection(self, text: str) -> str | None:
        """Say why a patch is refused. It could pass its trial by asking or sending less."""
        if problem := skill_problem(text):
            return problem
        old, new = split_skill(self.text), split_skill(text)
        was, now = read_recipe(old), read_recipe(new)
        added = "\n".join(changed_lines(self.text, text)[1])
        if (old.name(""), was.kind) != (new.name(""), now.kind):
            return "it changes the skill's name or kind"
        if PLACEHOLDER in added or find_secrets(added, self.library.secrets):
            return "it writes a credential, or its placeholder, into the skill"
        checks_less = len(now.needs(new.body)) < len(was.needs(old.body))
        if checks_less or _shown(new.body) < _shown(old.body):
            return "it checks or shows less of the reply than before"
        sent, sends = (arguments_in(r.request and r.request.templates) for r in (was, now))
        if was.request and (not now.request or sent - sends):
            return "it no longer sends every argument"
        return None


def _shown(body: str) -> int:
    return sum(path[0] == "response" for path in paths_in(body))
