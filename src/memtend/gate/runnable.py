"""What the gate needs to know of a skill that memtend can run."""

from memtend.core.text import unix_lines
from memtend.profile.front_matter import split_skill
from memtend.profile.recipe import PLAIN, RecipeError, kind_of, origin_of, read_recipe
from memtend.profile.skill_file import may_be_runnable


def is_runnable(text: str | None) -> bool:
    return bool(text and may_be_runnable(text) and kind_of(split_skill(_clean(text))) != PLAIN)


def credential_route(text: str | None) -> str | None:
    """Which credentials the skill sends to which host, as a sentence."""
    try:
        request = (
            read_recipe(split_skill(_clean(text or ""))).request if is_runnable(text) else None
        )
    except RecipeError:
        return None
    if not (request and request.credentials and (origin := origin_of(request.url))):
        return None
    exposed = ", unencrypted" if origin.scheme == "http" else ""
    return f"It sends {', '.join(request.credentials)} to {origin}{exposed}."


def _clean(text: str) -> str:
    return unix_lines(text).lstrip("\ufeff")
