import random

import pytest

from memtend.judge.relation import Judge
from memtend.judge.skills.accounting import Claims, account_for, lost_from
from memtend.judge.skills.contents import Contents
from memtend.judge.skills.disagreements import disagreements
from memtend.judge.skills.passages import passages_in
from memtend.judge.skills.union import Part, union
from memtend.judge.verify.verifier import Verifier
from tests import second_opinion

BODY = """\
# Backups

1. Mount the disk with `mount /mnt/vault`.
2. Copy the photos to /mnt/vault/photos.
3. Unmount it. If step 2 failed, leave it mounted.

```sh
cd /srv
# keep a week
prune --keep 7
```

| Disk | Shelf |
|---|---|
| red | top |

## Pitfalls
- Never prune before 1 March.
- 硬盘没挂载时目录是空的。备份照样显示成功。
"""


def account(merged, claims=None, model=None, member=BODY):
    members, verifier = {"one": passages_in(member)}, Verifier(Judge(), (), model)
    return account_for(members, Contents(passages_in(merged)), claims or Claims(), verifier)


def lost(merged, **more):
    return [one.text for one in account(merged, **more).lost]


def test_another_layout_loses_nothing():
    merged = BODY.replace("- Never", "* **Never**").replace("the disk with", "the disk\n   with")
    merged = (
        merged.replace("```sh", "~~~").replace("```", "~~~").replace("## Pitfalls", "Mind\n---")
    )
    assert account(merged) == ([], [], [], [], [], [], 0, [])


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("Never prune before", "Prune before", "Never prune before 1 March."),
        ("1 March", "1 May", "Never prune before 1 March."),
        ("--keep 7", "--keep 70", "prune --keep 7"),
        ("prune --keep", "# prune --keep", "prune --keep 7"),
        ("/mnt/vault/photos", "/mnt/vault/photos2", "Copy the photos to /mnt/vault/photos."),
        ("`mount /mnt/vault`", "`mount /MNT/vault`", "mount /mnt/vault"),
        ("| red | top |\n", "", "| red | top |"),
        ("备份照样显示成功。", "", "备份照样显示成功。"),
        (" If step 2 failed, leave it mounted.", "", "If step 2 failed, leave it mounted."),
    ],
)
def test_each_kind_of_loss_is_named(old, new, named):
    assert lost(BODY.replace(old, new)) == [named]


def test_a_code_block_must_keep_its_order():
    merged = BODY.replace("cd /srv\n", "").replace("--keep 7\n", "--keep 7\ncd /srv\n")
    assert lost(merged) == ["cd /srv\n# keep a week\nprune --keep 7"]


def test_what_no_member_has_is_named():
    found = account(f"{BODY}\nGardens want rain.\n\n```\nrm -r /srv\n```\n")
    assert (found.lost, found.new_prose) == ([], ["Gardens want rain."])
    assert found.new_code == ["rm -r /srv"]


def test_steps_that_change_places_or_numbers_are_noticed():
    one, two = "Mount the disk with `mount /mnt/vault`.", "Copy the photos to /mnt/vault/photos."
    found = account(BODY.replace(one, "@").replace(two, one).replace("@", two))
    assert (found.reordered, found.miscited) == ([two], ["If step 2 failed, leave it mounted."])


def test_a_citation_may_follow_its_step_and_nothing_else():
    moved = BODY.replace("3. Un", "4. Un").replace("2. Copy", "2. Wait.\n3. Copy")
    assert lost(moved.replace("step 2", "step 3")) == []
    assert lost(moved.replace("step 2", "step 1")) == ["If step 2 failed, leave it mounted."]


def test_a_translation_passes_only_on_a_models_word():
    old, new = "备份照样显示成功。", "The backup still reports success."
    merged, claims = BODY.replace(old, new), Claims([(old, new)])
    assert lost(merged) == lost(merged, claims=claims) == [old]
    assert lost(merged, claims=claims, model=second_opinion.reviewer()) == []
    doubting = second_opinion.reviewer({"success": "changed"})
    assert lost(merged, claims=claims, model=doubting) == [old]


def test_a_claim_counts_only_if_its_words_are_there():
    old = "Never prune before 1 March."
    claims = Claims([(old, "Wait for spring.")])
    assert lost(BODY.replace(old, "Gone."), claims=claims, model=second_opinion.reviewer()) == [old]


def test_a_rewording_may_say_more_and_is_counted_as_unchecked():
    found = account(BODY.replace("before 1 March.", "before 1 March, says `man prune`."))
    assert (found.lost, found.reworded, len(found.unchecked)) == ([], 1, 1)


def test_a_declared_drop_is_still_listed():
    old = "Never prune before 1 March."
    [one] = account(BODY.replace(old, ""), Claims(dropped=[(old, "It is old.")])).lost
    assert (one.text, one.why, one.is_declared) == (old, "It is old.", True)


def test_what_is_kept_may_be_spread_over_files():
    start, _, end = BODY.partition("## Pitfalls")
    assert lost_from(BODY, [start, end]) == []
    assert len(lost_from(BODY, [start])) == 3


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("Keep the ledger in ~/books/a.csv.", "Keep the ledger in ~/money/b.csv.", True),
        ("Trim with `forget --keep 7`.", "Then run `forget --keep 14`.", True),
        ("```\nforget --keep 7\n```", "```\nforget --keep 14\n```", True),
        ("Always restart the router first.", "Never restart the router first.", True),
        ("Restart the router first.", "Restart the router first, and wait.", False),
        ("Run `backup /srv`.", "Water the roses at 19:00.", False),
    ],
)
def test_disagreements(one, other, differ):
    found = disagreements({"a": passages_in(one), "b": passages_in(other)}, Judge())
    assert len(found) == differ


def joined(first, second):
    return union(Part("first", "Same.", first), [Part("second-one", "Same.", second)])


def test_a_union_keeps_the_numbers_of_a_procedure_that_shares_a_step():
    first = "## Steps\n1. Mount the disk in the cellar.\n2. Copy the photos over.\n"
    second = "## Do\n1. Check the cable and plug.\n2. Mount the disk in the cellar.\n3. Wait.\n"
    assert joined(first, second) == (
        f"{first}\n## Second one\n\n### Do\n\n"
        "1. Check the cable and plug.\n2. As step 1 under “Steps” above.\n3. Wait.\n"
    )


def test_a_union_joins_lists_under_one_heading_and_drops_an_emptied_section():
    first = "## Pitfalls\n- The lock may stay behind.\n\n## End\nSay that it is done now.\n"
    second = (
        "## Pitfalls\n- The lock may stay behind.\n- It sleeps.\n## End\nSay that it is done now."
    )
    assert joined(first, second) == first.replace("behind.\n", "behind.\n- It sleeps.\n")


def test_a_short_item_under_another_heading_is_no_repeat():
    assert joined("## Allowed\n- prod\n", "## Forbidden\n- prod\n").count("- prod") == 2


def test_a_repeat_stays_under_another_condition_and_is_pointed_to_under_another_subject():
    bullet = "- Run `dbctl vacuum --full` on the primary.\n"
    assert joined(f"## Safe\n{bullet}", f"## Never do these\n{bullet}").count(bullet) == 2
    assert joined(f"## Staging\n{bullet}", f"## Production\n{bullet}").endswith(
        "### Production\n\n- As item 1 under “Staging” above.\n"
    )


def test_a_list_joins_only_one_under_the_same_headings():
    first = "## Staging\n### Rules\n- Restart it whenever you like.\n"
    merged = joined(first, "## Production\n### Rules\n- Ask before any restart.\n")
    assert merged.endswith("### Production\n\n#### Rules\n\n- Ask before any restart.\n")


def test_the_same_steps_in_another_order_are_not_dropped():
    stop, copy = "Stop the database server.", "Copy the data folder over."
    assert "1. As step 2 above.\n2. As step 1" in joined(
        f"1. {stop}\n2. {copy}\n", f"1. {copy}\n2. {stop}\n"
    )


BOUND = """\
## Only on staging
```
dbctl reset
```

## Never
- Restart the primary by day.

## Disks
- If the disk is full:
  - Delete the old logs.
- If the disk is fine:
  - Keep the old logs.

If it fails, stop.
"""


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("Only on staging", "On production", ["dbctl reset"]),
        ("## Never", "## Always", ["Restart the primary by day."]),
        ("Only on staging", "Only on the staging disks", []),
        ("\nIf it fails", "\n## Do not\nIf it fails", ["If it fails, stop."]),
        ("fails, stop", "fails, stop unless you are in a hurry", ["If it fails, stop."]),
        ("If it fails, stop.", "<!--\nIf it fails, stop. Or not.\n-->", ["If it fails, stop."]),
        ("full:\n  - Delete", "full:\n- Delete", ["Delete the old logs."]),
    ],
)
def test_a_passage_is_kept_only_with_its_condition(old, new, named):
    assert lost(BOUND.replace(old, new), member=BOUND) == named


def test_code_may_stand_under_the_translation_of_its_lead():
    old, new, code = "不要删除，先运行：", "Do not delete, but first run:", "\n\n```\nls\n```\n"
    translated = {"claims": Claims([(old, new)]), "model": second_opinion.reviewer()}
    assert lost(new + code, member=old + code, **translated) == []


def test_a_heading_of_which_nothing_is_left_is_named():
    member = "## Production\nAsk first.\n## Steps\nGo on.\n"
    assert account("Ask first.\n\nGo on.\n", member=member).headings == ["Production"]


def random_body(rng):
    def sentence():
        return f"Check the {rng.choice(['left', 'right', 'top'])} valve number {rng.randrange(6)}."

    titles = ["Steps", "Pitfalls", "注意", "Never", "Staging"]
    blocks = [
        lambda: f"{'#' * rng.randint(1, 4)} {rng.choice(titles)}",
        sentence,
        lambda: rng.choice(["Then run:", "If it leaks:"]),
        lambda: "\n".join(f"- {sentence()}" for _ in range(rng.randint(1, 3))),
        lambda: "\n".join(f"{n}. {sentence()}" for n in range(1, rng.randint(2, 4))),
        lambda: f"- {sentence()}\n  - {sentence()}\n\n  ```\n  open {rng.randrange(3)}\n  ```",
        lambda: f"```sh\n# not a heading\nclose {rng.randrange(3)}\n```",
        lambda: f"| a | b |\n|---|---|\n| {rng.randrange(3)} | x |",
        lambda: f"> {sentence()}",
    ]
    return "\n\n".join(rng.choice(blocks)() for _ in range(rng.randint(1, 9))) + "\n"


@pytest.mark.parametrize("seed", range(300))
def test_a_union_loses_nothing_and_adds_nothing_to_a_copy(seed):
    rng = random.Random(seed)
    first, second = random_body(rng), random_body(rng)
    merged = joined(first, second)
    assert account(merged, member=first).lost == account(merged, member=second).lost == []
    assert joined(first, first) == first
