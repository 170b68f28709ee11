"""Know the text that OpenClaw puts into a new workspace, by its hashes."""

from memtend.core.text import digest

# The `_key` of each entry of AGENTS.md, SOUL.md, IDENTITY.md, USER.md and BOOTSTRAP.md.
_ENTRIES = """
    0146202c 0209df9e 035ee993 04e38660 0523c3de 0802728c 087c5f34 089b25a2 08c601f1 0f409153
    0f73cfd3 0f88967e 11185840 114aea76 11a53dbe 12a42c6e 13ab72e6 1912d746 19901133 19f0c71b
    1defc843 1fbd1a28 2085496b 20c74677 21571c5d 21eb9657 22934486 237a7259 264a03e3 267eacc9
    2ad84ead 2b5ae7f7 2bba9ee9 2bbbfa9d 2bc964bd 2db8a303 307df9b4 315a7423 32a1a982 32f7375d
    33ab633a 34476af0 37a5703b 37d8d3f5 3a15b45b 3a6291a1 3d66eb08 444ab20b 459b8a98 472dc774
    4b52fd0b 4e56ee48 51d49803 529939b4 52bc5fa7 5499b506 54db8400 54f34ee1 57767f2f 5866549c
    5cad7aa8 5ddad51a 61089f2a 62912211 64a7b460 654a9ee7 66cdb2d8 6a2ea0e0 6b5c3ec7 6e414af7
    782dd6cd 78b5cf94 7abf17e8 7b0874f1 82bee141 85eeafc3 89595532 895995d8 8bc59384 8c01145b
    8d018a86 96ca9877 9c6f8a6a 9ff96459 a40928e0 a5b07b73 a71c4625 aa9daee9 b01f2d74 b04b5daa
    b6b95dc5 b865e4b5 c11383c2 c294b385 c5a4782d c5fc1a82 c6e0560d ccb5300c ce4d63bd d1208e64
    d34b8643 db43fa4a dff4740b e294fd3f e48cc243 e7326344 eb319df0 ec778ee3 ed80a026 f3acc80e
    f62ae8d9 fd8e9ce4
"""
# The `_key` of each line of TOOLS.md and HEARTBEAT.md, which are retired.
_RETIRED_LINES = """
    04d0ad86 2592f0fe 259a7bc4 38b043f2 4774940e 53aab829 55f8264d 58308825 5c196bb4 5ca4a665
    67f1ff28 6913e867 7118d4e9 74d45d58 78da02b4 813528a8 9469a66d a77ea998 acdf7c8e b97bec55
    c0fcba4a cbacb30c ce4d63bd d79057d8 e008300f ee77ce80
"""


def is_template_entry(text: str) -> bool:
    return _key(text) in _ENTRIES


def is_retired_template_line(line: str) -> bool:
    return _key(line) in _RETIRED_LINES


def _key(text: str) -> str:
    """Name a text by its letters and digits, which a formatter leaves alone."""
    return digest("".join(filter(str.isalnum, text.lower())))[:8]
