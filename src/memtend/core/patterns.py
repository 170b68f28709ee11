"""Compile a regular expression at its first use, as a command uses few of those that it imports."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # It is kept as an attribute, so that later uses cost nothing extra.
        setattr(self, name, method := getattr(re.compile(self.pattern, self._flags), name))
        return method


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Stand in for `re.compile`. Call the result's methods: `re.sub` and the like refuse it."""
    return cast(re.Pattern[str], _LazyPattern(pattern, flags))
