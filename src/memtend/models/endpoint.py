"""Where `--model hermes` leads. Only the entry point knows the profile, so it supplies the way."""

from collections.abc import Callable
from typing import NamedTuple


class Endpoint(NamedTuple):
    model: str
    base_url: str
    key: str | None


named: dict[str, Callable[[], Endpoint]] = {}
"""OpenAI-compatible models that go by one word. Each is looked up only if it is asked for."""
