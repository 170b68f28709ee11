"""Text for a person. All of it passes through here, so none can act as an escape code."""

import os
from dataclasses import dataclass, field
from typing import TextIO

from memtend.judge.threats import show_invisible

Span = str | tuple[str, str]
"""Text, or text and its rich style."""

_GAUGE_CELLS = 20
_WIDEST = 110


@dataclass(frozen=True)
class _Line:
    label: Span
    spans: tuple[Span, ...]


@dataclass
class Page:
    wraps: bool = True
    _lines: list[_Line] = field(default_factory=list)

    def line(self, *spans: Span, label: Span = "") -> "Page":
        """Further lines of the text are indented to the width of the label."""
        self._lines.append(_Line(label, spans))
        return self

    def extend(self, other: "Page") -> "Page":
        self._lines += other._lines
        return self

    def plain(self) -> str:
        lines = []
        for line in self._lines:
            label = _parts(line.label)[0]
            text = "".join(_parts(span)[0] for span in line.spans)
            lines.append(label + text.replace("\n", "\n" + " " * len(label)))
        return "".join(f"{line}\n" for line in lines)

    def print(self, stream: TextIO) -> None:
        if self.wraps and stream.isatty():
            self._print_wrapped(stream)
        else:
            stream.write(self.plain())
        stream.flush()

    def _print_wrapped(self, stream: TextIO) -> None:
        from rich.console import Console
        from rich.text import Text

        console = Console(file=stream, color_system="auto" if has_colour(stream) else None)
        for line in self._lines:
            label = Text.assemble(_parts(line.label))
            width = max(20, min(console.width, _WIDEST) - label.cell_len)
            rows = Text.assemble(*map(_parts, line.spans)).wrap(console, width)
            for number, row in enumerate(rows):
                row.rstrip()
                console.print(
                    " " * label.cell_len if number else label, row, sep="", soft_wrap=True
                )


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def gauge(chars: int, ceiling: int) -> list[Span]:
    percent = chars * 100 // ceiling
    filled = min(_GAUGE_CELLS, round(percent * _GAUGE_CELLS / 100))
    colour = "red" if percent >= 90 else "yellow" if percent > 80 else "green"
    figures = f" {percent:>3}%  {chars:,} / {ceiling:,}"
    return [("█" * filled, colour), ("░" * (_GAUGE_CELLS - filled), "dim"), figures]


def diff_page(diff: str) -> Page:
    page = Page()
    for line in diff.split("\n") if diff else ():
        is_header = line.startswith(("--- a/", "--- /", "+++ b/", "+++ /", "@@"))
        colour = "dim" if is_header else {"+": "green", "-": "red"}.get(line[:1], "")
        page.line((line[1:], colour), label=(line[:1], colour))
    return page


def age(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if (count := int(seconds // size)) > 0:
            return f"{count} {unit}{'s' * (count > 1)}"
    return "under a minute"


def _parts(span: Span) -> tuple[str, str]:
    text, style = (span, "") if isinstance(span, str) else span
    return show_invisible(text), style
