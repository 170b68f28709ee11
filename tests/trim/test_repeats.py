"""Comparing an entry with other entries, notes, instruction files and skills."""

import pytest

from tests.harness import TOKEN

NUMBERING = "Invoices are numbered by calendar year"
RELEASE = (
    "1. Tag the commit.\n2. Build the wheel.\n3. Upload the wheel to the mirror.\n4. Tell support."
)


def judged(home, *entries):
    return home.write(*entries).propose()["entries"]


def flags(home):
    return [(flag["category"], flag["reason"]) for flag in home.run("audit").data["flags"]]


@pytest.mark.parametrize(
    ("full", "repeat"),
    [
        ("Run the tests with `tox -q`, then  push!", "run the tests with tox -q then push"),
        ("Prefers short answers. The command comes first.", "Prefers short answers."),
        ("Builds run on builder.example; logs are kept 14 days.", "Logs are kept 14 days."),
        ("Owner: Mai, a florist.\n\nChat handle: @mai_hoa", "Chat handle: @mai_hoa"),
        (
            "Les factures partent le lundi, par courrier.",
            "les factures partent le lundi par courrier",
        ),
        ("Hóa đơn gửi vào thứ hai. Báo cáo gửi cuối tháng.", "Hóa đơn gửi vào thứ hai."),
        ("回复要简短。金额保留两位小数。", "回复要简短"),
        ("Отвечать коротко, без эмодзи!", "отвечать коротко без эмодзи"),
    ],
)
def test_a_copy_goes_and_the_reason_quotes_what_stays(home, full, repeat):
    first, second = judged(home, full, repeat)
    assert (first["verdict"], second["verdict"]) == ("KEEP", "REMOVE")
    assert repeat.rstrip(".")[-4:] in second["why"].partition("MEMORY §1")[2]
    home.apply("2")
    assert home.entries() == [full]


@pytest.mark.parametrize(
    ("frame", "one", "other"),
    [
        ("Dates in the export use {}.", "%Y-%m-%d", "%y-%M-%D"),
        ("The office uplink is {}.", "100 Mbps", "100 MBps"),
        ("The office uplink is {}.", "100Mbps", "100MBps"),
        ("The upload limit is {}.", "5 MB", "5 Mb"),
        ("The upload limit is {}.", "5 mb", "5 Mb"),
        ("Delete merged branches with {}.", "`git branch -d`", "`git branch -D`"),
        ("Delete merged branches with {}.", "git branch -d", "git branch -D"),
        ("The report reads the table {}.", "`Orders`", "`orders`"),
    ],
)
def test_a_value_in_another_case_is_no_repeat(home, frame, one, other):
    items = judged(home, frame.format(one), frame.format(other))
    assert [item["verdict"] for item in items] == ["KEEP", "KEEP"]
    assert not any("duplicate" in item["categories"] for item in items)


def test_two_reports_are_not_alike_for_their_frame(home):
    home.write(
        "Yesterday I fixed half of the failing tests.",
        "Yesterday I fixed the login test by clearing the cache first.",
    )
    assert "duplicate" not in dict(flags(home))


def test_a_sentence_that_opens_an_entry_of_the_other_file_is_cut(home):
    home.write(f"{NUMBERING}. Tax is filed with form 12.", store="USER")
    assert judged(home, f"The shop opens at 09:00. {NUMBERING}.")[0]["replacement"] == (
        "The shop opens at 09:00."
    )


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Leave the old group after the launch.", "Keep the old group after the launch."),
        ("Delete the old group after the launch.", "Remove the old group after the launch."),
        ("Prefers short answers.", "Likes concise replies."),
        ("回答要简短。", "回复要简洁。"),
        ("Sync the photos with rsync -r.", "Sync the photos with rsync -R."),
        ("The archive is in /srv/Data.", "The archive is in /srv/data."),
        ("No, deploy the hotfix.", "No deploy the hotfix."),
        ("The office is closed on Friday?", "The office is closed on Friday."),
        ("The docs repo is public. Never push to main.", "Never push to main."),
        ("Deploy after the review. Not on Fridays.", "Deploy after the review."),
        ("Les factures partent le lundi. Sauf en août.", "Les factures partent le lundi."),
        ("This is about staging. Backups run nightly at two.", "Backups run nightly at two."),
        ("## Blog\n\nBackups run nightly at two.", "Backups run nightly at two."),
        (
            "The blog is on the small box. Backups run nightly at two.",
            "The shop is hosted by a friend. Backups run nightly at two.",
        ),
        ("The directory moved from /srv/a to /srv/b.", "The folder is at /srv/a."),
        ("The wiki may have moved from a.example to b.example.", "The wiki is at a.example."),
        ("The wiki never moved from a.example.", "The wiki is at a.example."),
    ],
)
def test_no_cut_rests_on_a_synonym_or_crosses_a_context(home, one, other):
    assert [item["verdict"] for item in judged(home, one, other)] == ["KEEP", "KEEP"]


def test_a_reworded_repeat_is_a_question_that_quotes_the_other(home):
    other = "Weekly reports go to the board as one PDF, with the totals on top"
    home.write(f"{other}.", "Send the board its weekly report as a PDF.")
    ((category, reason),) = flags(home)
    assert (category, other in reason) == ("duplicate", True)
    assert home.verdicts() == ["KEEP", "KEEP"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Lives in Ghent.", "Lives in Turin."),
        ("Nurse; lives in Ghent; has two cats.", "Lives in Turin."),
        ("Works at Acme.", "Works at Globex."),
        ("Editor: Vim", "Editor: Helix"),
        ("Gateway port is 8080.", "The gateway listens on port 9090."),
        ("用户住在杭州。", "用户住在成都。"),
        ("Живёт в Казани.", "Живёт в Москве."),
        ("Wohnt in Bonn.", "Wohnt in Köln."),
    ],
)
@pytest.mark.parametrize("place", ["memories/USER.md", "notes/facts.md", "SOUL.md", "AGENTS.md"])
def test_a_value_that_is_given_differently_is_flagged_and_quoted(home, one, other, place):
    home.write(one).put(place, other if "USER" in place else f"# Facts\n\n- Be kind.\n- {other}\n")
    ((category, reason),) = flags(home)
    assert category in ("conflict", "outdated")
    assert other.rstrip(".。") in reason
    assert home.verdicts()[0] == "KEEP"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Likes tea.", "Likes jazz."),
        ("Ann lives in Ghent.", "Bo lives in Turin."),
        ("The read timeout is 30 s.", "The write timeout is 60 s."),
        ("The test broker uses port 1883.", "The test bridge uses port 1883."),
        ("Paper account: gateway on port 4002.", "Live account: gateway on port 4001."),
    ],
)
def test_two_things_that_both_hold_raise_no_flag(home, one, other):
    assert flags(home.write(one, other)) == []


@pytest.mark.parametrize(
    ("note", "count"),
    [("# Gateway\n\n- Port: 9090\n", 1), ("# Staging\n\nThe gateway port is 9090.\n", 0)],
)
def test_a_heading_gives_a_note_its_subject_or_its_scope(home, note, count):
    home.write("The gateway port is 8080.").put("notes/ports.md", note)
    assert len(flags(home)) == count


def test_what_an_instruction_file_says_too_is_only_asked_about(home):
    home.write("Sign letters with the full name.")
    home.put("AGENTS.md", "# Rules\n\n- Be kind. Sign letters with the full name.\n")
    ((category, reason),) = flags(home)
    assert (category, "AGENTS.md" in reason, "full name" in reason) == ("duplicate", True, True)
    assert home.verdicts() == ["KEEP"]


def test_a_quoted_note_shows_no_credential(home):
    home.write("The gateway port is 8080.")
    home.put("notes/ports.md", f"The gateway port is 9090 {TOKEN}. The gateway port is 7070.\n")
    assert flags(home)
    assert TOKEN not in home.text("audit").out
    assert [TOKEN in path.read_text() for path in home.profile.state.glob("audits/*")] == [False]


def test_a_skill_is_quoted_where_it_holds_the_entry(home):
    home.skill("release", f"Ask before a major version.\n\n{RELEASE}\n\nThe logo is blue.")
    home.write("Releasing: tag it, build a wheel, upload that to the mirror, tell support.")
    ((category, reason),) = flags(home)
    assert (category, "Upload the wheel to the mirror" in reason) == ("procedure", True)
    assert "logo" not in reason


@pytest.mark.parametrize(
    "text",
    [
        "The mirror in the hall was a gift from support, and has a wheel and a price tag.",
        "Tag the commit, build the wheel, and never upload the wheel to the mirror.",
        "Support builds wheel chairs.",
    ],
)
def test_a_skill_that_only_shares_words_holds_nothing(home, text):
    home.skill("release", RELEASE)
    assert flags(home.write(text)) == []


@pytest.mark.parametrize(
    "text", ["The snapshot covers the `cron/` folder.", "The shop is served by nginx:80."]
)
def test_a_change_in_an_unrelated_skill_replaces_nothing(home, text):
    home.skill("logs", "The cron and nginx logs moved from /opt/logs to /srv/logs.")
    assert flags(home.write(text)) == []


@pytest.mark.parametrize(
    ("full", "repeat"),
    [
        (
            "Refunds go out only after Ines has approved them in the till.",
            "Never promise a refund that Ines has not seen.",
        ),
        (
            "Quotes stay valid for thirty days and name the delivery week.",
            "The van is serviced in May. Sundays are free. Name the delivery week in quotes.",
        ),
        ("报价单必须先给老王过目，再发给客户。", "给客户的报价单让老王看一下。"),
    ],
)
def test_a_loose_or_partial_repeat_is_asked_about_and_never_cut(home, full, repeat):
    assert [category for category, _ in flags(home.write(full, repeat))] == ["duplicate"]
    assert home.verdicts() == ["KEEP", "KEEP"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "Flour comes from Hartwell Mill.",
            "Hartwell Mill burned down in May, so our flour comes from Oakden Farm.",
        ),
        ("The smallest order is 12 loaves.", "The smallest order went from 12 to 20 loaves."),
        ("Plugins have to load in Blender 3.6.2.", "The floor was raised from 3.6.2 to 4.1.0."),
    ],
)
def test_a_value_that_is_cited_beside_another_is_asked_about(home, old, new):
    first = judged(home, old, new)[0]
    assert (first["verdict"], first["categories"]) == ("KEEP", ["outdated"])
    assert new.rstrip(".") in first["why"]
