"""Find credentials in text: by a vendor's shape, by the words before them, or by being known."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from memtend.judge.secret_labels import by_label
from memtend.judge.secret_shapes import Secret, by_shape
from memtend.judge.threats import invisible_positions

PLACEHOLDER = "[REDACTED SECRET]"
REMOVED = "(removed)"
_PREFIXED = re.compile(r"(?<![!-~])[a-z]{2}_(?=\d*[A-Za-z]+\d+[A-Za-z])[A-Za-z0-9]{12,64}\b")
_NEARBY = 80


def find_secrets(text: str, known: Iterable[str] = ()) -> list[Secret]:
    """In order and without overlaps. `known` values are secrets wherever they stand."""
    if not text.isprintable() and (hidden := set(invisible_positions(text))):
        # A character that cannot be seen must not be able to split a key.
        visible = [at for at in range(len(text)) if at not in hidden]
        found = find_secrets("".join(text[at] for at in visible), known)
        return [Secret(visible[start], visible[end - 1] + 1, kind) for start, end, kind in found]
    found = [*by_shape(text), *by_label(text)]
    found += list(_beside_others(text, found))
    values = {*known, *(text[secret.start : secret.end] for secret in found)}
    for value in filter(is_distinctive, values):
        start = text.find(value)
        while start >= 0:
            found.append(Secret(start, start + len(value), "credential"))
            start = text.find(value, start + len(value))
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def _beside_others(text: str, found: list[Secret]) -> Iterator[Secret]:
    """Find keys in the usual form, such as xy_ and random characters, near other credentials.

    Alone, such a value is as often a harmless id.
    """
    for secret in found:
        start = max(0, secret.start - _NEARBY)
        for match in _PREFIXED.finditer(text, start, secret.end + 2 * _NEARBY):
            if match.start() < secret.end + _NEARBY and sum(map(str.isdigit, match[0])) > 2:
                yield Secret(*match.span(), "token")


def secret_values(text: str) -> set[str]:
    return {text[secret.start : secret.end] for secret in find_secrets(text)}


def mask_secrets(text: str, known: Iterable[str], mask: Callable[[str], str]) -> str:
    """`mask` is given each secret, and says what stands in its place."""
    for start, end, _ in reversed(find_secrets(text, known)):
        text = text[:start] + mask(text[start:end]) + text[end:]
    return text


def redact(text: str, known: Iterable[str] = ()) -> str:
    return mask_secrets(text, known, lambda _: PLACEHOLDER)


def redact_within(value: Any, known: Collection[str] = (), spared: Collection[str] = ()) -> Any:
    """Every text in a JSON value, except under the `spared` keys."""
    if isinstance(value, dict):
        return {k: v if k in spared else redact_within(v, known, spared) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [redact_within(item, known, spared) for item in value]
    return redact(value, known) if isinstance(value, str) else value


def cut_secrets(text: str, known: Iterable[str] = ()) -> str:
    """The text without its credentials, and always shorter for each."""
    return mask_secrets(text, known, lambda secret: REMOVED if len(secret) > len(REMOVED) else "…")


def unmask(redacted: str, text: str) -> list[str]:
    """The values that stand in `text` where its redacted copy has placeholders."""
    first, *others = redacted.split(PLACEHOLDER)
    values, rest = [], text[len(first) :]
    for following in others:
        value, _, rest = rest.partition(following) if following else (rest, "", "")
        values.append(value)
    return [value for value in values if value != PLACEHOLDER]


def purge_needles(text: str, known: Iterable[str] = ()) -> Iterator[str]:
    """Strings whose erasure erases the text's secrets, line by line as line ends may differ."""
    for secret in find_secrets(text, known):
        value = text[secret.start : secret.end]
        if is_distinctive(value):
            yield from (line.strip() for line in value.splitlines() if len(line.strip()) > 3)
        else:
            # A password such as "postgres" is erased only where it follows its label.
            yield text[max(0, secret.start - 12) : secret.end].split("\n")[-1]


def is_distinctive(value: str) -> bool:
    """Whether it could not also be an ordinary word or number."""
    return len(value) >= 16 or (len(value) >= 8 and not value.isalpha() and not value.isdigit())
