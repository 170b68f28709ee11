"""What `--help` shows under each command. A test parses every line."""

_EXAMPLES = """
demo curate
demo --serve
audit --json
trim --target 70
trim show --markdown
trim apply "MEMORY 2 and 3, keep USER 1"
init --home ~/.hermes
install hermes --dry-run
uninstall hermes
doctor
bridge
status
review --list
diff 3fa9
approve 3fa9 MEMORY curate/2026-07-20
reject 3fa9 --reason "no longer true"
serve --port 0
memory list --target user
memory add "Deploys need two approvals."
memory replace "two approvals" "Deploys need one approval."
memory remove "one approval"
memory batch --file changes.json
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
