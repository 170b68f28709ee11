"""Find what a rewrite must copy letter for letter: commands, paths, addresses and identifiers."""

import re
from collections.abc import Iterator

from memtend.search.terms import UNSPACED

_CODE = r"```(?P<block>[\s\S]{1,4000}?)```|`(?P<code>[^`\n]{1,300})`"
_BREAKS = r"\s`\"“”«»「」()\[\]【】,;。、…—→←≤≥!|"
_PIECE = re.compile(rf"{_CODE}|[^{_BREAKS}{UNSPACED}]{{1,500}}")
_ASCII = "[A-Za-z0-9]"
_LITERAL = re.compile(
    "|".join(
        (
            r"[a-z][a-z0-9+]{1,15}://.+",  # a URL
            r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?:[:/]\S+)?",  # an IP address
            r"(?<![\w/%$€£₽°.])(?:~|\.\.?|\$[A-Z_]+)?/[\w.~$<{][^=]*",  # a path from a root
            r"(?<!\w)[A-Za-z]:\\.*",  # a Windows path
            r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*(?::\S+)?",  # a mail or ssh address
            # A file or a host
            rf"(?<![\w.])[\w./-]*{_ASCII}{{2}}\.[a-z][a-z0-9_]+(?:[:/]\S*)?(?![A-Z])",
            r"(?<![\w-])--[a-z][\w-]+",  # a flag
            r"^-[A-Za-z]{1,2}$",
            r"(?<![\d%])%[A-Za-z](?:[-/:._]?%[A-Za-z])+",  # a date's format
            rf"(?<!\w)[@$]?{_ASCII}+(?:_{_ASCII}+)+",  # a name with an underscore
            r"(?<![\w.])\.[a-z]{2,}[\w./-]*",  # a hidden file
            r"(?<![\w.])v\d+(?:\.\d+)+",  # a version
            r"(?<!\w)(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}(?!\w)",  # a hash
        )
    )
)
_SCHEME = re.compile(r"^https?://")


def find_literals(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and key of each. Two literals with one key are the same."""
    for piece in _PIECE.finditer(text):
        if code := piece["code"] or piece["block"]:
            yield *piece.span(), _key(code)
        elif not piece[0].isalpha():
            for match in _LITERAL.finditer(piece[0].rstrip(".:?*'’")):
                start, end = piece.start() + match.start(), piece.start() + match.end()
                if not _is_a_separator(match[0], text[start - 1 : start]):
                    yield start, end, _key(match[0])


def _is_a_separator(literal: str, before: str) -> bool:
    """Whether a slash only stands between two words, as in 200元/kg and 80(web)/443."""
    is_one_name = literal.startswith("/") and literal.count("/") == 1
    return is_one_name and (before.isalpha() or before in (")", "]"))


def stands_in(key: str, text: str) -> list[tuple[int, int]]:
    """The places where the text has this literal whole, not as a part of a longer one."""
    pattern = r"\s+".join(map(re.escape, key.split()))
    edge = r"[A-Za-z0-9_/\\-]"
    before = rf"(?:(?<=://)|(?<!{edge})(?<![A-Za-z0-9]\.)(?<![~.](?=/)))"
    found = re.finditer(rf"{before}{pattern}/?\*?(?!{edge}|\.[A-Za-z0-9])", text)
    return [match.span() for match in found]


def is_same(one: str, other: str) -> bool:
    """Whether two keys are equal, or are a web address with and without its scheme."""
    return one == other or _SCHEME.sub("", one) == other or one == _SCHEME.sub("", other)


def parts_in(key: str, text: str) -> list[tuple[int, int]]:
    """The places of a host and of its port, if the text gives them apart."""
    host, _, port = key.rpartition(":")
    if host and port.isdecimal() and (hosts := stands_in(host, text)):
        ports = stands_in(port, text)
        return hosts + ports if ports else []
    return []


def _key(literal: str) -> str:
    key = " ".join(literal.split())
    return key.removesuffix("/*").rstrip("/") or key
