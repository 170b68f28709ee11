"""What no new wording of an entry may be, whoever wrote it."""

from pathlib import Path

from memtend.hosts.hermes.memory_file import entry_problem, parse_memory
from memtend.text.secrets.find import PLACEHOLDER, find_secrets
from memtend.text.threats import invisible_positions


def unsafe_text(text: str, known_secrets: frozenset[str]) -> str | None:
    """Why nobody, not even the owner, should put this text into memory."""
    if PLACEHOLDER in text:
        return f"it holds the placeholder {PLACEHOLDER}"
    if find_secrets(text, known_secrets):
        return "it holds a credential"
    if invisible_positions(text):
        return "it holds invisible or control characters"
    if parse_memory(text.encode(errors="replace").replace(b"\0", b""), Path()).title:
        return "its first line would be read as the file's title"
    return entry_problem(text)
