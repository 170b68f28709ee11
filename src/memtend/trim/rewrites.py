"""What no new wording of an entry may be, whoever wrote it."""

from memtend.core.text import is_storable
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
    return None if is_storable(text) else "it holds bytes that are not text"
