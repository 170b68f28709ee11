"""Read YAML as Hermes does, at a cost in proportion to its size."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from memtend.core import limits
from memtend.core.text import usual_slip

if TYPE_CHECKING:  # PyYAML takes 14 ms to import, and many a command parses nothing
    import yaml

_LETTERS = {"y": "true", "Y": "true", "n": "false", "N": "false"}


class YamlError(ValueError):
    """Invalid YAML. It names a line but never quotes it, as the line may hold a key."""

    def __init__(self, line: int | None, cause: str | None = None) -> None:
        details = ": ".join(filter(None, (f"line {line}" if line else None, cause)))
        super().__init__("not valid YAML" + (f" ({details})" if details else ""))
        self.line = line


class Field(NamedTuple):
    """A key or an item of a list, as it is written."""

    key: str
    """With its sections, as in memory.write_approval."""
    line: int
    is_repeat: bool
    node: Any

    @property
    def text(self) -> str:
        return self.node.value if self.node.id == "scalar" else ""

    @property
    def is_letter(self) -> bool:
        """Whether it is a y or an n without quotes."""
        return self.text in _LETTERS and not self.node.style


def load_yaml(text: str, *, is_strict: bool = False) -> object:
    """Parse YAML. If `is_strict`, as in a newer Hermes, no key repeats and y and n are booleans."""
    if not text:
        return None
    import yaml

    try:
        loader = loader_of(text)
        if (node := loader.get_single_node()) is None:
            return None
        if "&" not in text or _fits(node, len(text) + limits.YAML_ALIAS_CHARS):
            return loader.construct_document(_made_strict(node) if is_strict else node)
    except YamlError:
        raise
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


@lru_cache(maxsize=2)
def written_fields(text: str) -> tuple[Field, ...]:
    """List all the fields of a text that `load_yaml` has accepted, repeats included."""
    return tuple(_fields(loader_of(text).get_single_node(), "")) if text else ()


def loader_of(text: str, *, is_typed: bool = True) -> Any:
    """Give the C loader, which is ten times as fast, unless nesting would overflow its stack."""
    import yaml

    if not yaml.__with_libyaml__:
        return (yaml.SafeLoader if is_typed else yaml.BaseLoader)(text)
    if _may_be_too_deep(text):
        depth = 0
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.YAML_DEPTH:
                raise RecursionError
    return (yaml.CSafeLoader if is_typed else yaml.CBaseLoader)(text)


def _may_be_too_deep(text: str) -> bool:
    """Bound the depth: each level takes a sign, and every second one a bracket or an indent."""
    if sum(map(text.count, "[{-:?")) <= limits.YAML_DEPTH:
        return False
    indent = max(len(line) - len(line.lstrip(" \t-?:\ufeff")) for line in text.splitlines())
    return 2 * (indent + 1 + text.count("[") + text.count("{")) > limits.YAML_DEPTH


def _fields(node: Any, path: str) -> Iterator[Field]:
    if node and node.id == "sequence":
        for item in node.value:
            yield Field(path, item.start_mark.line + 1, False, item)
            yield from _fields(item, path)
    elif node and node.id == "mapping":
        seen = set()
        for key, value in node.value:
            name = f"{path}.{key.value}" if path else str(key.value)
            yield Field(name, key.start_mark.line + 1, (key.tag, name) in seen, value)
            seen.add((key.tag, name))
            yield from _fields(value, name)


def _made_strict(root: "yaml.Node") -> "yaml.Node":
    for field in _fields(root, ""):
        if field.is_repeat:
            raise YamlError(field.line, "it repeats a key")
        if field.is_letter:
            field.node.tag, field.node.value = "tag:yaml.org,2002:bool", _LETTERS[field.text]
    return root


def _fits(root: Any, room: int) -> bool:
    """Whether it fits with its aliases spelled out. They can multiply, or hold themselves."""
    waiting = [root]
    while waiting and room >= 0:
        node = waiting.pop()
        room -= len(node.value)
        if node.id == "mapping":
            waiting += (part for pair in node.value for part in pair)
        elif node.id == "sequence":
            waiting += node.value
    return room >= 0


def _slip(line: str) -> str | None:
    return "it is indented with a tab" if line.lstrip(" ").startswith("\t") else usual_slip(line)
