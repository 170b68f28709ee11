from tests.harness import RULE

LIST = """\
# Agent memory

## Deploys
- Never deploy on a Friday.
  - Not even a hotfix.
- Staging is tern.

Run this first:

```sh
make check
```

## Empty

## People
### Ana
- Owns billing.
**Never**
- Page her.

To release:
1. Tag.
2. Push.
"""


def test_a_markdown_list_is_offered_a_split_that_keeps_its_headings_and_can_be_undone(home):
    home.put("memories/MEMORY.md", LIST)
    assert any("memtend memory split" in text for text in home.run("audit").data["warnings"])
    assert any("memtend memory split" in text for text in home.propose()["warnings"])

    preview = home.run("memory", "split").data
    assert home.file().read_text() == LIST
    assert home.run("memory", "split", "--expect", preview["digest"]).status == 0

    assert home.entries() == [
        "# Agent memory\n\nDeploys: Never deploy on a Friday.\n- Not even a hotfix.",
        "Deploys: Staging is tern.",
        "Deploys › Run this first:\n```sh\nmake check\n```",
        "Empty",
        "People › Ana: Owns billing.",
        "People › Ana › Never: Page her.",
        "People › Ana › To release:\n1. Tag.\n2. Push.",
    ]
    assert home.run("drift").data["drift"] == []
    assert home.run("undo").status == 0
    assert home.file().read_text() == LIST
    assert home.run("drift").data["drift"] == []


def test_a_split_is_refused_if_the_file_changed_since_its_preview(home):
    home.put("memories/MEMORY.md", LIST)
    digest = home.run("memory", "split").data["digest"]
    home.put("memories/MEMORY.md", f"{LIST}3. Wait.\n")

    assert home.run("memory", "split", "--expect", digest).code == "ERR_STALE"
    assert "§" not in home.file().read_text()


def test_an_entry_that_only_holds_a_list_is_not_offered_one(home):
    for entries in (["Release steps:\n- tag\n- push"], ["- one\n- two", RULE]):
        home.write(*entries)
        assert home.run("audit").data["warnings"] == []
        assert home.run("memory", "split").code == "ERR_NOT_FOUND"
