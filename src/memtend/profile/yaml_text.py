"""YAML as Hermes reads it, at a cost in proportion to its size."""

from typing import Any

import yaml

from memtend.core import limits
from memtend.core.text import usual_slip


class YamlError(ValueError):
    """It names a line but never quotes it: the line may hold a key."""

    def __init__(self, line: int | None, cause: str | None = None) -> None:
        details = ": ".join(filter(None, (f"line {line}" if line else None, cause)))
        super().__init__("not valid YAML" + (f" ({details})" if details else ""))
        self.line = line


def load_yaml(text: str) -> object:
    try:
        loader = loader_of(text)
        if (node := loader.get_single_node()) is None:
            return None
        if "&" not in text or _fits(node, len(text) + limits.YAML_ALIAS_CHARS):
            return loader.construct_document(node)
    except RecursionError:
        raise YamlError(None, "it is nested too deeply") from None
    # PyYAML lets out whatever a value such as `!!bool maybe` makes its constructor raise.
    except (yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError) as error:
        if not (mark := getattr(error, "problem_mark", None)):
            raise YamlError(None) from None
        # The parser may notice only after the line that misled it.
        lines, context = text.splitlines(), getattr(error, "context_mark", None) or mark
        suspects = (mark.line, context.line, max(0, mark.line - 1))
        slips = ((at, _slip("".join(lines[at : at + 1]))) for at in suspects)
        at, slip = next((found for found in slips if found[1]), (mark.line, None))
        raise YamlError(at + 1, slip) from None
    raise YamlError(None, "its aliases make it too large")


def loader_of(text: str, *, is_typed: bool = True) -> Any:
    """The C parser is ten times as fast, and takes a tab for a space. Nesting can overflow it."""
    if not yaml.__with_libyaml__:
        return (yaml.SafeLoader if is_typed else yaml.BaseLoader)(text)
    if sum(map(text.count, "[{-:?")) > limits.YAML_DEPTH:
        depth = 0
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.YAML_DEPTH:
                raise RecursionError
    return (yaml.CSafeLoader if is_typed else yaml.CBaseLoader)(text)


def _fits(root: yaml.Node, room: int) -> bool:
    """Spelled out, aliases can grow tenfold with each line, or hold themselves."""
    waiting = [root]
    while waiting and room >= 0:
        node = waiting.pop()
        room -= len(node.value)
        if isinstance(node, yaml.MappingNode):
            waiting += (part for pair in node.value for part in pair)
        elif isinstance(node, yaml.SequenceNode):
            waiting += node.value
    return room >= 0


def _slip(line: str) -> str | None:
    return "it is indented with a tab" if line.lstrip(" ").startswith("\t") else usual_slip(line)
