import random
import re

import pytest

from memtend.judge.skills.slim import slimmed

HEAD = "---\nname: big\ndescription: A big one.\n---\n\n"


def slim(body, taken=()):
    return slimmed(HEAD + body, taken, lambda title: "hunter2" not in title)


def lines(count, word="detail"):
    return "".join(f"- The {word} number {n} matters.\n" for n in range(count))


def test_the_largest_section_goes_and_the_short_ones_stay():
    body = f"# Big\n\nUse it.\n\n## Codes\n{lines(600)}\n## Pitfalls\n- Never at night.\n"
    result = slim(body, ["references/Codes.md"])
    assert result.text == (
        f"{HEAD}# Big\n\nUse it.\n\n## Codes\n\n"
        "Read `references/codes-2.md` when you need “Codes”.\n\n"
        "Read `references/codes-3.md` for the rest.\n\n## Pitfalls\n- Never at night.\n"
    )


def test_one_long_list_keeps_its_numbers():
    steps = "".join(f"{n}. Do part {n}, as in step {n - 1}.\n" for n in range(1, 901))
    result = slim(steps)
    assert "before steps 61 to 460" in result.text
    assert re.findall(r"^\d+", result.text + "".join(result.files.values()), re.M) == [
        str(n) for n in range(1, 901)
    ]


def test_a_heading_in_a_fence_cuts_nothing():
    fence = "```\n" + "## not a heading\nx\n" * 300 + "```\n"
    assert list(slim(f"Intro.\n\n## Script\n{fence}").files.values()) == [f"## Script\n{fence}"]


def test_a_secret_does_not_become_a_name():
    assert list(slim(f"Intro.\n\n## Key hunter2\n```\n{lines(600)}```\n").files) == [
        "references/details.md"
    ]


def test_what_only_a_skill_file_fills_in_goes_last():
    needed = f"## Run\n`${{HERMES_SKILL_DIR}}/x`\n{lines(300)}"
    assert needed in slim(f"Intro.\n\n{needed}\n## Other\n{lines(250)}").text


def test_warnings_go_last_and_are_to_be_read_first():
    never = f"## NEVER do these\n{lines(300, 'ban')}"
    assert never in slim(f"Intro.\n\n{never}\n## Usage\n{lines(250)}").text
    assert "before you start" in slim(f"Intro.\n\n## Pitfalls\n{lines(600)}").text


def test_a_lead_goes_with_its_block_and_a_lazily_numbered_list_stays_whole():
    led = f"Never run these:\n\n```\n{lines(600)}```\n"
    assert list(slim(f"Intro.\n\n{led}").files.values()) == [led]
    lazy = lines(600).replace("- ", "1. ")
    assert list(slim(f"Intro.\n\n{lazy}").files.values()) == [lazy]


@pytest.mark.parametrize("seed", range(40))
def test_any_shape_ends_short_and_whole(seed):
    rng = random.Random(seed)
    longest, body = rng.choice([2, 10, 60, 900]), ""
    while body.count("\n") < 1500:
        heading = f"{'#' * rng.randint(1, 4)} {rng.choice(['Part', '部分', '!?'])}\n"
        text = lines(rng.randint(0, longest))
        body += heading * (rng.random() < 0.9) + rng.choice([text, f"```\n{text}```\n"]) + "\n"
    result = slim(body)
    assert result.text.count("\n") < 500
    assert result.whole() == HEAD + body
    assert all(f"`{name}`" in result.text for name in result.files)
