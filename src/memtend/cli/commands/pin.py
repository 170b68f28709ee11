from memtend.cli.call import Call, Options, Result
from memtend.cli.page import Page
from memtend.cli.walk import ask_store
from memtend.trim.choices import set_pins
from memtend.trim.snapshot import take_snapshot
from memtend.trim.words import parse_names


def pin(*entries: str, call: Call) -> Result:
    """Keep entries out of every trim, even when the agent rewords them. Alone, it lists the pins.

    Parameters
    ----------
    entries
        Such as MEMORY §2, numbered as the files are now.
    """
    return _change(call, " ".join(entries), is_pinned=True)


def unpin(*entries: str, call: Call) -> Result:
    """Lift a pin or a remembered keep.

    Parameters
    ----------
    entries
        Such as MEMORY §2, numbered as the files are now.
    """
    return _change(call, " ".join(entries), is_pinned=False)


def _change(call: Options, words: str, *, is_pinned: bool) -> Result:
    profile = call.profile()
    live = take_snapshot(profile, call.now).entries
    choose = ask_store if call.can_ask else None
    names = (
        parse_names(words, {entry.name for entry in live}, choose) if words or not is_pinned else []
    )
    pinned = set_pins(profile, live, names, is_pinned)

    def page() -> Page:
        listing = Page().line("Pinned:" if pinned else "Nothing is pinned.")
        for entry in pinned:
            listing.line(entry.shown, label=(f"{entry.name:<12}", "cyan"))
        return listing

    pins = [{"store": entry.store, "index": entry.index, "text": entry.shown} for entry in pinned]
    return Result("trim.pins", {"pins": pins}, page)
