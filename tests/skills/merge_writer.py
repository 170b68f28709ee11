"""A scripted model for `--model command:`. Its argument is a JSON file that says how to answer."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
import second_opinion

path, prompt = Path(sys.argv[1]), sys.stdin.read()
script = json.loads(path.read_text())
with path.with_suffix(".log").open("a") as log:
    log.write(json.dumps(prompt) + "\n")
if second_opinion.is_asked_for(prompt):
    print(second_opinion.answer(prompt))
elif "Name each group of skills" in prompt:
    print(json.dumps({"groups": script["same"]}))
elif "You decide which pairs" in prompt:
    pairs = json.loads(prompt[prompt.index('{\n "skills"') :])["pairs"]
    verdicts = [p | {"same_job": sorted(p.values()) in script["same"]} for p in pairs]
    print(json.dumps({"pairs": verdicts}))
else:
    print(json.dumps(script["answers"][-1 if "## Your earlier answer" in prompt else 0]))
