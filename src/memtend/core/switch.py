"""Read an on-or-off setting, however a person spelled it."""

_ON = {"true", "on", "yes", "y", "1", "enabled", "enable"}
_OFF = {"false", "off", "no", "n", "0", "disabled", "disable"}


def read_switch(value: object, *, unset: bool | None = None) -> bool | None:
    """Give True or False, or None if it is neither: each caller knows which side is safe."""
    word = str(value).strip().lower()
    if word == "none":
        return unset
    if word in _ON or word in _OFF:
        return word in _ON
    return None
