"""Do whatever is due, and tell the owner what is new. Safe at any time, and twice at once."""

import os
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import msgspec

from memtend import __version__
from memtend.core import clock, limits
from memtend.core.actor import acting
from memtend.core.errors import MemtendError, explained
from memtend.core.files import locked, read_bytes
from memtend.core.records import Record, decode_record, is_newer, save_record
from memtend.core.text import printable
from memtend.corpus.locate import corpus_if_any
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.settings import Settings
from memtend.review.changes import Change
from memtend.review.digest import News, key_of
from memtend.review.queue import inbox
from memtend.review.upkeep import JOBS, Done, Job, LastRun, Notice, Turn, night
from memtend.review.waiting import ledger_problem
from memtend.text.secrets.find import redact

_PRINTED = "printed"
_READ_IN = "MEMTEND_DIGEST_FOR"
_COMMAND = "memtend.digest_command"
_WEBHOOK = "memtend.digest_webhook"


class Ran(Record, frozen=True):
    job: str
    outcome: str
    detail: str


class Ticked(Record, frozen=True):
    busy: bool = False
    """Another tick is at work, so this one did nothing."""
    jobs: tuple[Ran, ...] = ()
    """Those that were due."""
    digest: str | None = None
    delivered: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    """Those that this digest reports."""


class _Diary(Record, frozen=True):
    at: datetime
    jobs: dict[str, LastRun] = msgspec.field(default_factory=dict)
    told: dict[str, list[str]] = msgspec.field(default_factory=dict)
    """For each channel, the keys of what it has been told and is still so."""


def tick(
    host: Host,
    now: datetime,
    repo: Path | None = None,
    jobs: Mapping[str, Job] = JOBS,
    pasteable: Callable[[str], str] = str,
) -> Ticked:
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(host.state / "tick.lock", seconds=0))
        except MemtendError as error:
            if error.code != "ERR_LOCKED":
                raise
            return Ticked(busy=True)
        return _Tick(host, now, repo, pasteable).run(jobs)


class _Tick:
    def __init__(
        self, host: Host, now: datetime, repo: Path | None, pasteable: Callable[[str], str]
    ) -> None:
        self._pasteable = pasteable
        self._host, self._now, self._repo = host, now, repo
        self._config: Settings = host.settings()
        self._secrets = secrets_of(host)
        self._path = host.state / "tick.json"
        self._diary = _read_diary(self._path)
        self._failures: list[Notice] = []
        self._is_queue_whole = True

    def run(self, jobs: Mapping[str, Job]) -> Ticked:
        if problem := ledger_problem(self._host):
            self._failures.append(Notice(f"ledger {night(self._now)}", problem))
        with acting("tick"):
            ran = tuple(self._work(jobs))
        waiting = [
            *self._look("Reading the queue", lambda: inbox(self._host).items),
            *self._look("Reading the corpus", lambda: inbox(None, corpus_if_any(self._repo)).items),
        ]
        delivered = tuple(self._deliver(self._news(waiting)))
        # Made again, to say how the delivery went.
        news, told = self._news(waiting), self._told(_PRINTED)
        self._note_told(_PRINTED, news)
        failures = tuple(news.safe(f.text) for f in self._failures if key_of(f) not in told)
        in_chat = os.environ.get(_READ_IN) == "chat"
        return Ticked(False, ran, news.digest(told, in_chat=in_chat), delivered, failures)

    def _work(self, jobs: Mapping[str, Job]) -> Iterator[Ran]:
        for name, job in jobs.items():
            last = self._diary.jobs.get(name)
            try:
                done = job(Turn(self._host, self._repo, self._config, self._now, last))
            except Exception as error:  # whatever it was, the other jobs are still due
                notice = self._failed(f"The {name} job", error)
                done = Done("failed", notice.text, (notice,))
            if done:
                self._diary.jobs[name] = LastRun(clock.now(), self._now, done)
                self._save()  # at once: after a crash, a model is not paid twice
                yield Ran(name, done.outcome, done.detail)

    def _look(self, what: str, items: Callable[[], tuple[Change, ...]]) -> tuple[Change, ...]:
        try:
            return items()
        except Exception as error:
            self._failed(what, error)
            self._is_queue_whole = False
            return ()

    def _news(self, waiting: list[Change]) -> News:
        notices = (notice for run in self._diary.jobs.values() for notice in run.done.notices)
        host = self._host
        subject = f"{host.title} in {host.project}" if host.project else str(host.location)
        return News(subject, [*self._failures, *notices], waiting, self._secrets, self._pasteable)

    def _deliver(self, news: News) -> Iterator[str]:
        for channel, send in ((_COMMAND, _to_command), (_WEBHOOK, _to_webhook)):
            if not self._config.get(channel):
                continue
            try:
                if text := news.digest(self._told(channel)):
                    send(self._config, text)
                    yield channel
                self._note_told(channel, news)
            except MemtendError as error:
                self._failed(f"Delivery to {channel}", error)

    def _told(self, channel: str) -> set[str]:
        return set(self._diary.told.get(channel, ()))

    def _note_told(self, channel: str, news: News) -> None:
        # What could not be looked at may still wait, and must not come back as news.
        unseen = set() if self._is_queue_whole else self._told(channel)
        self._diary.told[channel] = sorted(news.keys() | unseen)
        self._save()

    def _failed(self, what: str, error: Exception) -> Notice:
        """Note a failure, which is news once a night for as long as it lasts."""
        cause = explained(error)
        text = printable(" ".join([f"{what} failed: {cause.message}", *cause.suggestions[:1]]))
        key = f"{what} {cause.code} {night(self._now)}"
        self._failures.append(Notice(key, redact(text, self._secrets)))
        return self._failures[-1]

    def _save(self) -> None:
        save_record(self._path, msgspec.structs.replace(self._diary, at=clock.now()))


def _read_diary(path: Path) -> _Diary:
    """Read the diary. If it is damaged, every job runs once more, which harms nothing."""
    data = read_bytes(path, limits.STATE_FILE_BYTES) or b""
    try:
        return decode_record(data, _Diary, path)
    except MemtendError:
        if is_newer(data):
            raise
        return _Diary(clock.now())


def _to_command(config: Settings, text: str) -> None:
    try:
        status = subprocess.run(
            config.command(_COMMAND),
            input=f"{text}\n".encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=config.path.parent,
            timeout=limits.HOOK_SECONDS,
            check=False,
        ).returncode
    except subprocess.TimeoutExpired:
        raise _undelivered(f"no answer in {limits.HOOK_SECONDS} seconds") from None
    except (OSError, ValueError, IndexError) as error:
        raise _undelivered(getattr(error, "strerror", None) or "it cannot be started") from None
    if status:
        raise _undelivered(f"exit status {status}")


def _to_webhook(config: Settings, text: str) -> None:
    """Post the digest. The address is often a password, so no error quotes it."""
    import httpx

    url = str(config.get(_WEBHOOK)).strip()
    if not url.lower().startswith(("http://", "https://")):
        raise config.invalid(_WEBHOOK, "an http(s) address")
    body = {"text": text, "content": text}  # Slack and Mattermost read one, Discord the other
    headers, seconds = {"User-Agent": f"memtend/{__version__}"}, limits.HOOK_SECONDS
    try:
        with httpx.stream("POST", url, json=body, headers=headers, timeout=seconds) as reply:
            status = reply.status_code
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
        cause: BaseException = error
        while not isinstance(cause, OSError) and cause.__context__:
            cause = cause.__context__
        raise _undelivered(getattr(cause, "strerror", None) or type(cause).__name__) from None
    if not 200 <= status < 300:
        raise _undelivered(f"HTTP status {status}")


def _undelivered(cause: str) -> MemtendError:
    return MemtendError("ERR_CONFIG", f"{cause}.", "The next tick tries again.")
