import codecs
from pathlib import Path

import pytest

from memtend.core.errors import MemtendError
from memtend.core.text import decode, encoding_of

MARKS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
}


@pytest.mark.parametrize(("encoding", "mark"), MARKS.items())
def test_a_mark_names_the_encoding(encoding, mark):
    assert decode(mark + "Tee ☕\r\n".encode(encoding), Path("a.md")) == "Tee ☕\n"


@pytest.mark.parametrize("encoding", list(MARKS)[1:])
@pytest.mark.parametrize("text", ["a", "tea"])
def test_without_a_mark_nothing_is_guessed(encoding, text):
    assert encoding_of(text.encode(encoding)) == "utf-8"
    with pytest.raises(MemtendError, match="NUL"):
        decode(text.encode(encoding), Path("a.md"))
