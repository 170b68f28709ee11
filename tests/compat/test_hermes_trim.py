import pytest

from tests.harness import DETAIL, FACT, HISTORY, MIXED, MIXED_TRIMMED, RULE

WRITE_ON = """
    added = memory("add", content="Tea at four.")
    replaced = memory(given, old_text="Tea at four.", content="Tea at five.")
    store = load_on_disk_store()
    prompt = store.format_for_system_prompt("memory")
    result = [[added["success"], replaced["success"]], store.memory_entries, prompt]
"""


def test_hermes_writes_memtend_trims_and_hermes_writes_on(home, hermes, is_newer):
    entries = [RULE, HISTORY, MIXED, DETAIL]
    home.ceiling(360)
    assert (
        hermes(home, 'result = [memory("add", content=t)["success"] for t in given]', entries)
        == [True] * 4
    )
    assert hermes(home, 'result = memory("add", content=given)["success"]', FACT) is False

    proposal = home.propose("--target", "60")
    assert home.apply(proposal["menu"][0]).status == 0
    pointer = proposal["entries"][3]["replacement"]

    successes, loaded, prompt = hermes(home, WRITE_ON, "patch" if is_newer else "replace")
    assert (successes, loaded) == ([True, True], [RULE, MIXED_TRIMMED, pointer, "Tea at five."])
    assert "BLOCKED" not in prompt
    assert not list(home.path.glob("memories/*.bak*"))
    home.run("undo")
    assert hermes(home, "result = load_on_disk_store().memory_entries") == [
        *entries,
        "Tea at five.",
    ]


@pytest.mark.parametrize(
    "data",
    [
        f"\ufeff{RULE}\r\n\r\n§ \r\n\r\n{HISTORY}\r\n".encode(),
        f"# Memory\n\n§ {RULE}\n§ {HISTORY}\n".encode("utf-16"),
    ],
    ids=["bom-and-blank-lines", "utf16-title-and-prefixes"],
)
def test_a_messy_file_comes_out_free_of_drift(home, hermes, data, is_newer):
    home.file().write_bytes(data)
    home.propose()
    home.apply("2")
    successes, loaded, prompt = hermes(home, WRITE_ON, "patch" if is_newer else "replace")
    assert (successes, len(loaded), RULE in prompt) == ([True, True], 2, True)


def test_a_conversation_in_hermess_own_database_is_found(home, hermes):
    record = """
        from hermes_state import SessionDB
        database = SessionDB()
        database.create_session("s1", "cli")
        result = database.append_message("s1", "assistant", given)
    """
    hermes(home, record, HISTORY)
    assert home.write(HISTORY).propose()["entries"][0]["destination"] == "conversation s1"
    assert home.apply("1").status == 0
