import json
import random

from memtend.core import json_edit


def made(chance, depth):
    values = [made(chance, depth - 1) for _ in range(chance.randint(1, 3))] if depth else None
    if values is None:
        return chance.choice([1.5, None, "", '"]},:', "é\\", [], {}])
    return values if chance.random() < 0.5 else {f'k"{at}': v for at, v in enumerate(values)}


def test_a_member_is_added_as_json_would_and_taken_out_to_the_byte():
    chance = random.Random(1)
    for _ in range(300):
        value, keys = {"top": made(chance, 3)}, ["top"]
        text = json.dumps(value, indent=chance.choice([None, 1, 4, "\t"]))
        inner = value["top"]
        for _ in range(chance.randint(0, 2)):
            keys.append(
                chance.choice(list(inner if isinstance(inner, dict) else range(len(inner))))
            )
            inner = inner[keys[-1]]
        key = "new" if isinstance(inner, dict) else len(inner)
        edited = json_edit.with_member(text, keys, "new" if key == "new" else None, {"a": [1]})
        inner.update(new={"a": [1]}) if key == "new" else inner.append({"a": [1]})
        assert json.loads(edited) == value
        assert json_edit.without(edited, [*keys, key]) == text
