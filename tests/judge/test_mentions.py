import random

import pytest
import yaml

from memtend.judge.skills.mentions import Names, find_mentions
from memtend.judge.skills.renaming import renamed

NAMES = Names(["weather", "plan", "invoice-run", "llama.cpp", "周报", "data"])


def named(text):
    return [mention.name for mention in find_mentions(text, NAMES, with_unknown=True)]


@pytest.mark.parametrize(
    "text",
    [
        "First load the weather skill.",
        "See `weather`.",
        "Use skill weather on Mondays.",
        'skill_view("weather")',
        "skill_view(name='weather')",
        "python ~/.hermes/skills/data/weather/scripts/get.py",
        "[how](../weather/references/how.md)",
        "用 weather 技能",
        "先加载技能weather再回答",
        "Forecasts: see skill weather, references/notes.md",
        "Type /weather in the chat.",
        "hermes chat --skills weather",
        'Path.home() / "skills" / "weather"',
        "## Related skills\n\n- **weather**: for rain\n",
        "\ufeff---\r\nmetadata:\r\n  related_skills:\r\n    - home/weather\r\n---\r\nBody",
    ],
)
def test_an_everyday_name_counts_where_it_is_set_apart(text):
    assert named(text) == ["weather"]


@pytest.mark.parametrize(
    "text",
    [
        "The weather is fine, so plan a walk.",
        "Use weather data to plan.",
        "https://example.org/weather/scripts/a.js and /srv/weather/x",
        "sun / weather / rain",
        "## Skill plan",
        "Here the skill plan was too long.",
        "# Space Weather Skill",
        "weather-station, invoice-runner and my_plan",
        "写周报的时候要简短",
        "Use this skill when a built-in skill or the long-running skill fails.",
        'skill_view("my-skill"), skill_view(name="<name>") and the `skill-name` skill',
        "Load the `tools:deploy-app` skill, or the `{{ name }}` skill.",
        "The skill `description` and each skill `front-matter` block",
    ],
)
def test_what_names_no_skill(text):
    assert named(text) == []


def test_a_compound_name_counts_anywhere():
    assert named("月底跑invoice-run即可。Build llama.cpp. 用周报技能") == [
        "invoice-run",
        "llama.cpp",
        "周报",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "For toner see the `ink-order` skill.",
        "Load the ink-order skill first.",
        "详见 `ink-order` 技能。",
        "使用ink-order技能",
        "Usa la habilidad `ink-order`.",
        "Related skills: `ink-order`",
        "---\nrelated_skills: [ink-order, 'a:b'] # and more\n---\n",
    ],
)
def test_an_unknown_name_counts_where_it_is_called_a_skill(text):
    assert named(text) == ["ink-order"]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Run yt-get, see `yt-get`; 用yt-get下载", "Run new, see `new`; 用new下载"),
        ("Load the plan skill to plan, with `plan`.", "Load the new skill to plan, with `plan`."),
        (
            "The yt-get skill: run `yt-get -x`, as yt-get says",
            "The new skill: run `yt-get -x`, as yt-get says",
        ),
        ("yt-get.py --yt-get /opt/yt-get a:yt-get\n```\nyt-get\n```", None),
        ("This replaces the old `yt-get` skill.", None),
        (
            "---\nname: new\nrelated_skills: [plan, b]\n---\n",
            "---\nname: new\nrelated_skills: [b]\n---\n",
        ),
    ],
)
def test_only_what_clearly_means_the_skill_is_renamed(text, wanted):
    assert renamed(text, {"yt-get": "new", "plan": "new"}) == (wanted or text)


def test_a_renamed_list_stays_yaml_and_names_the_heir_once():
    chance = random.Random(1)
    for _ in range(300):
        items = chance.sample(["a-b", "plan", "heir", "kept", "also-kept"], chance.randint(1, 5))
        written = [chance.choice(["{}", '"{}"', "'{}'"]).format(item) for item in items]
        comma = chance.choice([",", ", ", ",\n    "])
        flow, block = f" [{comma.join(written)}]", "".join(f"\n  - {w} # why" for w in written)
        text = f"---\nrelated_skills:{chance.choice([flow, block])}\nlast: 1\n---\nBody\n"
        text = text.replace("\n", chance.choice(["\n", "\r\n"]))
        fields = yaml.safe_load(renamed(text, {"a-b": "heir", "plan": "heir"}).split("---")[1])
        wanted = {"heir" if item in ("a-b", "plan") else item for item in items}
        assert (sorted(fields["related_skills"]), fields["last"]) == (sorted(wanted), 1), text


def test_any_text_gives_mentions_that_stand_where_they_say():
    chance = random.Random(2)
    bits = [
        "weather",
        "invoice-run",
        "skill",
        "skills/",
        "技能",
        "`",
        " ",
        "\n",
        "İ",
        "../",
        ":",
        "-",
    ]
    for _ in range(2000):
        text = "".join(chance.choices(bits, k=12))
        for mention in find_mentions(text, NAMES, with_unknown=True):
            assert text[mention.start : mention.end].lower() == mention.name
        assert renamed(text, {"absent-one": "new"}) == text


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Hand these to the fx-card-reconcile skill.", ["fx-card-reconcile"]),
        ("外币的交给 fx-check 技能。", ["fx-check"]),
        ("It is an end-to-end skill.", []),
        ("Mind the long-running skill.", []),
    ],
)
def test_a_name_beside_the_word_skill_needs_no_verb_if_it_is_no_adjective(text, names):
    assert named(text) == names


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Start with $ship-it, then use `$plan`.", ["ship-it", "plan"]),
        ("echo $plan", []),
        ("After acme/skills `pick-a-font`.", []),
        ("Mend a *single* skill's text.", []),
        ("Never `rsync` skill folders.", []),
        ("See their [pick-a-font skill](https://fonts.example/SKILL.md).", []),
    ],
)
def test_a_dollar_calls_a_skill_and_a_mere_word_does_not(text, names):
    found = find_mentions(text, Names(["ship-it", "plan"]), with_unknown=True)
    assert [mention.name for mention in found] == names
