from memtend.cli.demos.sample_corpus import plant
from memtend.cli.demos.stage import Stage


def play(stage: Stage) -> str:
    plant(stage.corpus)
    stage.say("A corpus with a repeat, a contradiction, a broken link and an unfiled record.")
    ref = stage.run("curate run --model fake").ref
    stage.run(f"curate show {ref}")
    stage.say("The agent writes on while the branch waits, so the merge replays it.")
    stage.run("corpus write --title 'Gate code' --claim 'The gate code changes each April.'")
    stage.run(f"curate merge {ref}")
    for line in ("corpus search pump address --limit 3", "undo", "log"):
        stage.run(line)
    return "memtend curate run --model fake --dry-run"
