from memtend.cli.demos.stage import SAMPLE_DATE, Stage


def play(stage: Stage) -> str:
    dated = ("--now", SAMPLE_DATE)
    stage.say("By the rules alone, with no model: a small profile with plain rot in it.")
    stage.run("audit", *dated)
    suggested = [i for i in stage.run("trim --target 70", *dated).entries if i.is_suggested]
    # The credential goes in a batch of its own: its removal is the one thing that is for good.
    for has_secret in (True, False):
        names = [item.name for item in suggested if ("secret" in item.categories) == has_secret]
        stage.run(f"trim apply {', '.join(names)}", *dated)
    for line in ("recall tile server", "undo", "log --verify"):
        stage.run(line, *dated)
    return "memtend audit"
