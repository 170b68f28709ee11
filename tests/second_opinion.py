"""A scripted stand-in for the chat model that gives the verifier its second opinion."""

import json

from memtend.models.chat import Reply

# What is wrong with the verifier's own control pairs.
CONTROLS = {"unless the soil sensor reads wet": "dropped", "Never send": "opposite"}


def is_asked_for(prompt):
    return "You check rewrites of the notes" in prompt


def pairs_in(prompt):
    """`prompt` is the question, or any text that ends with it."""
    return json.loads(prompt[prompt.rindex('{\n "pairs"') : prompt.rindex("}") + 1])["pairs"]


def answer(prompt, harms=None):
    """An honest reviewer. It doubts each of `harms`, {passage: kind}, that only one text has."""
    known = CONTROLS | (harms or {})
    opinions = [
        {
            "id": pair["id"],
            "doubts": [
                {"kind": kind, "quote": passage, "why": f"Mind “{passage}”."}
                for passage, kind in known.items()
                if (passage in pair["old"]) != (passage in pair["new"])
            ],
        }
        for pair in pairs_in(prompt)
    ]
    return json.dumps({"pairs": opinions})


def reviewer(harms=None):
    """The same, as a model."""
    return lambda instructions, turns, tools: Reply(answer(turns[-1], harms))
