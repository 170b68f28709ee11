"""Word counts and lists for a message."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Give "1 link" or "1,200 links"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(items: Sequence[str], most: int) -> list[str]:
    """Give the first items, and then "and 3 more" if some are left out."""
    if len(items) <= most:
        return list(items)
    return [*items[:most], f"and {len(items) - most} more"]


def listed(items: Sequence[str], most: int) -> str:
    """Give "a, b", or "a, b and 3 more" if some are left out."""
    shown = first_few(items, most)
    return " ".join([", ".join(shown[:most]), *shown[most:]])
