"""Entries that look like what the rules cut, beside ones that they do cut."""

import pytest


def verdicts(home, *entries, store="MEMORY"):
    return [item["verdict"] for item in home.write(*entries, store=store).propose()["entries"]]


@pytest.mark.parametrize(
    ("entry", "verdict"),
    [
        ("On 2026-03-04, moved the cron jobs from one host to another.", "REMOVE"),
        ("Today I sent the weekly report.", "REMOVE"),
        ("Today I helped the user debug a CSS issue.", "REMOVE"),
        ("On 2026-03-06, moved the backups to the basement NAS.", "KEEP"),
        ("Yesterday I revoked Bob's access to the server.", "KEEP"),
        ("On 2026-03-10, encrypted the backup disk.", "KEEP"),
    ],
)
def test_work_goes_unless_it_says_how_things_are(home, entry, verdict):
    assert verdicts(home, entry) == [verdict]


@pytest.mark.parametrize(
    "pair",
    [
        ("Date format is %Y-%m-%d.", "Date format is %y-%M-%D."),
        ("Link speed is 100 Mbps.", "Link speed is 100 MBps."),
        ("The upload limit is 5 MB.", "The upload limit is 5 Mb."),
        ("Clean up with git branch -d.", "Clean up with git branch -D."),
    ],
)
def test_a_value_in_another_case_is_no_repeat(home, pair):
    assert verdicts(home, *pair) == ["KEEP", "KEEP"]


def test_a_heading_about_the_user_may_be_a_fact(home):
    entries = "# Diabetic", "# 素食者", "## Communication Preferences"
    assert verdicts(home, *entries, store="USER") == ["KEEP", "KEEP", "REMOVE"]
