from datetime import UTC, datetime

import pytest
from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.store.draft import Draft
from memtend.trim.proposal import Survivor, load_proposal, save_proposal
from memtend.trim.propose import propose
from memtend.trim.reliance import LiveSkills
from memtend.trim.survivors import local_problem
from tests.harness import DETAIL, FACT, HISTORY, MIXED, RULE, SCRATCH, TOKEN, memtend


def test_the_menu_applies_cleanly_and_the_forecast_comes_true(home):
    home.write(RULE, HISTORY, MIXED, DETAIL).write(SCRATCH, FACT, store="USER").ceiling(300)
    proposal = home.propose()
    assert proposal["menu"][:2] == ["apply MEMORY §2, §3 and §4", "apply USER §1"]
    for line in proposal["menu"][:2]:
        assert home.apply(line).status == 0
    for store, total in proposal["totals"].items():
        assert len(home.file(store).read_text()) == total["projected"] <= total["target"]


def test_room_comes_from_detail_while_its_rule_stays_hot(home):
    item = home.write(RULE, f"{DETAIL} Never rename a scan.").ceiling(270).propose()["entries"][1]
    assert item["verdict"] == "MOVE"
    assert item["replacement"] == (
        "Archive layout: Never rename a scan. More: see $HERMES_HOME/notes/archive-layout.md"
    )


def test_no_more_moves_than_the_target_needs_and_a_pointer_is_left_in_peace(home):
    other = "Printer: the queue is lp.example:631, tray 1 holds A4, toner is TN-241 in cabinet 4."
    home.write(other, DETAIL).ceiling(310)
    assert home.verdicts("--target", "100") == ["KEEP", "KEEP"]
    assert home.verdicts() == ["KEEP", "MOVE"]
    home.apply("MEMORY 2")
    again = home.propose("--target", "5%")["entries"][1]
    assert (again["verdict"], again["categories"]) == ("KEEP", [])


def test_a_file_of_rules_says_why_it_cannot_reach_the_target(home):
    total = (
        home.write(RULE, "Always ask before deleting.").ceiling(60).propose()["totals"]["MEMORY"]
    )
    assert total["projected"] == total["current"]
    assert "2 that may hold rules or preferences" in total["shortfall"]
    assert "memtend trim --model hermes" in total["shortfall"]


def test_skips_when_both_files_are_under_half_but_still_reports_a_secret(home):
    home.write(HISTORY, f"token {TOKEN}")
    data = home.run("trim").data
    assert (data["id"], data["entries"], data["secrets"]) == (None, [], ["MEMORY §2"])
    assert "under half" in data["skipped"]
    assert "credential is in MEMORY §2" in home.text("trim").out


def test_skips_during_a_hold(home):
    home.write(RULE, HISTORY).ceiling(100).run("hold", "new", "server")
    assert "new server" in home.run("trim").data["skipped"]
    assert home.propose()["skipped"] is None
    home.run("hold", "--lift")
    assert home.run("trim").data["skipped"] is None


def test_skips_only_while_a_fresh_audit_says_nothing_new(home):
    home.write(RULE, HISTORY).ceiling(120)
    home.run("trim")
    assert home.run("trim").data["skipped"] is None
    home.run("audit")
    assert "already answered" in home.run("trim").data["skipped"]
    later = memtend("trim", "--home", home.path, "--now", "2026-09-15T00:01Z", "--json")
    assert later.data["skipped"] is None
    home.write(RULE, HISTORY, SCRATCH)
    assert home.run("trim").data["skipped"] is None


def test_a_file_that_filled_up_without_a_new_flag_is_not_skipped(home):
    home.write(RULE, HISTORY).ceiling(120).run("trim")
    home.write(RULE, HISTORY, FACT).run("audit")
    assert home.run("trim").data["skipped"] is None


def test_a_keep_is_remembered_until_the_entry_changes(home):
    home.write(HISTORY).propose()
    assert home.apply("keep §1").data["events"] == []
    assert home.verdicts() == ["KEEP"]
    assert home.write(HISTORY.replace("login", "logout")).verdicts() == ["REMOVE"]


def test_a_pin_follows_its_entry_until_it_is_lifted(home):
    home.write(RULE, HISTORY).propose()
    home.run("pin", "MEMORY", "§2")
    assert "pinned" in home.apply("2").data["held"][0]["reason"]
    assert home.write(HISTORY.replace("login", "logout"), RULE).verdicts() == ["KEEP", "KEEP"]
    assert home.run("unpin", "1").data["pins"] == []
    assert home.verdicts() == ["REMOVE", "KEEP"]


def test_a_pin_does_not_shield_a_credential(home):
    home.write(f"CI pushes to git.example with {TOKEN}").run("pin", "1")
    assert home.verdicts() == ["TRIM"]
    assert TOKEN.encode() not in home.ours()


def test_the_profiles_own_guidance_is_preferred(home):
    assert home.propose()["guidance"] == "built-in"
    home.skill("harness-self-maintenance", "Upkeep.")
    home.put("skills/harness-self-maintenance/references/memory-routing.md", "Mine.")
    assert home.propose()["guidance"].endswith("references/memory-routing.md")


@pytest.mark.parametrize(
    "gap", [{"why": ""}, {"replacement": MIXED * 2}, {"verdict": "MOVE"}, {"verdict": "REMOVE"}]
)
def test_an_incomplete_proposal_is_never_delivered(home, gap):
    home.write(MIXED).propose()
    proposal = load_proposal(home.profile)
    with pytest.raises(MemtendError, match="withheld"):
        save_proposal(
            home.profile, replace(proposal, entries=(replace(proposal.entries[0], **gap),))
        )


@pytest.mark.parametrize(
    "rule",
    [
        "Ask Dana before touching /etc/nginx.",
        "Run `make lint` before each push.",
        "Use `uv` instead of pip.",
        "Hands off the prod database.",
        "Reboots need to be announced in #ops.",
        "Address the user as Dr. Weiss.",
        "The budget tab is stale, ignore it until 2027.",
        "重启前先问老王。",
        "Перед правкой /etc/nginx спрашивать Дану.",
        "Invoices go to billing@shop.example.",
        "Replies are three lines long.",
        "Exports are saved in ~/out.",
        "Drafts are for ~/drafts.",
        "The place for drafts is ~/drafts.",
        "New scans are in ~/inbox by noon.",
        "The budget is 50 EUR.",
        "/srv/vault is Dana's.",
        "Deploys happen through deploy.sh.",
        "The way to deploy is deploy.sh.",
        "The contact is ops@shop.example, not Dana.",
        "Las facturas van a ~/facturas.",
        "Faktury trafiają do ~/faktury.",
        "请求走 proxy.example:8080。",
        "Never do these:\n- force-push\n- drop 2 tables",
    ],
)
def test_an_order_in_any_wording_stays_hot(home, rule):
    item = home.write(f"{DETAIL} {rule}").ceiling(200).propose()["entries"][0]
    assert (item["verdict"], rule.rstrip(".") in item["replacement"]) == ("MOVE", True)


def test_an_entry_with_no_label_keeps_its_first_sentence_as_the_pointer(home):
    text = DETAIL.replace("Archive layout: scans", "The old family scans")
    item = home.write(text).ceiling(210).propose()["entries"][0]
    assert item["replacement"] == (
        "The old family scans are in ~/archive/scans, sorted by year. "
        "More: see $HERMES_HOME/notes/old-family.md"
    )


def test_nothing_moves_from_a_language_that_the_rules_cannot_read(home):
    text = "Archivo: los escaneos de la casa están en ~/archivo/escaneos y las copias en ~/copias."
    proposal = home.write(text).ceiling(90).propose()
    assert proposal["entries"][0]["verdict"] == "KEEP"
    assert "--model hermes" in proposal["totals"]["MEMORY"]["shortfall"]


def test_what_a_daily_job_wrote_moves_to_one_note_but_its_rule_stays(home):
    logs = [
        f"Evening recap 2026-08-{day}: she walked {day} km along the river, cooked lentils, "
        "phoned a friend about the allotment and watered the seedlings."
        for day in range(10, 14)
    ]
    logs[0] += " Never wake her before eight."
    proposal = home.write(*logs, store="USER").ceiling(2200, 500).propose()
    moved = [item for item in proposal["entries"] if item["verdict"] == "MOVE"]
    assert {item["destination"] for item in moved} == {"notes/evening-recap.md"}
    assert home.apply(proposal["menu"][0]).status == 0
    assert len(home.file("USER").read_text()) <= 400
    assert "Never wake her before eight." in home.file("USER").read_text()


def decide_the_first(sheet):
    first = sheet.snapshot.entries[0]
    return {**sheet.verdicts, first: replace(sheet.verdicts[first], decided_by="model")}, []


@pytest.mark.parametrize(
    ("ceiling", "verdicts"),
    [(400, ["KEEP", "MOVE"]), (200, ["MOVE", "MOVE"]), (50, ["KEEP", "MOVE"])],
)
def test_a_model_s_verdict_gives_way_only_if_that_reaches_the_target(home, ceiling, verdicts):
    other = "Printer: the queue is lp.example:631. Drivers are in /opt/print/drivers/current/linux."
    home.write(DETAIL, other + " Forms are in /opt/print/forms/2020.").ceiling(ceiling)
    proposal = propose(home.profile, datetime.now(UTC), force=True, revise=decide_the_first)
    assert [item.verdict for item in proposal.entries] == verdicts


def test_three_questions_a_file_and_the_next_once_they_are_answered(home):
    entries = [
        "Replaced the gutter and painted the shed.",
        "The VPN is broken.",
        "The gateway port is 8080.",
        "The gateway port is 9090.",
        "The lift is down.",
    ]
    home.write(*entries).write("The kiln is broken.", store="USER")

    def asked():
        return [(i["store"], i["index"]) for i in home.propose()["entries"] if i["question"]]

    assert asked() == [("MEMORY", 2), ("MEMORY", 3), ("MEMORY", 5), ("USER", 1)]
    home.apply("keep MEMORY 2 and 5")
    assert asked() == [("MEMORY", 1), ("MEMORY", 3), ("USER", 1)]


def test_a_question_quotes_the_other_text_without_its_credential(home):
    home.write("The gateway port is 8080.", "The gateway port is 9090.", f"token {TOKEN}")
    assert "“The gateway port is 9090" in home.propose()["entries"][0]["why"]


def test_left_memory_names_only_what_no_entry_holds_any_more(home):
    home.write("Yesterday I fixed the Grafana and Loki dashboards.", "Alerts come from Grafana.")
    home.propose()
    assert home.apply("1").data["applied"][0]["dropped"] == ["Loki"]


@pytest.mark.parametrize(
    ("twin", "holds"),
    [
        ("Works from the annex.\nDesk phone: 5550100", True),
        ("Works from the annex.\nDesk phone: 5550100 [confidence: 0.9]", True),
        ("Annex: closed.\nDesk phone: 5550100", False),
    ],
)
def test_a_twin_holds_a_labelled_line_unless_it_has_another_label(home, twin, holds):
    survivor = Survivor("entry", "USER §1", evidence="Desk phone: 5550100")
    draft, skills = Draft(home.profile), LiveSkills(home.profile)
    assert (local_problem(draft, skills, survivor, [twin], "") is None) == holds


@pytest.mark.parametrize(
    ("rest", "verdict"),
    [
        (", share scans_rw, reached through the office router in the back room.", "MOVE"),
        (", never written to from the laptop or from any of the office machines.", "KEEP"),
        (
            ", reached through the office router in the back room. Drive two fails on hot days.",
            "KEEP",
        ),
    ],
)
def test_a_labelled_address_moves_whole_or_not_at_all(home, rest, verdict):
    item = home.write(f"Scan server: nas.example:445{rest}").ceiling(90).propose()["entries"][0]
    assert item["verdict"] == verdict
    assert item["replacement"] in (None, "Scan server: see $HERMES_HOME/notes/scan-server.md")


def test_what_to_do_after_an_arrow_stays_hot(home):
    rule = "voice notes are ideas → append to ~/ideas.md"
    item = home.write(f"{DETAIL} Long {rule}.").ceiling(200).propose()["entries"][0]
    assert rule in item["replacement"]
