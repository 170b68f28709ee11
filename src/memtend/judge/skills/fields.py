"""Join the front matter of skills, and list the values that a joined one lacks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from memtend.text.front_matter import FENCE, split_front_matter
from memtend.text.yaml_text import loader_of

_OF_ONE_SKILL = ("name", "description", "version")
"""These describe one skill, and so do not pass to another."""
_TEXT = "tag:yaml.org,2002:str"


def joined_head(head: str, others: Sequence[str], replaced: Mapping[str, str]) -> str:
    """Add to front matter the others' fields and list items, and set the `replaced` fields.

    All must be valid YAML mappings. It works on nodes, so that each value keeps its spelling.
    """
    import yaml

    root = _node(head)
    before = yaml.serialize(root)
    for other in map(_node, others):
        other.value = [(k, v) for k, v in other.value if k.value not in _OF_ONE_SKILL]
        _join(root, other)
    fields = {key.value: (key, value) for key, value in root.value}
    for name, text in replaced.items():
        key, value = fields.get(name, (yaml.ScalarNode(_TEXT, name), None))
        if value is None or value.value != text:
            fields[name] = key, yaml.ScalarNode(_TEXT, text)
    root.value = list(fields.values())
    if yaml.serialize(root) == before:
        return head
    return f"{FENCE}\n{yaml.serialize(root, allow_unicode=True, width=1 << 20)}{FENCE}\n\n"


def lost_fields(fields: Mapping[Any, Any], kept_in: Mapping[Any, Any]) -> list[str]:
    """List as "key: value" each value of a skill's front matter that the other lacks."""
    own = {key: value for key, value in fields.items() if key not in _OF_ONE_SKILL}
    kept = set(_values(kept_in, ""))
    return [value for value in _values(own, "") if value not in kept]


def _node(head: str) -> Any:
    return loader_of(split_front_matter(head).yaml).get_single_node()


def _join(ours: Any, theirs: Any) -> None:
    """Join two nodes in place. Of two single values, ours stays."""
    import yaml

    if ours.id == theirs.id == "mapping":
        known = {str(key.value): value for key, value in ours.value}
        for key, value in theirs.value:
            if str(key.value) in known:
                _join(known[str(key.value)], value)
            else:
                ours.value.append((key, value))
    elif ours.id == theirs.id == "sequence":
        items = [yaml.safe_load(yaml.serialize(item)) for item in ours.value]
        ours.value += [i for i in theirs.value if yaml.safe_load(yaml.serialize(i)) not in items]


def _values(value: object, path: str) -> Iterator[str]:
    if isinstance(value, Mapping):
        for key, inner in value.items():
            yield from _values(inner, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list):
        for item in value:
            yield from _values(item, path)
    elif value is not None:
        yield f"{path}: {value}"
