"""A document of Claude Code's: Markdown whose imports and links no rewording may lose."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property

from memtend.hosts.claude.imports import imports_in
from memtend.hosts.claude.index import links_in
from memtend.hosts.claude.sent import lines_of
from memtend.hosts.markdown_file import MarkdownFile


@dataclass(frozen=True)
class ClaudeFile(MarkdownFile):
    @cached_property
    def entry_lines(self) -> list[range]:
        """The lines of each entry, counted from 0."""
        found, ended = [], 0
        for block in self.blocks:
            lines = lines_of(block.source)
            if block.entry:
                found.append(range(ended, ended + len(lines)))
            ended += sum(line.endswith(("\n", "\r")) for line in lines)
        return found

    def number_at(self, line: int) -> int:
        """Give the number of the entry that holds a line, or 0 if none does."""
        number = bisect_right(self.entry_lines, line, key=lambda lines: lines.start)
        return number if number and line in self.entry_lines[number - 1] else 0


class InstructionFile(ClaudeFile):
    def problem(self, position: int | None, text: str) -> str | None:
        if position is not None:
            old, new = _imported(self.entries[position]), _imported(text)
            if lost := old - new:
                return f"it loses the import @{min(lost)}; edit that by hand"
            if gained := new - old:
                return f"it adds the import @{min(gained)}; edit that by hand"
        return super().problem(position, text)


class IndexFile(ClaudeFile):
    def problem(self, position: int | None, text: str) -> str | None:
        old = [] if position is None else links_in(self.entries[position])
        if lost := set(old) - set(links_in(text)):
            return f"it loses the link to {min(lost)}; edit that by hand"
        return super().problem(position, text)


def _imported(entry: str) -> set[str]:
    """Name what an entry may import. Whether the file is there today is beside the point."""
    return {one.name for one in imports_in(entry) if one.is_read}
