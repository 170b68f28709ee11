from datetime import datetime

from memtend import __version__
from memtend.core.records import Record
from memtend.review.controls import Control, Controls, read_controls, set_control
from memtend.web.context import Context
from memtend.web.route import Given, Words, route


class NamedProfile(Record, frozen=True):
    name: str
    home: str
    is_current: bool


class Panel(Record, frozen=True):
    version: str
    now: datetime
    """The time that ages are judged by."""
    profiles: list[NamedProfile]


class Switching(Given, frozen=True):
    control: Control
    on: bool
    reason: Words = ""


@route("GET", "panel", "panel.about")
def about(context: Context, given: Given) -> Panel:
    """List the profiles that `?profile=` can name."""
    profiles = [
        NamedProfile(name, str(host.home), host == context.host_if_any)
        for name, host in context.site.profiles().items()
    ]
    return Panel(__version__, context.now, profiles)


@route("GET", "settings", "settings.controls")
def show_controls(context: Context, given: Given) -> Controls:
    """Give the two gate switches, the kill switch and the migration hold."""
    return read_controls(context.host)


@route("POST", "settings", "settings.controls")
def switch(context: Context, given: Switching) -> Controls:
    """Turn one of them on or off."""
    return set_control(context.host, given.control, on=given.on, reason=given.reason)
