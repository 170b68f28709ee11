"""How many kinds of drift heal with no model. Exits 1 on a wrong patch, or one for non-drift.

python benchmarks/heal_drift.py
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from drift_cases import KEY, serve
from drift_kinds import DRIFT, NOT_DRIFT, ONE_RECORD, Change
from whole_process import MEMTEND


def outcome(name: str, change: Change) -> str:
    with tempfile.TemporaryDirectory() as folder, serve(change.start.api) as api:
        home = Path(folder)

        def memtend(*words: str) -> Any:
            command = [MEMTEND, "--home", folder, "--json", *words]
            return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)

        (home / "memories").mkdir()
        (home / ".env").write_text(f"WEATHER_KEY={KEY}\n")
        (home / "new.md").write_text(change.start.skill.replace("BASE", api.base), "utf-8")
        memtend("config", "set", "skills.allowed_hosts", api.base)
        created = memtend("skills", "create", "weather", "--file", f"{folder}/new.md")
        memtend("skills", "approve", created["data"]["id"])
        if "code" in memtend("skills", "run", "weather", "--arg", "city=Oslo"):
            raise SystemExit("The skill failed before its API had changed.")
        api.behaviour = change.api
        if name == "missing key":
            (home / ".env").unlink()
        memtend("skills", "run", "weather", "--arg", f"city={change.city}")
        healed = memtend("skills", "heal")["data"]
        if not healed["patches"]:
            return f"no patch ({healed['skills'][0]['outcome']})"
        memtend("skills", "approve", *healed["patches"])
        # Another city than the one that failed, so that a patch cannot pass by naming that one.
        ran = memtend("skills", "run", "weather", "--arg", "city=São Paulo").get("data", {})
        is_right = ran.get("output", "").replace(".0", "") == "It is 27 °C in São Paulo."
        return "healed" if is_right and not ran["warnings"] else "WRONG PATCH"


def main() -> int:
    drift = {name: outcome(name, change) for name, change in DRIFT.items()}
    other = {name: outcome(name, change) for name, change in (NOT_DRIFT | ONE_RECORD).items()}
    for name, result in (drift | other).items():
        print(f"{name:<50}{result}")
    patched = sum(not result.startswith("no patch") for result in other.values())
    print(f"\nDrift healed: {list(drift.values()).count('healed')} of {len(drift)}")
    print(f"Non-drift patched: {patched} of {len(other)}")
    return 1 if patched or "WRONG PATCH" in drift.values() else 0


if __name__ == "__main__":
    sys.exit(main())
