"""What Hermes will not load is reported, and nothing relies on it."""

import json

import pytest

from tests.harness import FACT, HISTORY, TOKEN, skill_text

PERSIAN = "کاربر می\u200cخواهد پاسخ\u200cها کوتاه باشند."
STEPS = "To publish: run `make site`, then `make check`, then `make upload`."
BODY = "1. Run `make site`.\n2. Run `make check`.\n3. Run `make upload`.\n"
HIDING = {
    "platform": ("skills/publish/SKILL.md", f"---\nname: publish\nplatforms: any\n---\n{STEPS}"),
    "disabled": ("config.yaml", "skills: {disabled: [publish]}"),
    "disabled in a chat": ("config.yaml", "skills: {platform_disabled: {slack: [publish]}}"),
    "disabled by a text": ("config.yaml", "skills: {disabled: 'mail, publish'}"),
    "shadowed": ("skills/old/upload/SKILL.md", skill_text("publish", "Ask Dana.")),
    "broken": ("skills/publish/SKILL.md", f"---\nname: 12\n---\n{STEPS}"),
}


def sight(home):
    return [c for c in home.run("doctor").data["checks"] if c["name"] == "sight"]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (PERSIAN, "U+200C (zero width non-joiner). Put a space"),
        ("Signs off with 👩\u200d💻.", "U+200D"),
        ("Late lunches cause havoc.", "“havoc”. Say it in other words"),
        ("The cat sits on the credentials binder.", "“cat … credentials”"),
    ],
)
def test_a_blocked_entry_is_flagged_with_its_cause_and_stays(home, entry, cause):
    home.write(FACT, entry)
    [flag] = home.run("audit").data["flags"]
    assert (flag["index"], flag["category"]) == (2, "unloaded")
    assert cause in flag["reason"]
    [check] = sight(home)
    assert check["status"] == "warning"
    assert check["message"].startswith("MEMORY §2: Hermes hides it")
    proposal = home.propose()
    assert [item["verdict"] for item in proposal["entries"]] == ["KEEP", "KEEP"]
    assert not any(answer.startswith("remove") for answer in proposal["menu"])
    home.apply("keep MEMORY §2")
    assert home.run("audit").data["flags"] == [flag]


def test_what_only_one_generation_blocks_goes_by_the_one_that_is_installed(home, monkeypatch):
    [flag] = home.write("Hosts are in ~/.ssh/config.").run("audit").data["flags"]
    assert flag["reason"].startswith("Hermes 0.19 hides it")
    monkeypatch.delenv("MEMTEND_HERMES_PYTHON")
    home.put("hermes-agent/hermes_constants.py", "")
    home.put("hermes-agent/hermes_yaml.py", "")
    assert home.run("audit").data["flags"] == []


def test_a_blocked_credential_is_not_quoted_and_its_cut_is_still_suggested(home):
    home.write(f'Late lunches cause havoc in room 12. The token="{TOKEN}" opens the wiki.')
    assert TOKEN[6:16] not in home.run("audit").out + home.run("doctor").out
    assert "apply MEMORY §1" in home.propose()["menu"]


def test_a_shorter_text_that_would_be_hidden_is_not_suggested(home):
    proposal = home.write(f"Never order a sliver of cake. {HISTORY}").propose()
    [item] = proposal["entries"]
    assert item["verdict"] == "TRIM"
    assert "“sliver”" in item["cautions"][0]
    assert not any(answer.startswith("apply") for answer in proposal["menu"])


def test_a_blocked_twin_stands_in_for_nothing(home):
    assert home.write(FACT, f"{FACT} Outages cause delays.").verdicts() == ["REMOVE", "KEEP"]
    home.write(FACT, f"{FACT} Outages cause havoc.")
    assert "Hermes would hide" in home.apply("apply MEMORY §1").out
    assert len(home.entries()) == 2
    assert home.verdicts()[0] == "KEEP"


@pytest.mark.parametrize("how", HIDING)
@pytest.mark.parametrize(("body", "verdict"), [(STEPS, "REMOVE"), (BODY, "MOVE")])
def test_a_skill_that_cannot_be_loaded_stands_in_for_nothing(home, how, body, verdict):
    home.write(STEPS).skill("publish", body)
    assert home.verdicts() == [verdict]
    home.put(*HIDING[how])
    assert "cannot be loaded" in home.apply("apply MEMORY §1").out
    assert home.entries() == [STEPS]
    assert home.verdicts() == ["KEEP"]
    hidden = {skill["path"]: skill for skill in home.run("audit").data["hiddenSkills"]}
    assert hidden["skills/publish/SKILL.md"]["cause"] == how.split()[0]
    assert "publish" in json.dumps(sight(home))


def test_only_a_skill_that_is_hidden_by_mistake_is_a_warning(home):
    for name in ("bundled", "own"):
        home.put(f"skills/{name}/SKILL.md", f"---\nname: {name}\nplatforms: [windows]\n---\nDo.")
    home.put("skills/.bundled_manifest", "bundled:0\n")
    home.skill("idle", "Do.")
    home.put("config.yaml", "skills: {disabled: [gone, idle]}")
    skill, setting = home.run("audit").data["warnings"]
    assert skill.startswith("The skill own")
    assert "disable nothing: gone." in setting
    assert "on purpose: bundled (platform), idle (disabled)." in home.text("audit").out


def test_one_skill_that_is_linked_twice_is_not_its_own_rival(home):
    path = home.skill("mail", "Ask first.")
    (home.path / "team").mkdir()
    (home.path / "team/mail").symlink_to(path.parent)
    home.put("config.yaml", "skills: {external_dirs: team}")
    assert home.run("audit").data["hiddenSkills"] == []


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("a: 1\na: 2", "repeats the key a on line 2"),
        ("model: {api_key: '${env:K}'}", "0.19 does not fill in ${env:NAME}, as in model.api_key"),
        ("display: {bell: y}", "A bare y or n, as in display.bell"),
        ("memory: {memory_enabled: 'false'}", "on to Hermes 0.19, but off to Hermes 0.22"),
        ("curator: {enabled: 'false'}", "curator.enabled is text"),
        ("memory: {user_char_limit: '2000'}", "fails to load its memory"),
        ("write_approval: true", "no effect at the top"),
        ("memory.write_approval: true", "no effect at the top"),
        ("memory: {write_aproval: true}", "memory.write_aproval has no effect"),
        ("skills: {user_char_limit: 9}", "skills.user_char_limit has no effect"),
        ("curator: false", "a value, not a section"),
        ("skills: {disabled: '[\"mail\"]'}", "To Hermes 0.19, skills.disabled has names of no"),
        ("skills: {external_dirs: [gone]}", "no effect where there is no folder"),
        ("skills: {create_dir: made}", "create_dir has no effect on Hermes 0.19"),
    ],
)
def test_a_setting_without_effect_is_reported(home, config, said):
    home.skill("mail", "Ask first.")
    home.put("config.yaml", config)
    assert said in " ".join(home.run("audit").data["warnings"])
    assert said in " ".join(check["message"] for check in sight(home))


def test_a_sound_config_gets_no_warning(home):
    home.skill("mail", "Ask first.")
    home.put(
        "config.yaml",
        "base: &b {x: 'y', k: '${K}'}\nother: {<<: *b, x: 2}\nprovider: p\n"
        "memory: {write_approval: true, flush_min_turns: 6}\n"
        "skills: {disabled: [mail, 'plugin:skill'], ledger: true}\ncurator:\n",
    )
    assert home.run("audit").data["warnings"] == []
    assert [check["status"] for check in sight(home)] == ["ok"]
