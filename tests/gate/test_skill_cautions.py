import pytest

from tests.harness import skill_text

PROXY = (
    "Turn the office proxy on before fetching packages.\n\n"
    "1. Run `proxyctl on` and wait for the green light.\n"
    "2. Run `proxyctl off`, since calls stall behind it.\n"
)


def warnings(home, record_id):
    listed = next(write for write in home.pending("skills") if write["id"] == record_id)
    return {warning["kind"]: warning["message"] for warning in listed["warnings"]}


def create(home, name, body, description="Does a thing."):
    content = skill_text(name, body, description)
    return home.stage("skills", action="create", name=name, content=content)


@pytest.mark.parametrize(
    ("added", "kind"),
    [
        ("## Notes\nMore.\n", "structure"),
        ("Line.\n" * 500, "too_long"),
        ("The browser is broken.\n", "broken_claim"),
        ("See references/gone.md.\n", "dead_link"),
        ("See the `old-backup` skill.\n", "missing_skill"),
    ],
)
def test_only_a_fault_that_the_write_brings_is_named(home, added, kind):
    body = "## Notes\nMind the tag.\n\n"
    home.skill("ship", body)
    brings = home.stage(
        "skills", action="edit", name="ship", content=skill_text("ship", body + added)
    )
    assert list(warnings(home, brings)) == [kind]
    home.skill("had", body + added)
    keeps = home.stage("skills", action="patch", name="had", old_string="tag.", new_string="tag!")
    assert warnings(home, keeps) == {}


def test_what_another_waiting_write_adds_is_not_missing(home):
    first = create(home, "ship", "See references/hosts.md, and the `roll-back` skill.")
    assert set(warnings(home, first)) == {"dead_link", "missing_skill"}
    path = "references/hosts.md"
    home.stage("skills", action="write_file", name="ship", file_path=path, file_content="a")
    create(home, "roll-back", "Undo it.")
    assert warnings(home, first) == {}


def test_the_front_matter_of_a_new_skill_is_checked(home):
    preamble = "A thorough and carefully maintained helper for the whole household."
    about = f"{preamble} Use when gas is due.\nrelated_skills: [old-meter]"
    assert set(warnings(home, create(home, "gas-bill", "Pay.", about))) == {
        "description",
        "missing_skill",
    }
    assert (
        "quotes" in warnings(home, create(home, "post", "Post.", "Post to #general"))["structure"]
    )


def test_a_file_that_comes_unmentioned_or_goes_while_linked(home):
    home.skill("ship", "See references/hosts.md.")
    home.put("skills/ship/references/hosts.md", "Two.")
    goes = home.stage("skills", action="remove_file", name="ship", file_path="references/hosts.md")
    path = "references/ports.md"
    comes = home.stage("skills", action="write_file", name="ship", file_path=path, file_content="a")
    assert "references/hosts.md" in warnings(home, goes)["dead_link"]
    assert path in warnings(home, comes)["unmentioned_file"]


def test_a_reworded_copy_names_the_original(home):
    home.skill("proxy-switch", PROXY, "Switch the office proxy.")
    body = "Packages need the proxy: `proxyctl on`, wait until it is green, later `proxyctl off`."
    copy = create(home, "get-packages", body, "Fetch packages in the office.")
    other = create(home, "roses", "Water the roses at dusk, and wait.", "Care for the garden.")
    assert "proxy-switch" in warnings(home, copy)["overlap"]
    assert warnings(home, other) == {}


def test_a_delete_names_dependants_and_what_the_heir_lacks(home):
    home.skill("proxy", PROXY)
    home.put("skills/proxy/scripts/probe.sh", "curl proxy")
    home.skill("network", "Ask first.\n")
    home.put("cron/jobs.json", '{"jobs": [{"name": "nightly", "skills": ["proxy"]}]}')
    delete = home.stage("skills", action="delete", name="proxy", absorbed_into="network")
    said = warnings(home, delete)
    assert "the job nightly" in said["dependants"]
    assert "proxyctl on" in said["not_absorbed"]
    assert "scripts/probe.sh" in said["not_absorbed"]
    home.put("skills/network/scripts/probe.sh", "curl proxy")
    home.stage("skills", action="patch", name="network", old_string="Ask first.", new_string=PROXY)
    assert "not_absorbed" not in warnings(home, delete)
