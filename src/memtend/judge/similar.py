"""Find the texts that are worth comparing with one, by their vectors."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memtend.models.local.network import Rows

_WORTH_COMPARING = 0.55


def closest(vector: "Rows", vectors: "Rows", limit: int) -> list[int]:
    """Positions in `vectors`, closest first."""
    cosines = vectors @ vector
    best = (-cosines).argsort(kind="stable")[:limit].tolist()
    return [number for number in best if cosines[number] >= _WORTH_COMPARING]
