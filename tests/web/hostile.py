"""A profile and a corpus with markup and a credential in every field that holds text."""

import json

from memtend.client import Client
from memtend.client.sample_corpus import REF, plant
from memtend.corpus.compose import escape
from memtend.corpus.store import Corpus
from memtend.gate.queue import Evidence, save_evidence
from tests.harness import HISTORY, TOKEN, skill_text

MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script><x-hostile>'
UNLABELLED = "plum-otter-4471-harbour"
"""Only .env says that this is a secret."""
SECRETS = (TOKEN, UNLABELLED)
TEXT = f"{MARKUP} needle {TOKEN} and {UNLABELLED}"
NAME = "<x-hostile onclick=alert(3)>"


def spoil_profile(home):
    home.put(".env", f"PARK_API_KEY={UNLABELLED}\n")
    home.write(f"First {TEXT}", f"{HISTORY} {MARKUP}", f"Leaves {TEXT}").write(TEXT, store="USER")
    described = json.dumps(TEXT)
    home.put("skills/<i>/odd/SKILL.md", skill_text(json.dumps(NAME), TEXT, described))
    home.put(f"skills/<i>/odd/references/{NAME}.md", TEXT)
    home.skill("plain", "Step one.\n", described)
    for name, port in (("twin", 80), ("double", 81)):
        body = f"## {MARKUP}\n\nOpen the valve on port {port}. See [it](references/{port}.md).\n"
        home.skill(name, f"{body}\nThen `{name} {TEXT}`.\n", json.dumps(f"Opens the valve {TEXT}"))
    job = {"id": "1", "name": TEXT, "skills": ["twin", "double", NAME, f"<x-hostile>{UNLABELLED}"]}
    home.put("cron/jobs.json", json.dumps({"jobs": [job]}))
    home.put("skills/.usage.json", json.dumps({NAME: {"last_error": TEXT, "last_used_at": MARKUP}}))
    home.gate()
    home.run("memory", "approve", home.stage("memory", action="remove", old_text="Leaves"))
    rejected = home.stage("memory", MARKUP, action="add", content="x")
    home.run("memory", "reject", rejected, "--reason", TEXT)
    home.propose()
    home.run("hold", TEXT)
    Client(home.path).skills.merge(["double"], "twin", text=f"Shut it. {MARKUP}\n")
    home.stage(
        "memory", TEXT, action="add", content=f"New {TEXT}\u202e\n--- a/x\n+++ b/x\n@@ -1 +1 @@"
    )
    home.stage("memory", action="replace", old_text="First", content=f"Second {TEXT}")
    home.stage("skills", action="create", name=TEXT, content=TEXT)
    patch = home.stage("skills", action="patch", name="plain", old_string="one", new_string=TEXT)
    save_evidence(home.profile, patch, Evidence(TEXT, None, TEXT))
    home.put(f"pending/memory/{NAME}.json", TEXT)
    home.put(f"skills/{NAME}/SKILL.md", skill_text("drifted", TEXT))


def spoil_corpus(root):
    """A record on main, and a branch that changes it, whose markup is really markup."""
    plant(root)
    git = Corpus(root).git
    path = root / "resources/shed/shed-key.html"
    live = '<img src="x"><x-hostile>needle</x-hostile>'
    html = path.read_text().replace("Shed key", escape(TEXT))
    path.write_text(html.replace("</mark>", f"</mark> {escape(TEXT)} {live}"))
    commit = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qam", TEXT)
    git.run(*commit)
    git.run("checkout", "-qb", REF)
    git.run("mv", path.relative_to(root).as_posix(), "resources/bees/shed-key.html")
    git.run(*commit)
    git.run("checkout", "-q", "main")
