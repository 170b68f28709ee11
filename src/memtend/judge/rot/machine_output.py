"""Find lines that a program printed, as opposed to a lesson that quotes one."""

import re
from collections.abc import Iterator

from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.judge.passage import Passage, is_readable

_FILE = r"[\w/-]*\.[\w./-]+"
_STAT = r" \(\+\d+(?:[ ,/]+[-−]\d+)?\)"
_CHANGES = (
    rf"(?i:files? (?:changed|modified|touched)|changed files): (?:{_FILE}(?:{_STAT})?(?:, |\.?$))+"
    rf"|[^:]{{1,30}}: ?{_FILE}{_STAT}(?:, {_FILE}(?:{_STAT})?)*\.?"
    r"|(?:modified|new file|deleted): {2,}\S+|\[[\w/-]+ (?=[a-f]*\d)[0-9a-f]{7}\] .*"
    r"|diff --git .*|(?:\+\+\+|---) [ab]/\S+|@@ -\d.* @@.*|\[?[. …]*\d+ more lines\]?"
)
_LOG = (
    r"\S{0,22} ?\d\d:\d\d:\d\d\S* +(?:\[(?i:error|warn\w*|info|debug)\]|(?:ERROR|WARN|INFO)\b).*"
    r"|\w{3} +\d+ \d\d:\d\d:\d\d \S+ \S+: .*|(?:ERROR|WARNING|INFO|DEBUG):[\w.]+:.*"
    r"|\S+ - \S+ \[.{20,30}\] \"[A-Z]+ /.*"
)
_RECORD = lazy_pattern(f"{_CHANGES}|{_LOG}")
_PAIRS = lazy_pattern(r"(?:\w+=(?:\"[^\"]*\"|[^\s\",;|]+)(?:[ ,;|]+|$)){2,}")
# A setting says how to run. These say how one run went.
_MEASUREMENT = lazy_pattern(
    r"\b(?:exit\w*|returncode|elapsed\w*|duration_m?s|tokens_\w+|(?:trace|request|call)_id|msg)="
)
# After a bare "error:" or an exception's name, a lesson gives the cure and a program complains.
_COMPLAINT = r"(?:'[^']*'$|.*\b(?i:no|not|cannot|unable|fail\w*|invalid|refus\w+|error|errno)\b)"
_ERROR = lazy_pattern(
    r"[a-z./][\w./:\[\]-]*: (?:(?:fatal )?error:|\(\d+\)|\*\*\*) .*"
    rf"|(?:(?:fatal|error|panic)(?:\[\w+\])?|[\w.]+(?:Error|Exception)): {_COMPLAINT}.*"
    # A lesson seldom spells out an exception's module, so there a past tense is complaint enough.
    r"|(?:\w+\.)+(?:[A-Z]\w+|error|timeout): (?!caused|fixed|solved).*(?:ed|out|reset|many)\b.*"
    r"|[a-z./-][\w./-]*: .*: (?:command not found|No such file or directory|Permission denied)"
)
_EXIT = lazy_pattern(r".{1,60} \| exit (?:code|status):? \d+")
_QUOTATION = lazy_pattern(r"'[^']*'|\"[^\"]*\"")
_PASSIVE = lazy_pattern(r" is(?= \w+ed$)")
_COMMENT = lazy_pattern(r"[,;.] | [-–—=] |[→⇒]|[-=]>|\bmeans?\b")
_ABOUT_AN_ERROR = lazy_pattern(r"(?i)\b(?:err|fehler|fail|messag|harmless)|错|ошибк|エラー|lỗi")
_LONGEST_LINE = 400


def printed_lines(text: str, known: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    """Yield where each printed line starts and ends.

    Lines that `known` matches are judged elsewhere. Here they only count as no prose.
    """
    lines = [line for line in re.finditer(r".+", text) if line[0].strip()]
    above, run, follows_output = "", list[re.Match[str]](), False
    for line in lines:
        bare = line[0].strip()
        if known.fullmatch(bare):
            follows_output = True
        elif _is_printed(bare) or (follows_output and _EXIT.fullmatch(bare)):
            run.append(line)
            follows_output = True
        else:
            yield from _unexplained(run, above, bare)
            above, run, follows_output = line[0].rstrip(), [], False
    yield from _unexplained(run, above, "")


def _is_printed(line: str) -> bool:
    if len(line) > _LONGEST_LINE:
        return False
    if _RECORD.fullmatch(line) or (_MEASUREMENT.search(line) and _PAIRS.fullmatch(line)):
        return not Passage(line.removeprefix("WARNING:")).is_rule
    if not _ERROR.fullmatch(line):
        return False
    # Programs complain in English, and give no advice.
    words = Passage(_PASSIVE.sub("", _QUOTATION.sub("''", line)))
    cues = (hints.RULE, hints.STATIVE, hints.HYPOTHESIS, hints.OBLIGATION)
    is_order = Passage(words.text.partition(": ")[2]).has(hints.IMPERATIVE)
    is_advice = is_order or _COMMENT.search(words.text) or any(map(words.has, cues))
    return words.text.isascii() and is_readable(words.text) and not is_advice


def _unexplained(run: list[re.Match[str]], above: str, below: str) -> Iterator[tuple[int, int]]:
    """Yield a run of lines, unless the text around it makes it an example or a symptom."""
    is_indented = above[:1].isspace()  # the end of a traceback, which is judged as a whole
    if not run or is_indented or above.rstrip("* ").endswith((":", "：")):
        return
    has_error = any(_ERROR.match(line[0].strip()) for line in run)
    is_announced = _ABOUT_AN_ERROR.search(above) or Passage(above).has(hints.HYPOTHESIS)
    if not (has_error and (below or is_announced)):
        yield from (line.span() for line in run)
