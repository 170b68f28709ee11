"""Every command by its name, and what `--help` says of them."""

import textwrap
from collections.abc import Iterable, Mapping

# Name: the function in commands/, and what it is for.
COMMANDS = {
    "demo": ("demo.demo", "Run the whole job on a temporary sample profile."),
    "agents": ("agents.agents", "List the agents on this machine, and their projects."),
    "audit": ("upkeep.audit", "Flag rot in memory. Changes nothing in it."),
    "trim": ("trim.trim", "Propose a verdict for every entry. Changes none of them."),
    "trim show": ("trim.show", "Print a saved proposal again."),
    "trim apply": ("trim.apply", "Answer a proposal; with no words, entry by entry."),
    "init": ("upkeep.init", "Prepare a profile, and turn the write gate on."),
    "install hermes": ("hermes.install", "Put memtend inside Hermes, and on its schedule."),
    "uninstall hermes": ("hermes.uninstall", "Take it out again. The history stays."),
    "install claude": ("hooks.install", "Put the gate, notes and trim skill into Claude Code."),
    "uninstall claude": ("hooks.uninstall", "Take them out again. The history stays."),
    "install codex": ("hooks.install", "Put the gate into Codex."),
    "uninstall codex": ("hooks.uninstall", "Take it out again. The history stays."),
    "install openclaw": ("hooks.no_gate", "Say why there is nothing to install."),
    "hook claude": ("hooks.hook", "Answer Claude Code's hook. Not for people."),
    "hook codex": ("hooks.hook", "Answer Codex's hook. Not for people."),
    "doctor": ("doctor.doctor", "Check the whole set-up, and say how to mend it."),
    "bridge": ("bridge.bridge", "Answer the Hermes plugin. Not for people."),
    "status": ("upkeep.status", "Show how full memory is, what waits, and what drifted."),
    "review": ("queue.review", "Go through all that waits for you."),
    "diff": ("queue.diff", "Show exactly what approving an item would do."),
    "approve": ("queue.approve", "Apply writes, accept outside changes, or merge branches."),
    "reject": ("queue.reject", "Drop, revert or discard items that wait."),
    "serve": ("serve.serve", "Open the review panel, for a browser."),
    "memory list": ("memory.list_", "Show the entries."),
    "memory add": ("memory.add", "Add an entry, through the gate."),
    "memory replace": ("memory.replace", "Replace a whole entry, through the gate."),
    "memory remove": ("memory.remove", "Remove an entry, through the gate."),
    "memory batch": ("memory.batch", "Make several changes, all or none, through the gate."),
    "memory split": ("memory.split", "Split a MEMORY.md that is one Markdown list into entries."),
    "skills list": ("skills.list_", "List the skills, with their counters."),
    "skills search": ("skills.search", "Search their names, descriptions and bodies."),
    "skills show": ("skills.show", "Look at one skill. Counts nothing."),
    "skills load": ("skills.load", "Read a skill as the agent does."),
    "skills read-asset": ("skills.read_asset", "Read one of a skill's other files."),
    "skills run": ("skills.run", "Run a skill."),
    "skills report": ("skills.report", "Say how following a plain skill went."),
    "skills heal": ("skills.heal", "Propose patches for skills whose API has changed."),
    "skills try": ("skills.try_", "Repeat the failed call on a waiting patch."),
    "skills check": ("tidy.check", "Find faults in the skills, and pairs that may do one job."),
    "skills uses": ("tidy.uses", "Say what depends on a skill."),
    "skills tidy": ("tidy.tidy", "Propose to repair, merge, slim and retire skills."),
    "skills merge": ("tidy.merge", "Propose to make one skill of several, and say what is lost."),
    "skills sweep": ("skills.sweep", "Age the agent's unused skills, and report on all."),
    "skills pin": ("skills.pin", "Keep a skill from ageing and from deletion."),
    "skills unpin": ("skills.unpin", "Let it age again."),
    "skills age": ("skills.age", "Hand a skill of yours over to the sweep."),
    "skills restore": ("skills.restore", "Bring back a stale or archived skill."),
    "skills create": ("skills.create", "Create a skill, through the gate."),
    "skills edit": ("skills.edit", "Replace a SKILL.md, through the gate."),
    "skills patch": ("skills.patch", "Replace a piece of a skill, through the gate."),
    "skills write-file": ("skills.write_file", "Write a skill's asset, through the gate."),
    "skills remove-file": ("skills.remove_file", "Remove a skill's asset, through the gate."),
    "skills delete": ("skills.delete", "Archive or delete a skill, through the gate."),
    **{
        f"{subsystem} {verb}": (f"queue.{verb}_writes", summary)
        for subsystem in ("memory", "skills")
        for verb, summary in {
            "pending": "List the staged writes, with their warnings.",
            "diff": "Show exactly what a staged write would do.",
            "approve": "Apply staged writes.",
            "reject": "Drop staged writes.",
        }.items()
    },
    "drift": ("upkeep.drift", "Show changes that did not pass through memtend."),
    "drift accept": ("upkeep.accept", "Let outside changes stand."),
    "drift revert": ("upkeep.revert", "Put back what was there before them."),
    "config get": ("upkeep.get", "Show a setting of the profile."),
    "config set": ("upkeep.set_", "Change a setting, and keep the file's comments."),
    "corpus init": ("corpus.init", "Start a corpus of memhtml records."),
    "corpus write": ("corpus.write", "Add a record, and commit it."),
    "corpus read": ("corpus.read", "Show a record."),
    "corpus search": ("corpus.search", "Search the active records."),
    "corpus archive": ("corpus.archive", "Archive a record, and commit that."),
    "corpus check": ("corpus.check", "List the records that are broken."),
    "curate run": ("curate.run", "Let a model clean up the corpus, on a branch."),
    "curate collapse": ("curate.collapse", "Fold the corpus's repeats, on a branch."),
    "curate show": ("curate.show", "Explain a branch, and preview its gate."),
    "curate merge": ("curate.merge", "Land a branch, if search gets no worse."),
    "curate discard": ("curate.discard", "Throw a branch away."),
    "session prune": ("corpus.prune", "Clear the logs of finished sessions."),
    "compare": ("texts.compare", "Say whether two statements are the same, conflict or differ."),
    "verify": ("texts.verify", "Check that a rewrite keeps the meaning of its original."),
    "models fetch": ("texts.fetch", "Get the local models that judge meaning."),
    "recall": ("history.recall", "Find text that has left memory."),
    "context": ("history.context", "Show the notes that the agent would get with a message."),
    "log": ("history.log", "Show the history of changes, newest first."),
    "undo": ("history.undo", "Reverse a change, and keep what was written since."),
    "purge": (
        "history.purge",
        "Confirm that a change took out a credential, and erase it for good.",
    ),
    "prune": ("history.prune", "Clear old proposals, audits and caches."),
    "pin": ("trim.pin", "Keep entries out of every trim. Alone, it lists the pins."),
    "unpin": ("trim.unpin", "Lift a pin or a remembered keep."),
    "completion": ("completion.completion", "Print the script for a shell's tab completion."),
    "tick": ("upkeep.tick", "Do the upkeep that is due, and say what is new."),
    "mcp": ("serve.mcp", "Give an agent its tools, as an MCP server on stdio."),
    "hold": ("upkeep.hold", "Make trim skip while a migration is in flight."),
}
_EVERYDAY = (
    *("demo", "install hermes", "status", "audit", "trim", "review"),
    *("diff", "approve", "reject", "recall", "undo", "serve"),
)
_GROUPS = {
    "memory": "Read and write entries, through the gate.",
    "skills": "List, run, heal, check, tidy, age and edit skills.",
    "drift": "See and settle changes that did not pass through memtend.",
    "corpus": "Keep long-term records in git.",
    "curate": "Clean up the corpus, on a branch.",
    "config": "Read and change the profile's settings.",
}
INTERNAL = ("bridge", "hook claude", "hook codex")
# What --help shows under each command. A test parses every line.
_EXAMPLES = """
demo claude
demo curate
demo --serve
agents
audit --json
audit --agent claude
audit --agent markdown --home NOTES.md
trim --target 70
trim show --markdown
trim apply "MEMORY 2 and 3, keep USER 1"
init --home ~/.hermes
install hermes --dry-run
uninstall hermes
install claude --dry-run
uninstall claude
install codex
uninstall codex
install openclaw
hook claude
hook codex
doctor
doctor --agent claude
bridge
status
review --list
review --plan --model hermes
diff 3fa9
approve 3fa9 MEMORY curate/2026-07-20
approve '#2' '#5'
approve 3fa9 --park
approve 3fa9 --replacing 'MEMORY 3'
approve --advised
reject --warning test
reject 3fa9 --reason "no longer true"
serve --port 0
memory list --target user
memory add "Deploys need two approvals."
memory replace "two approvals" "Deploys need one approval."
memory remove "one approval"
memory batch --file changes.json
memory split
memory pending
memory diff 3fa9
memory approve 3fa9
memory approve --clean
memory reject 3fa9 --reason "no longer true"
skills list --all
skills search tide tables
skills show tides
skills load tides --full
skills read-asset tides references/stations.md
skills run tides --arg station=dover
skills report backups --error "the bucket is gone"
skills heal tides --model openai:gpt-5-mini
skills try 3fa9
skills check
skills uses tides
skills tidy --model hermes
skills merge tides tide-tables --into tides
skills age tides
skills sweep --dry-run --now 2027-03-01
skills pin tides
skills unpin tides
skills restore tides
skills create tides --file SKILL.md
skills edit tides --file SKILL.md
skills patch tides --find /v1/ --replace /v2/
skills write-file tides references/stations.md --file stations.md
skills remove-file tides references/stations.md
skills delete tides
skills pending
skills diff 3fa9
skills approve 3fa9 --edit
skills reject --inapplicable
drift
drift accept tides
drift revert --all
config get skills.allowed_hosts
config set memory.write_approval true
corpus init --repo ~/memhtml
corpus write --title "Gate code" --claim "The gate code changes each April." --tag garden
corpus read resources/garden/gate-code.html
corpus search gate code --limit 3
corpus archive resources/garden/gate-code.html --reason "The gate has gone"
corpus check
curate run --model fake --dry-run
curate run --model bedrock:amazon.nova-pro-v1:0 --push
curate collapse --dry-run
curate collapse --rulings rulings.jsonl --model fake
curate show curate/2026-07-20
curate merge curate/2026-07-20 --strict
curate discard curate/2026-07-20
session prune --older-than 30d
compare "The port is 5432." "The port is 6432."
verify "Ask before you delete a branch." "Delete branches."
verify --pairs rewrites.jsonl --model hermes
models fetch
context "When does my passport expire?"
recall staging port
log --verify
log --repair
undo
undo 9c41
purge 9c41
prune --dry-run
pin "MEMORY 3"
unpin "MEMORY 3"
hold "moving servers"
hold --lift
mcp --tools read-only
tick
completion bash
"""


def examples() -> list[str]:
    return _EXAMPLES.strip().split("\n")


def commands_under(first_word: str) -> list[str]:
    return [name for name in COMMANDS if name.startswith(f"{first_word} ")]


def listing(names: Iterable[str]) -> str:
    return _columns({name: COMMANDS[name][1] for name in names})


def overview() -> str:
    """Describe the everyday commands and the groups, and only name the rest."""
    shown = {*_EVERYDAY, *_GROUPS, *(name.split()[0] for name in INTERNAL)}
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
