"""Run real commands on a temporary profile, and show each as a terminal would."""

import shlex
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memtend.cli.call import redactor_at
from memtend.cli.output import error_page
from memtend.cli.page import Page
from memtend.cli.parser import dispatch
from memtend.core.errors import MemtendError

SAMPLE_DATE = "2026-09-14"


@dataclass
class Stage:
    home: Path
    is_silent: bool
    steps: list[dict[str, object]] = field(default_factory=list)

    @property
    def corpus(self) -> Path:
        return self.home / "corpus"

    def say(self, text: str) -> None:
        self._show(Page().line((f"# {text}", "italic")))

    def run(self, line: str, *flags: str, may_fail: bool = False) -> Any:
        """Gives the command's data. The `flags` are not shown."""
        self._show(Page().line((f"$ memtend {line}", "bold reverse")).line())
        try:
            places = ("--home", str(self.home), "--repo", str(self.corpus))
            result = dispatch([*shlex.split(line), *places, *flags])
        except MemtendError as error:
            if not may_fail:
                raise
            self.steps.append({"command": line, "code": error.code, "error": error.message})
            self._show(error_page(error).line())
            return None
        assert result is not None
        self.steps.append({"command": line, "type": result.type, "data": result.data})
        self._show(result.page().line())
        return result.data

    def _show(self, page: Page) -> None:
        if not self.is_silent:
            page.print(sys.stdout, redactor_at(self.home))
