"""The story of a library that is checked, merged, slimmed and healed."""

import json
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

from memtend.cli.demos.heal import weather_api
from memtend.cli.demos.stage import Stage

_FROST = """\
1. Read the probe: `growctl probe --bed north`.
2. Below 3 °C, close the vents with `growctl vents close`.

## Pitfalls
- The probe reads two degrees high in the morning sun.
"""
_COLD_NIGHT = """\
1. Read the probe: `growctl probe --bed north`.
2. Below 3 °C, start the heater with `growctl heat --until 07:00`.

## Pitfalls
- Never run the heater while the gas bottle is indoors.
"""
_HASTY_MERGE = _FROST.replace("close`.\n", "close`.\n3. Then start the heater.\n")
_LABELS = """\
Print one label for each tray. The layout is in [the template](templates/label.txt).

## Pitfalls
- The printer jams if the roll is damp.

## Pitfalls
- The printer jams if the roll is damp.
"""
_SOWING = "Look the crop up, and tell the user its week.\n\n" + "".join(
    f"## {crop}\n" + "".join(f"- {crop} {n}: sow in week {8 + n % 12}.\n" for n in range(1, 220))
    for crop in ("Tomatoes", "Beans", "Squash")
)
_SKILLS = {
    "frost-guard": ("Protect the greenhouse from frost.", _FROST),
    "cold-night": ("Keep the greenhouse warm on a night of frost.", _COLD_NIGHT),
    "seed-labels": ("Print labels: one for each tray", _LABELS),
    "sowing-dates": ("Say when to sow a crop.", _SOWING),
    "fax-order": ("Order compost by fax.", "Fill in the form, and fax it to the depot.\n"),
    "rainfall": ("Say how much rain fell.", "Run `curl --fail http://HOST/v1/rain?town=TOWN`.\n"),
}


def play(stage: Stage) -> str:
    stage = replace(stage, home=stage.home / "garden")
    with weather_api() as api:
        host = f"127.0.0.1:{api.server_port}"
        _plant(stage.home, host)
        with chdir(stage.home):
            _tidy(stage)
            _merge(stage)
            _heal(stage, host)
    return "memtend skills check"


def _plant(home: Path, host: str) -> None:
    files = {
        f"skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: {about}\n---\n\n{body}"
        for name, (about, body) in _SKILLS.items()
    }
    files |= {
        "skills/.usage.json": json.dumps({"fax-order": {"created_at": "2025-03-01T00:00:00Z"}}),
        "cron/jobs.json": json.dumps({"jobs": [{"name": "dusk", "skills": ["cold-night"]}]}),
        "memories/MEMORY.md": "When frost is forecast, load the skill cold-night.",
        "config.yaml": "skills:\n  allowed_hosts: ['HOST']\n",
        "merged.md": _HASTY_MERGE,
    }
    for name, text in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text.replace("HOST", host), "utf-8")


def _tidy(stage: Stage) -> None:
    stage.say("A gardener's agent has written six skills. No model is called in this story.")
    stage.run("skills check")
    ids = " ".join(change.id for change in stage.run("skills tidy --model none").changes)
    stage.run(f"diff {ids}")
    stage.run(f"approve {ids}")


def _merge(stage: Stage) -> None:
    stage.say("Two skills do one job, and a job and a memory depend on one of them.")
    stage.run("skills uses cold-night")
    stage.say("A hasty merge, as an agent might write it. memtend names what it drops.")
    stage.run("skills merge cold-night --into frost-guard --file merged.md")
    stage.say("The rules lose nothing, and what named the old skill is repointed.")
    merged = stage.run("skills merge cold-night --into frost-guard --model none")
    stage.run(f"diff {merged.id}")
    stage.run(f"approve {merged.id}")
    stage.run("skills uses frost-guard")
    stage.say("One undo takes back the text, the archiving, the job and the memory.")
    stage.run("undo")


def _heal(stage: Stage, host: str) -> None:
    stage.say("A plain skill's API has moved. In Hermes, the plugin would see this for itself.")
    error = f"http://{host}/v1/rain?town=Bath: HTTP 410 Gone, use /v2/rain"
    stage.run(f"skills report rainfall --error '{error}'")
    [patch] = stage.run("skills heal").patches
    stage.run(f"diff {patch}")
    stage.run(f"approve {patch}")
