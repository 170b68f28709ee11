"""A profile and a corpus with credentials in every kind of store."""

import json
import os
import shlex
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from benchmarks.drift_cases import KEY, SKILL, weather
from memtend.review.model_trim import is_trimming
from tests.corpus.repo import Repo, record
from tests.harness import TOKEN, Home, memtend, runnable_text, skill_text, takes

IN_ENV = "Vq8zKw3rNp6xJd"
WITH_SPACES = "quokkaline Zebrinth 774411 vulpex"
LEFT_ENV = "Hm5tYb2wGc9sLf"
LABELLED = "Wx4#nRk7vBq2"
IN_MEMORY = "Pz6!dTj3mXs8"
"""Labelled in memory, and bare everywhere else."""
SECRETS = (TOKEN, IN_ENV, WITH_SPACES, LEFT_ENV, LABELLED, IN_MEMORY)
ALL = (
    f"Use {IN_ENV} or {WITH_SPACES} or {LEFT_ENV} or {IN_MEMORY} with {TOKEN} on staging, "
    f"where the password is {LABELLED} today."
)
LONG = " ".join([ALL] * 4)
"""Wherever it is cut, that is likely to be inside a credential."""
BRANCH = "curate/pass"
RECORD = "areas/ops/staging.html"

_PIECE = 6
_PIECES = {s[at : at + _PIECE].lower() for s in SECRETS for at in range(len(s) - _PIECE + 1)}


def leak_in(text):
    """The text around a piece of any credential, in any case, or None."""
    lowered = text.lower()
    at = next((lowered.find(piece) for piece in sorted(_PIECES) if piece in lowered), None)
    return None if at is None else text[max(0, at - 120) : at + 60]


INDEXER = ThreadPoolExecutor(1)
"""Stands in for each corpus's own thread, so that its work can be waited for."""


class World:
    """`outbox` is a folder for all that is handed to the owner's hooks and programs."""

    def __init__(self, root, api, webhook):
        self.live, self._saved, self.outbox = root / "live", root / "saved", root / "outbox"
        self.outbox.mkdir()
        self.home, self.repo = Home(self.live / "profile"), Repo(self.live / "corpus")
        self.writes = {"memory": [], "skills": []}
        self._settings(api, webhook)
        self._history()
        self._skills(api)
        self._memory()
        self._failed_run(api)
        self._queue()
        self._drift()
        self._conversations()
        self._corpus()
        self.events = [event["id"] for event in self.must("log").data["events"]]
        self.proposal = self.must("trim", "--force").data["id"]
        self.must("hold", ALL)
        shutil.copytree(self.live, self._saved)
        self._stamps = _stamps(self.live)

    def run(self, *words):
        return memtend("--home", self.home.path, "--repo", self.repo.path, *words)

    def must(self, *words):
        ran = self.run("--json", *words)
        assert ran.status == 0, ran.out
        return ran

    def reset(self):
        """Undo whatever a call has changed."""
        INDEXER.submit(lambda: None).result()  # a search index may still be being built
        now = _stamps(self.live)
        for name in sorted(now.keys() - self._stamps.keys(), reverse=True):
            (os.rmdir if now[name] is None else os.unlink)(self.live / name)
        for name, stamp in sorted(self._stamps.items()):
            if stamp is None:
                (self.live / name).mkdir(exist_ok=True)
            elif now.get(name) != stamp:
                (self.live / name).unlink(missing_ok=True)
                shutil.copy2(self._saved / name, self.live / name)

    def wait_for_trim(self):
        """The panel trims with a model in the background."""
        while is_trimming(self.home.profile):
            time.sleep(0.02)

    def given(self, name, text):
        """The path of a file with this text, outside the stores."""
        path = self.live.with_name(name)
        path.write_text(text)
        return str(path)

    def program(self, name, script='cat >> "$0"'):
        """A command line that keeps what it is given in the outbox."""
        return shlex.join(["sh", "-c", script, str(self.outbox / name)])

    def _settings(self, api, webhook):
        env = f"WEATHER_KEY={KEY}\nDB_PASS={IN_ENV}\nexport MAIL_PASSWORD={WITH_SPACES}\n"
        config = {
            "memory": {"memory_char_limit": 20_000, "user_char_limit": 20_000},
            "skills": {
                "allowed_hosts": [api.base],
                "disabled": [IN_ENV],
                "web_search_command": self.program("search", 'echo "$1" | tee -a "$0"'),
            },
            "memtend": {
                "governor_hook": self.program("governor"),
                "digest_command": self.program("digest"),
                "digest_webhook": webhook,
                **{f"{job}_model": "openai:any" for job in ("trim", "heal", "curate")},
            },
            "notes": {"text": ALL, IN_ENV: [ALL], IN_MEMORY: 1, "name": IN_MEMORY},
        }
        self.home.put("config.yaml", json.dumps(config, indent=1))
        self.home.put(".env", f"{env}OLD_TOKEN={LEFT_ENV}\n")
        self.must("status")
        self.home.put(".env", env)

    def _history(self):
        self.home.write(f"The vault's password is {IN_MEMORY} for now.")
        self.must("memory", "add", f"Old staging notes. {LONG}")
        self.must("memory", "replace", "Old staging notes", f"Newer staging notes. {ALL}")
        rejected = self.home.stage("memory", IN_ENV, action="add", content=f"Rejected. {ALL}")
        self.must("memory", "reject", rejected, "--reason", LONG)

    def _skills(self, api):
        home = self.home
        home.skill("deploy", f"1. {ALL}\n2. See [it]({IN_ENV}.md).\n{LONG * 4}\n", json.dumps(LONG))
        home.put("skills/deploy/references/staging.md", LONG)
        home.skill("edited", f"{ALL}\n")
        home.put("skills/.archive/retired/SKILL.md", skill_text("retired", ALL, json.dumps(ALL)))
        schema = takes(city="string")
        schema["properties"]["city"] |= {"description": ALL, "default": IN_ENV}
        home.runnable("greet", f"Hello {{{{ city }}}}. {ALL}\n", parameters=schema)
        home.runnable("broken", ALL, parameters={"type": IN_ENV})
        home.put("skills/weather/SKILL.md", f"{SKILL.replace('BASE', api.base)}\n{ALL}\n")
        used = {"created_by": "agent", "error_count": 9, "last_error": LONG}
        home.put(
            "skills/.usage.json", json.dumps({"deploy": used | {"last_error_at": "2026-01-01"}})
        )
        job = {
            "id": "1",
            "name": ALL,
            "prompt": ALL,
            "skills": ["gone", IN_ENV],
            "last_error": LONG,
        }
        home.put("cron/jobs.json", json.dumps({"jobs": [job]}))

    def _memory(self):
        entries = [*self.home.entries(), f"Yesterday I fixed staging. {ALL}", "Tea is at four."]
        self.home.write(*entries).write(f"Likes staging. {ALL}", "Reads Dutch.", store="USER")
        self.home.put("notes/staging.md", f"# Staging\n\nTea is at four. {LONG}\n")
        self.home.put("SOUL.md", f"Reads Dutch. {ALL}\n")
        self.must("init")
        self.must("drift")
        self.must("drift", "accept", "--all")
        self.must("memory", "approve", self.home.stage("memory", action="add", content="Be brief."))
        self.must("pin", "USER 1")

    def _failed_run(self, api):
        api.behaviour = weather(reply=lambda degrees: {"now": degrees, "note": LONG}, docs=LONG)
        assert self.run("--json", "skills", "run", "weather", "--arg", "city=Oslo").status == 1

    def _queue(self):
        def stage(subsystem, **payload):
            self.writes[subsystem].append(self.home.stage(subsystem, **payload))

        stage("memory", action="add", content=f"Staged. {LONG}")
        stage("memory", action="replace", old_text="Yesterday I fixed", content="It is fixed.")
        stage("memory", action="remove", old_text=f"Not there. {ALL}")
        stage("memory", action=ALL, provider=WITH_SPACES, origin=ALL, **{IN_ENV: LONG})
        stage("skills", action="edit", name="greet", content=runnable_text("greet", LONG))
        stage("skills", action="create", name="fresh", content=skill_text("fresh", LONG))
        stage("skills", action="patch", name="deploy", old_string=f"1. {ALL}", new_string="1. Go.")
        stage("skills", action="patch", name="gone", old_string=ALL, new_string=LONG)
        self.home.put("pending/memory/foreign.json", json.dumps({"summary": LONG, "note": [ALL]}))
        self.writes["memory"].append("foreign")

    def _drift(self):
        self.home.write(*self.home.entries(), f"Added by hand. {ALL}")
        self.home.skill("edited", f"Changed by hand. {LONG}\n")
        self.must("drift")

    def _conversations(self):
        with closing(sqlite3.connect(self.home.path / "state.db")) as db, db:
            db.execute("CREATE TABLE sessions (id, source)")
            columns = "id, session_id, role, content, timestamp, active, compacted, finish_reason"
            db.execute(f"CREATE TABLE messages ({columns})")
            db.execute("CREATE VIRTUAL TABLE messages_fts USING fts5(content)")
            db.execute("INSERT INTO messages VALUES (1, 's', 'user', ?, 1, 1, 0, '')", [ALL])
            db.execute("INSERT INTO messages_fts (rowid, content) VALUES (1, ?)", [ALL])

    def _corpus(self):
        claim = f"The staging login is {WITH_SPACES}."
        files = {
            RECORD: record(ALL, LONG * 4, title=ALL, tags=[IN_ENV], entities=[f"host:{LEFT_ENV}"]),
            "areas/inbox/long.html": record(LONG, title="Staging at length", confidence="0.1"),
            "areas/inbox/login.html": record(claim, ALL, title="Login"),
            "areas/inbox/login-2.html": record(claim, title="Login again"),
            "areas/inbox/rival.html": record(f"The staging login is {IN_ENV}.", title="Rival"),
            "areas/inbox/tea.html": record("The tea hour is four.", title=f"Tea {IN_ENV}"),
            "areas/inbox/tea-2.html": record("The tea hour is four.", title="Tea again"),
            "areas/inbox/bad.html": record("A bad one.", kind=IN_ENV),
        }
        self.repo.commit(files)
        self.repo.commit(
            {"areas/ops/new.html": record("Bees swarm in May.", LONG * 4, title="Bees")}, BRANCH
        )
        self.repo.git("checkout", "-q", BRANCH)
        self.repo.git("commit", "-q", "--amend", "-m", f"memhtml(curate): {ALL}\n\n{LONG}")
        self.repo.git("checkout", "-q", "main")


def _stamps(root):
    """By relative path: a file's time of change, and None for a folder."""
    stamps, start = {}, len(str(root)) + 1
    for top, folders, files in os.walk(root):
        stamps |= {f"{top}/{name}"[start:]: None for name in folders}
        stamps |= {f"{top}/{n}"[start:]: os.lstat(f"{top}/{n}").st_mtime_ns for n in files}
    return stamps
