"""A trim that a model wrote, replayed. The checks, the apply and the undo all run for real."""

import shutil
from dataclasses import replace
from pathlib import Path

from memtend.cli.demos.stage import SAMPLE_DATE, Stage

SAMPLE = Path(__file__).parent.parent / "dense_profile"


def play(stage: Stage) -> str:
    home = stage.home / "dense"
    shutil.copytree(SAMPLE, home, copy_function=shutil.copyfile)
    stage, dated = replace(stage, home=home), ("--now", SAMPLE_DATE)
    stage.say("A full profile in German, in which rules alone find little to cut.")
    stage.say("This is a recording: the replies are model-written, and no model is called now.")
    proposal = stage.run("trim", "--model", f"replay:{home / 'recording'}", *dated)
    names = [item.name for item in proposal.entries if item.is_suggested]
    stage.run(f"trim apply {', '.join(names)}", *dated)
    stage.run("undo", *dated)
    return "memtend trim --model hermes"
