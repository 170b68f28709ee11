"""Every command by its name, and what `--help` says of them."""

import textwrap
from collections.abc import Iterable, Mapping

# Name: the function in commands/, and what it is for.
COMMANDS = {
    "demo": ("demo.demo", "Run the whole job on a temporary sample profile."),
    "audit": ("audit.audit", "Flag rot in MEMORY.md and USER.md. Changes neither."),
    "trim": ("trim.trim", "Propose a verdict for every entry. Changes neither file."),
    "trim show": ("trim.show", "Print a saved proposal again."),
    "trim apply": ("apply.apply", "Answer a proposal; with no words, entry by entry."),
    "init": ("config.init", "Prepare a profile, and turn the write gate on."),
    "install hermes": ("install.install", "Put memtend inside Hermes, and on its schedule."),
    "uninstall hermes": ("install.uninstall", "Take it out again. The history stays."),
    "doctor": ("doctor.doctor", "Check the whole set-up, and say how to mend it."),
    "bridge": ("bridge.bridge", "Answer the Hermes plugin. Not for people."),
    "status": ("status.status", "Show how full memory is, what waits, and what drifted."),
    "review": ("review.review", "Go through all that waits for you."),
    "diff": ("decide.diff", "Show exactly what approving an item would do."),
    "approve": ("decide.approve", "Apply writes, accept outside changes, or merge branches."),
    "reject": ("decide.reject", "Drop, revert or discard items that wait."),
    "serve": ("serve.serve", "Open the review panel, for a browser."),
    "memory list": ("memory.list_", "Show the entries."),
    "memory add": ("memory.add", "Add an entry, through the gate."),
    "memory replace": ("memory.replace", "Replace a whole entry, through the gate."),
    "memory remove": ("memory.remove", "Remove an entry, through the gate."),
    "memory batch": ("memory.batch", "Make several changes, all or none, through the gate."),
    "skills list": ("skills_read.list_", "List the skills, with their counters."),
    "skills search": ("skills_read.search", "Search their names, descriptions and bodies."),
    "skills show": ("skills_read.show", "Look at one skill. Counts nothing."),
    "skills load": ("skills_read.load", "Read a skill as the agent does."),
    "skills read-asset": ("skills_read.read_asset", "Read one of a skill's other files."),
    "skills run": ("skills_run.run", "Run a skill."),
    "skills report": ("skills_run.report", "Say how following a plain skill went."),
    "skills heal": ("skills_heal.heal", "Propose patches for skills whose API has changed."),
    "skills try": ("skills_run.try_", "Repeat the failed call on a waiting patch."),
    "skills sweep": ("skills_age.sweep", "Age the agent's unused skills, and report on all."),
    "skills pin": ("skills_age.pin", "Keep a skill from ageing and from deletion."),
    "skills unpin": ("skills_age.unpin", "Let it age again."),
    "skills restore": ("skills_age.restore", "Bring back a stale or archived skill."),
    "skills create": ("skills_write.create", "Create a skill, through the gate."),
    "skills edit": ("skills_write.edit", "Replace a SKILL.md, through the gate."),
    "skills patch": ("skills_write.patch", "Replace a piece of a skill, through the gate."),
    "skills write-file": ("skills_write.write_file", "Write a skill's asset, through the gate."),
    "skills remove-file": ("skills_write.remove_file", "Remove a skill's asset, through the gate."),
    "skills delete": ("skills_write.delete", "Archive or delete a skill, through the gate."),
    **{
        f"{subsystem} {verb}": (f"pending.{verb}", summary)
        for subsystem in ("memory", "skills")
        for verb, summary in {
            "pending": "List the staged writes, with their warnings.",
            "diff": "Show exactly what a staged write would do.",
            "approve": "Apply staged writes.",
            "reject": "Drop staged writes.",
        }.items()
    },
    "drift": ("drift.drift", "Show changes that did not pass through memtend."),
    "drift accept": ("drift.accept", "Let outside changes stand."),
    "drift revert": ("drift.revert", "Put back what was there before them."),
    "config get": ("config.get", "Show a setting of the profile."),
    "config set": ("config.set_", "Change a setting, and keep the file's comments."),
    "corpus init": ("corpus.init", "Start a corpus of memhtml records."),
    "corpus write": ("corpus.write", "Add a record, and commit it."),
    "corpus read": ("corpus.read", "Show a record."),
    "corpus search": ("corpus_search.search", "Search the active records."),
    "corpus check": ("corpus.check", "List the records that are broken."),
    "curate run": ("curate_run.run", "Let a model clean up the corpus, on a branch."),
    "curate collapse": ("curate_collapse.collapse", "Fold the corpus's repeats, on a branch."),
    "curate show": ("curate_land.show", "Explain a branch, and preview its gate."),
    "curate merge": ("curate_land.merge", "Land a branch, if search gets no worse."),
    "curate discard": ("curate_land.discard", "Throw a branch away."),
    "session prune": ("session.prune", "Clear the logs of finished sessions."),
    "compare": ("compare.compare", "Say whether two statements are the same, conflict or differ."),
    "verify": ("verify.verify", "Check that a rewrite keeps the meaning of its original."),
    "models fetch": ("models.fetch", "Get the local models that judge meaning."),
    "recall": ("recall.recall", "Find text that has left memory."),
    "log": ("log.log", "Show the history of changes, newest first."),
    "undo": ("undo.undo", "Reverse a change, and keep what was written since."),
    "purge": ("purge.purge", "Confirm that a change took out a credential, and erase it for good."),
    "prune": ("prune.prune", "Clear old proposals, audits and caches."),
    "pin": ("pin.pin", "Keep entries out of every trim. Alone, it lists the pins."),
    "unpin": ("pin.unpin", "Lift a pin or a remembered keep."),
    "completion": ("completion.completion", "Print the script for a shell's tab completion."),
    "tick": ("tick.tick", "Do the upkeep that is due, and say what is new."),
    "mcp": ("mcp.mcp", "Give an agent its tools, as an MCP server on stdio."),
    "hold": ("hold.hold", "Make trim skip while a migration is in flight."),
}
_EVERYDAY = (
    *("demo", "install hermes", "status", "audit", "trim", "review"),
    *("diff", "approve", "reject", "recall", "undo", "serve"),
)
_GROUPS = {
    "memory": "Read and write entries, through the gate.",
    "skills": "List, run, heal, age and edit skills.",
    "drift": "See and settle changes that did not pass through memtend.",
    "corpus": "Keep long-term records in git.",
    "curate": "Clean up the corpus, on a branch.",
    "config": "Read and change the profile's settings.",
}
INTERNAL = ("bridge",)


def commands_under(first_word: str) -> list[str]:
    return [name for name in COMMANDS if name.startswith(f"{first_word} ")]


def listing(names: Iterable[str]) -> str:
    return _columns({name: COMMANDS[name][1] for name in names})


def overview() -> str:
    """Describe the everyday commands and the groups, and only name the rest."""
    shown = {name.split()[0] for name in (*_EVERYDAY, *_GROUPS, *INTERNAL)}
    rest = ", ".join(sorted({name.split()[0] for name in COMMANDS} - shown))
    sections = {
        "commands": listing(_EVERYDAY),
        "groups (for their commands: memtend GROUP --help)": _columns(_GROUPS),
        "more commands": textwrap.fill(rest, 78, initial_indent="  ", subsequent_indent="  "),
    }
    return "\n\n".join(f"{title}:\n{text}" for title, text in sections.items())


def _columns(summaries: Mapping[str, str]) -> str:
    width = max(map(len, summaries)) + 2
    return "\n".join(f"  {name:<{width}}{summary}" for name, summary in summaries.items())
