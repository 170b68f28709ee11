"""Write and read commit messages in memhtml's form."""

import re

from memtend.corpus.git import Git

_REPORTS = 20
_SUMMARY_CHARS = 72
_TRAILER = "Memhtml-Session: "
_SCOPE = re.compile(r"^memhtml\(\w+\): ")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def subject_of(scope: str, text: str) -> str:
    """Make a subject from the text's first line that is not blank."""
    lines = map(one_line, text.split("\n"))
    return f"memhtml({scope}): {cut(next(filter(None, lines), '(untitled)'), _SUMMARY_CHARS)}"


def one_line(text: str) -> str:
    return " ".join(_CONTROL.sub(" ", text).split())


def curate_message(report: str, session: str, summary: str | None = None) -> str:
    """Write a curator's message. The body holds the report, unless the subject already does."""
    subject = subject_of("curate", summary or report)
    body = _CONTROL.sub("", report).strip()
    parts = (subject, "" if summary_in(subject) == body else body, _TRAILER + session)
    return "\n\n".join(filter(None, parts)) + "\n"


def summary_in(message: str) -> str:
    return _SCOPE.sub("", message.strip().partition("\n")[0])


def report_in(message: str) -> str:
    lines = [line for line in message.strip().split("\n")[1:] if not line.startswith(_TRAILER)]
    return "\n".join(lines).strip() or summary_in(message)


def report_between(git: Git, start: str, tip: str) -> str:
    """Join the reports of the last commits up to `tip`, the oldest first."""
    messages = git.text("log", "-z", f"-{_REPORTS}", "--format=%B", f"{start}..{tip}").split("\0")
    return "\n\n".join(map(report_in, filter(None, reversed(messages))))
