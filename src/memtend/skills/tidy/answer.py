"""What the writer of a merged skill answers, be it a model or the agent through a tool."""

from collections.abc import Sequence

import msgspec


class Reworded(msgspec.Struct):
    old: str
    new: str


class Dropped(msgspec.Struct):
    old: str
    why: str = ""


class Disputed(msgspec.Struct):
    one: str
    other: str
    question: str = ""


class Answer(msgspec.Struct):
    same_job: bool = True
    description: str = ""
    body: str = ""
    reworded: Sequence[Reworded] = ()
    dropped: Sequence[Dropped] = ()
    disagreements: Sequence[Disputed] = ()
