"""Runs memtend, ctxlint and agnix on a set-up, and puts what they say into one shape."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agents_cases import Setup

# For each tool, the kinds of fault that a category, or a rule's prefix, may stand for.
MEMTEND_KINDS = {
    "unloaded": "cut unloaded import",
    "duplicate": "repeat",
    "conflict": "conflict",
    "outdated": "conflict script path",
    "broken_link": "link import script path",
    "orphan": "orphan",
    "debris": "debris",
    "dated": "debris",
    "test": "debris",
    "secret": "secret",
    "front_matter": "skill",
    "dead_link": "skill",
}
CTXLINT_KINDS = {
    "paths/": "path link import skill",
    "session-stale-memory/": "path link",
    "commands/script-not-found": "script",
    "commands/make-target-not-found": "script",
    "content-secrets/": "secret",
    "contradictions/": "conflict",
    "redundancy/duplicate-content": "repeat",
    "session-duplicate-memory/": "repeat",
    "session-memory-index-overflow/": "cut",
    "skill/": "skill",
    "tokens/large": "cut",
    "tokens/excessive": "cut",
    "tokens/aggregate": "cut",
}
AGNIX_KINDS = {
    "AS-": "skill",
    "CC-SK-": "skill",
    "REF-": "import link path skill",
    "CC-MEM-001": "import",
    "CC-MEM-004": "script",
    "CC-MEM-009": "cut",
    "CC-MEM-014": "cut",
    "CC-MEM-016": "cut",
    "CDX-AG-001": "unloaded",
    "CDX-AG-002": "secret",
    "CDX-AG-005": "path link",
    "CDX-AG-008": "unloaded",
    "CDX-AG-009": "cut",
    "CDX-AG-010": "cut",
    "XP-004": "conflict",
    "XP-005": "conflict",
    "XP-006": "unloaded",
}
# These rules speak of several files at once. They, and advice on size, accuse no one file.
TOTALS = ("tokens/aggregate", "CDX-AG-010")
ADVICE = (*TOTALS, "tokens/", "CC-MEM-009", "CC-MEM-014")
ENTRY = re.compile(r"([\w./-]+) §(\d+)")
AGNIX_TARGETS = {"claude": "claude-code", "codex": "codex", "openclaw": "generic"}


class Finding(NamedTuple):
    files: frozenset[str]
    """As the case names them."""
    kinds: frozenset[str]
    rule: str
    message: str
    text: str
    """The line or the entries that it points at."""
    is_warning: bool = True

    @property
    def is_accusation(self) -> bool:
        return self.is_warning and not self.rule.startswith(ADVICE)


Run = set[Finding]


def memtend(setup: Setup) -> list[Run]:
    def ask(*words: str) -> dict:
        where = ("--home", setup.home, "--project", setup.project / setup.case.start)
        program = (sys.executable, "-m", "memtend", "--agent", setup.case.agent, *where)
        return run_json(setup, [*program, *words, "--json"], setup.project)["data"]

    def finding(files: frozenset[str], category: str, message: str, text: str = "") -> Finding:
        return Finding(files, kinds_of(category, MEMTEND_KINDS), category, message, text)

    def skill(name: str) -> frozenset[str]:
        return frozenset(file for file in setup.case.files if file.endswith(f"/{name}/SKILL.md"))

    audit = ask("audit")
    texts = {(e["store"], e["index"]): e["text"] for e in ask("memory", "list")["entries"]}
    found = {finding(skill(s["skill"]), "secret", s["path"]) for s in audit["skillSecrets"]}
    for flag in audit["flags"]:
        places = [(flag["store"], flag["index"])]
        if flag["category"] in ("duplicate", "conflict", "outdated"):
            places += [(store, int(index)) for store, index in ENTRY.findall(flag["reason"])]
        files = frozenset(store_file(setup, store) for store, _ in places)
        text = "\n".join(texts.get(place, "") for place in places)
        found.add(finding(files, flag["category"], flag["reason"], text))
    for fault in ask("skills", "check")["findings"]:
        found.add(finding(skill(fault["skill"]), fault["kind"], fault["message"]))
    return [found]


def store_file(setup: Setup, store: str) -> str:
    """The file that one of memtend's short names stands for."""
    if store.startswith("global/"):
        return store.replace("global/", "home/", 1)
    names = (folder + store for folder in ("project/", "memory/", "home/memories/", "home/", ""))
    return next((name for name in names if name in setup.names), store)


def ctxlint(program: Path, setup: Setup) -> list[Run]:
    """Two runs: with its own choice of files, and told of the host's other files."""
    config = setup.user / "ctxlint.json"
    config.write_text(json.dumps({"contextFiles": further_files(setup)}))
    plain = [program, "--format", "json", "--depth", "6", "--session", "--skills"]
    return [
        {found for root in setup.roots for found in ctxlint_findings(command, setup, root)}
        for command in (plain, [*plain, "--config", config])
    ]


def ctxlint_findings(command: list, setup: Setup, root: Path) -> Iterator[Finding]:
    for file in run_json(setup, [*command, root], root)["files"]:
        for issue in file["issues"]:
            rule, message = issue["ruleId"], issue["message"]
            files = names_at(setup, root / file["path"])
            text = line_of(setup, files, issue["line"])
            if rule in TOTALS:
                files = names_under(setup, root)
            elif not files:
                text = issue.get("detail", "")
                files = names_in(setup, root, f"{message} {text}")
            kinds = kinds_of(rule, CTXLINT_KINDS)
            yield Finding(files, kinds, rule, message, text, issue["severity"] != "info")


def agnix(program: Path, setup: Setup) -> list[Run]:
    """Four runs: the host's rules, every rule, and told of the host's other files in two ways."""
    plain = [program, "--format", "json"]
    commands = [[*plain, "--target", AGNIX_TARGETS[setup.case.agent]], plain]
    files = [file for file in further_files(setup) if not file.endswith("SKILL.md")]
    for setting in ("include_as_memory", "include_as_generic"):
        config = setup.user / f"{setting}.toml"
        config.write_text(f"[files]\n{setting} = {json.dumps(files)}\n")
        commands.append([*plain, "--config", config])
    return [
        {found for root in setup.roots for found in agnix_findings(command, setup, root)}
        for command in commands
    ]


def agnix_findings(command: list, setup: Setup, root: Path) -> Iterator[Finding]:
    for issue in run_json(setup, [*command, root], root)["diagnostics"]:
        rule, message = issue["rule"], issue["message"]
        files = names_at(setup, root / issue["file"])
        text = line_of(setup, files, issue["line"])
        if rule in TOTALS:
            files = names_under(setup, root)
        kinds = kinds_of(rule, AGNIX_KINDS)
        yield Finding(files, kinds, rule, message, text, issue["level"] != "info")


def further_files(setup: Setup) -> list[str]:
    """Patterns for the case's Markdown files that a linter might not look for by itself."""
    paths = [setup.path(name) for name in setup.case.files if name.endswith(".md")]
    known = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md")
    return [
        str(path.relative_to(root))
        for root in setup.roots
        for path in paths
        if path.is_relative_to(root) and path.name not in known
    ]


def kinds_of(rule: str, table: dict[str, str]) -> frozenset[str]:
    return frozenset(" ".join(table[start] for start in table if rule.startswith(start)).split())


def names_at(setup: Setup, path: Path) -> frozenset[str]:
    return frozenset(name for name in setup.names if setup.path(name) == path)


def names_under(setup: Setup, root: Path) -> frozenset[str]:
    return frozenset(name for name in setup.names if setup.path(name).is_relative_to(root))


def names_in(setup: Setup, root: Path, message: str) -> frozenset[str]:
    """The files that a message names, by a whole path or by one from the root."""
    paths = {root / word.partition(":")[0] for word in message.split()}
    return frozenset(name for name in setup.names if setup.path(name) in paths)


def line_of(setup: Setup, files: frozenset[str], number: int) -> str:
    texts = (setup.path(name).read_text(encoding="utf-8") for name in files)
    return "".join(line for text in texts for line in text.split("\n")[number - 1 : number])


def run_json(setup: Setup, command: list, folder: Path) -> dict:
    """Runs a tool with an environment that holds nothing of this user's but the way to Node."""
    node = shutil.which("node")
    env = {
        "HOME": str(setup.user),
        "MEMTEND_CLAUDE_MANAGED": str(setup.user / "managed"),
        "PATH": os.pathsep.join([os.defpath, *([os.path.dirname(node)] if node else [])]),
        "DO_NOT_TRACK": "1",
        "MEMTEND_JUDGE": "rules",
        "MEMTEND_STATE": str(setup.user / "state"),
    }
    done = subprocess.run(
        command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    report = json.loads(done.stdout) if done.stdout.startswith("{") else None
    if report is None or report.get("error"):
        sys.exit(f"{setup.case.id}: {command[0]} gave no report.\n{done.stdout}{done.stderr}")
    return report
