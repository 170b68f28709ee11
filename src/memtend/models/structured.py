"""Read a typed answer from a model's reply."""

from typing import TypeVar

import msgspec

from memtend.models.chat import Reply

A = TypeVar("A", bound=msgspec.Struct)


class BadAnswerError(Exception):
    """Why an answer cannot be used."""


def decode_answer(reply: Reply, shape: type[A]) -> A:
    """The JSON object in a reply. Raises BadAnswerError."""
    # Servers without tool calling put the JSON in the text, often after their reasoning.
    text = reply.calls[0].arguments if reply.calls else reply.text.rpartition("</think>")[2]
    try:
        return msgspec.json.decode(
            text[text.find("{") : text.rfind("}") + 1], type=shape, strict=False
        )
    except (ValueError, RecursionError) as error:
        raise BadAnswerError(f"the answer does not fit the schema ({error})") from error
