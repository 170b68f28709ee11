"""Lay out text for a person. All of it passes here, so none holds a secret or an escape code."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TextIO

from memtend.client import Client, show_invisible
from memtend.client import records as r
from memtend.core.wording import counted

_Styled = tuple[str, str]
Span = str | _Styled
"""Text, or text and its rich style."""

_GAUGE_CELLS = 20
_WIDEST = 110


class Hint(str):
    """Our own words, with a command line that is respelled for the reader. Never memory text."""


class _Line(NamedTuple):
    label: _Styled
    spans: list[_Styled]
    width: int | None


class Page:
    def __init__(self, *, wraps: bool = True) -> None:
        self.wraps = wraps
        self._lines: list[_Line] = []

    def line(self, *spans: Span, label: Span = "", width: int | None = None) -> "Page":
        """Add a line. Further lines of its text are indented to the width of the label.

        With a `width`, each span is cut to it, once its secrets are out.
        """
        self._lines.append(_Line(_styled(label), list(map(_styled, spans)), width))
        return self

    def hint(self, text: str) -> "Page":
        return self.line(Hint(text))

    def respelled(self, spell: Callable[[str], str]) -> "Page":
        """Pass each `Hint` through a function."""
        for line in self._lines:
            for at, (text, style) in enumerate(line.spans):
                if isinstance(text, Hint):
                    line.spans[at] = spell(text), style
        return self

    def extend(self, other: "Page") -> "Page":
        self._lines += other._lines
        return self

    def plain(self, redactor: "r.Redactor | None") -> str:
        lines = []
        for (label, _), spans in self._shown(redactor):
            lines.append(label + _joined(spans).replace("\n", "\n" + " " * len(label)))
        return "".join(f"{line}\n" for line in lines)

    def print(self, stream: TextIO, client: Client | None) -> None:
        """Print it for the client's host. Only a verbatim result is printed without a client."""
        redactor = None
        if client and self._lines:
            redactor = client.redactor()
            self.respelled(client.pasteable)
        if self.wraps and stream.isatty():
            self._print_wrapped(stream, redactor)
        else:
            stream.write(self.plain(redactor))
        stream.flush()

    def _print_wrapped(self, stream: TextIO, redactor: "r.Redactor | None") -> None:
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

    def _shown(self, redactor: "r.Redactor | None") -> Iterator[tuple[_Styled, list[_Styled]]]:
        """Give each line's label and spans, redacted and with control characters spelled out."""
        for label, spans, width in _redacted(self._lines, redactor) if redactor else self._lines:
            shown = [(show_invisible(_cut(text, width)), style) for text, style in spans]
            yield (show_invisible(label[0]), label[1]), shown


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
        page.line(Hint(warning), label=("warning: ", "yellow"))
    return page


def age(seconds: float) -> str:
    for unit, size in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if (count := int(seconds // size)) > 0:
            return counted(count, unit)
    return "under a minute"


def _styled(span: Span) -> _Styled:
    return (span, "") if isinstance(span, str) else span


def _redacted(lines: list[_Line], redactor: "r.Redactor") -> Iterator[_Line]:
    """Redact each line, and its label as a name. Most pages hold no secret, so look once first."""
    labels = "\n".join(line.label[0] for line in lines)
    texts = "\n".join(_joined(line.spans) for line in lines if len(line.spans) > 1)
    is_in_label, is_in_text = redactor.name(labels) != labels, redactor.known(texts) != texts
    for (label, style), spans, width in lines:
        spans = [(redactor.text(text), style) for text, style in spans]
        # A word diff or a mark may have spread a secret over several spans.
        if is_in_text and (safe := redactor.known(_joined(spans))) != _joined(spans):
            spans = [(safe, "")]
        yield _Line((redactor.name(label) if is_in_label else label, style), spans, width)


def _joined(spans: Iterable[_Styled]) -> str:
    return "".join([text for text, _ in spans])


def _cut(text: str, width: int | None) -> str:
    return text if width is None or len(text) <= width else f"{text[: width - 1]}…"
