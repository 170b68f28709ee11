from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.core import limits
from memtend.hosts.hermes.memory_file import MemoryFile, entry_problem, parse_memory
from tests.harness import HISTORY, RULE

ENTRIES = ("First note.", "Licence § 4 applies.\nSecond line.", "Третья 第三")
CLEAN = "\n§\n".join(ENTRIES)


def parse(data):
    return parse_memory(data if isinstance(data, bytes) else data.encode(), Path("MEMORY.md"))


@pytest.mark.parametrize("data", [CLEAN, CLEAN + "\n", CLEAN.replace("\n", "\r\n"), f"\n\n{CLEAN}"])
def test_forms_that_hermes_reads_alike_give_no_warning(data):
    assert parse(data) == MemoryFile(ENTRIES)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n§\n", "\n\n§\n\n"),
        CLEAN.replace("\n§\n", "\n  § \n"),
        CLEAN.replace("\n§\n", "\n§\n§\n"),
        f"§\n{CLEAN}\n§",
        "\n".join(f"§ {entry}" for entry in ENTRIES),
        "\n§ ".join(ENTRIES),
        f"# Notes of Ada\n\n{CLEAN}",
        f"# MEMORY.md\n{CLEAN}",
        f"# Agent memory\n§\n{CLEAN}",
        f"Hermes memory\n=====\n{CLEAN}",
        f"══════\nMEMORY (your personal notes) [5%]\n══════\n{CLEAN}",
    ],
)
def test_other_forms_read_the_same_with_a_warning(data):
    assert parse(data).entries == ENTRIES
    assert parse(data).misreadings


@pytest.mark.parametrize(
    "entry",
    [
        "Lease:\n§ 4 pets\n§ 5 noise",
        "## Deploy\nRun make.",
        "# Deploy rules\n\nNever on Friday.",
        "Lease\n§ Notice is due",
        "Memory is tight on the Pi.\n\nUse swap.",
    ],
)
def test_what_only_resembles_a_delimiter_or_title_stays_in_its_entry(entry):
    assert parse(entry).entries == (entry,)


@given(
    st.lists(
        st.text(alphabet="a§ \n4", min_size=1).map(str.strip).filter(lambda t: not entry_problem(t))
    )
)
def test_what_we_write_we_and_hermes_read_back(entries):
    text = MemoryFile(tuple(entries)).text
    assert parse(text).entries == tuple(entries)
    assert [part.strip() for part in text.split("\n§\n") if part] == entries


def test_a_write_keeps_the_title_and_an_undo_restores_every_byte(home):
    original = f"# Memory\r\n\r\n{HISTORY}\r\n\r\n§\r\n{RULE}\r\n".encode("utf-16")
    home.file().write_bytes(original)
    home.propose()
    home.apply("1")
    assert home.file().read_bytes() == f"# Memory\n\n{RULE}".encode()
    home.run("undo")
    assert home.file().read_bytes() == original


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"ok\ncaf\xe9", "line 2"),
        (b"\x00\x01", "not text"),
        (b"x" * (limits.MEMORY_FILE_BYTES + 1), "limit"),
    ],
    ids=["latin-1", "binary", "huge"],
)
def test_a_file_that_cannot_be_read_is_an_error_and_is_left_alone(home, data, cause):
    home.write(HISTORY).propose()
    home.file().write_bytes(data)
    for ran in (home.run("audit"), home.run("trim"), home.apply("1")):
        assert ran.status == 1
        assert cause in ran.envelope["error"]
    assert home.file().read_bytes() == data
