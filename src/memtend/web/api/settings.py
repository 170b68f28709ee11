"""The routes for the list of profiles, and for the owner's switches."""

from datetime import datetime

from memtend import __version__
from memtend.client import records as r
from memtend.client.live import LiveClient, controls
from memtend.core.records import Record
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
    control: r.Control
    on: bool
    reason: Words = ""


@route("GET", "panel", "panel.about")
def about(client: LiveClient, given: Given) -> Panel:
    """List the profiles that `?profile=` can name."""
    own = client.stores.host
    siblings = own.siblings() if own else {}
    profiles = [NamedProfile(n, str(host.location), host == own) for n, host in siblings.items()]
    return Panel(__version__, client.now, profiles)


@route("GET", "settings", "settings.controls")
def show_controls(client: LiveClient, given: Given) -> r.Controls:
    """Give the two gate switches, the kill switch and the migration hold."""
    return controls.read_controls(client.host)


@route("POST", "settings", "settings.controls")
def switch(client: LiveClient, given: Switching) -> r.Controls:
    """Turn one of them on or off."""
    return controls.set_control(client.host, given.control, on=given.on, reason=given.reason)
