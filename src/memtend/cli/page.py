"""Text for a person. All of it passes through here, so none holds a secret or an escape code."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TextIO

from memtend.judge.threats import show_invisible

if TYPE_CHECKING:
    from memtend.judge.redactor import Redactor

_Styled = tuple[str, str]
Span = str | _Styled
"""Text, or text and its rich style."""

_GAUGE_CELLS = 20
_WIDEST = 110


@dataclass(frozen=True)
class _Line:
    label: Span
    spans: tuple[Span, ...]
    width: int | None


@dataclass
class Page:
    wraps: bool = True
    _lines: list[_Line] = field(default_factory=list)

    def line(self, *spans: Span, label: Span = "", width: int | None = None) -> "Page":
        """Further lines of the text are indented to the width of the label.

        With a `width`, each span is cut to it, once its secrets are out.
        """
        self._lines.append(_Line(label, spans, width))
        return self

    def extend(self, other: "Page") -> "Page":
        self._lines += other._lines
        return self

    def plain(self, redactor: "Redactor | None") -> str:
        lines = []
        for (label, _), spans in self._shown(redactor):
            text = "".join(text for text, _ in spans)
            lines.append(label + text.replace("\n", "\n" + " " * len(label)))
        return "".join(f"{line}\n" for line in lines)

    def print(self, stream: TextIO, redactor: "Redactor | None") -> None:
        """Only a verbatim result is printed without a redactor."""
        if self.wraps and stream.isatty():
            self._print_wrapped(stream, redactor)
        else:
            stream.write(self.plain(redactor))
        stream.flush()

    def _print_wrapped(self, stream: TextIO, redactor: "Redactor | None") -> None:
        from rich.console import Console
        from rich.text import Text

        console = Console(file=stream, color_system="auto" if has_colour(stream) else None)
        for first, spans in self._shown(redactor):
            label = Text.assemble(first)
            width = max(20, min(console.width, _WIDEST) - label.cell_len)
            for number, row in enumerate(Text.assemble(*spans).wrap(console, width)):
                row.rstrip()
                console.print(
                    " " * label.cell_len if number else label, row, sep="", soft_wrap=True
                )

    def _shown(self, redactor: "Redactor | None") -> Iterator[tuple[_Styled, list[_Styled]]]:
        """Each line's label and spans, redacted and with control characters spelled out."""
        for line in self._lines:
            (label, style), spans = _styled(line.label), list(map(_styled, line.spans))
            if redactor:
                label, spans = redactor.name(label), _redacted(spans, redactor)
            spans = [(show_invisible(_cut(text, line.width)), s) for text, s in spans]
            yield (show_invisible(label), style), spans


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


def warnings_page(warnings: Iterable[str]) -> Page:
    page = Page()
    for warning in warnings:
        page.line(warning, label=("warning: ", "yellow"))
    return page


def age(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if (count := int(seconds // size)) > 0:
            return f"{count} {unit}{'s' * (count > 1)}"
    return "under a minute"


def _styled(span: Span) -> _Styled:
    return (span, "") if isinstance(span, str) else span


def _redacted(spans: list[_Styled], redactor: "Redactor") -> list[_Styled]:
    spans = [(redactor.text(text), style) for text, style in spans]
    # A word diff or a mark may have spread a secret over several spans.
    whole = "".join(text for text, _ in spans)
    if len(spans) > 1 and (safe := redactor.known(whole)) != whole:
        return [(safe, "")]
    return spans


def _cut(text: str, width: int | None) -> str:
    return text if width is None or len(text) <= width else f"{text[: width - 1]}…"
