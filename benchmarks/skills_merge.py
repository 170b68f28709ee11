"""What `skills tidy` merges with a model, approved for real. Exits 1 on a missed target.

    python benchmarks/skills_merge.py LIBRARY.jsonl --model SPEC
    python benchmarks/skills_merge.py LIBRARY.jsonl --replay DIR

A line is as for skills_quality.py, with `own`, a detail that only this member of its group holds.
A recording is DIR/KEY.prompt.txt and KEY.reply.txt, where KEY is a hash of the prompt. Where a
reply is missing, its prompt is left and it exits 2: write the reply beside it, and run again.
"""

import argparse
import hashlib
import json
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

GROUPS_MERGED = 5 / 6
MISSING = "missing"


def answer(folder: Path) -> int:
    """Act as the model, from the recording."""
    prompt = sys.stdin.buffer.read()
    key, marker = hashlib.sha256(prompt).hexdigest()[:12], folder / MISSING
    reply, follows_a_gap = folder / f"{key}.reply.txt", marker.exists()
    marker.unlink(missing_ok=True)
    if reply.exists():
        sys.stdout.buffer.write(reply.read_bytes())
        return 0
    # A request to mend depends on the verifier's reply before it.
    if not (follows_a_gap and b"## Your earlier answer" in prompt):
        (folder / f"{key}.prompt.txt").write_bytes(prompt)
    marker.touch()
    return 1


def memtend(home: Path, *words: str) -> dict[str, Any]:
    command = [sys.executable, "-m", "memtend", "--home", str(home), *words, "--json"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    return json.loads(done.stdout).get("data") or sys.exit(done.stdout)


def measure(skills: list[dict[str, Any]], home: Path, spec: str) -> bool:
    from skills_quality import write_library

    write_library(skills, home)
    by_name, groups = {skill["name"]: skill for skill in skills}, defaultdict(set)
    for skill in (skill for skill in skills if skill.get("group")):
        groups[skill["group"]].add(skill["name"])
    tidied = memtend(home, "skills", "tidy", "--model", spec)
    merges = [change for change in tidied["changes"] if change["kind"] == "merge"]
    whole, wrong, own, kept, cautions = 0, 0, 0, 0, Counter[str]()
    for merge in merges:
        memtend(home, "approve", merge["id"])
        loaded = memtend(home, "skills", "load", merge["skills"][0], "--full")
        details = [by_name[name]["own"] for name in merge["skills"] if by_name[name].get("own")]
        missing = [text for text in details if text not in loaded["frontMatter"] + loaded["body"]]
        whole += set(merge["skills"]) in groups.values()
        wrong += not any(group.issuperset(merge["skills"]) for group in groups.values())
        own, kept = own + len(details), kept + len(details) - len(missing)
        cautions.update(caution["kind"] for caution in merge["cautions"])
        print(merge["summary"], *(f"\n  not kept word for word: {text}" for text in missing))
        for caution in merge["cautions"]:
            print(f"  {caution['kind']}: {caution['message']}")
    for warning in tidied["warnings"]:
        print(f"warning: {warning}")
    print(f"groups merged whole: {whole} of {len(groups)}; wrong merges: {wrong}")
    print(f"own details kept word for word: {kept} of {own}; warnings: {dict(cautions)}")
    return whole >= GROUPS_MERGED * len(groups) and not wrong and kept == own


def main() -> int:
    if sys.argv[1:2] == ["--answer"]:
        return answer(Path(sys.argv[2]))
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("library", type=Path)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--model")
    source.add_argument("--replay", type=Path)
    options = parser.parse_args()
    lines = options.library.read_text("utf-8").split("\n")
    skills, spec = [json.loads(line) for line in lines if line.strip()], options.model
    if folder := options.replay:
        folder.mkdir(parents=True, exist_ok=True)
        spec = f"command:{shlex.join([sys.executable, __file__, '--answer', str(folder)])}"
    with tempfile.TemporaryDirectory() as home:
        is_met = measure(skills, Path(home), spec)
    prompts = folder.glob("*.prompt.txt") if folder else ()
    if left := [p for p in prompts if not p.with_name(p.name.replace("prompt", "reply")).exists()]:
        print("unanswered:", *left, sep="\n  ")
        return 2
    print("met" if is_met else "**missed**")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
