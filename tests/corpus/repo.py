"""A real git repository of records, for tests."""

import subprocess
from pathlib import Path

from memtend.corpus.head_edit import link_tag, meta_tag
from tests.harness import memtend

REF = "curate/pass"


def record(claim, body="", *, title=None, kind="semantic", entities=(), links=(), **metas):
    """`claim` and `body` are markup. `links` are (rel, path) pairs."""
    dates = dict.fromkeys(("created", "updated"), "2026-03-01T08:00:00Z")
    todo = {"task-status": "todo"} if kind == "task" else {}
    tags = [("tag", tag) for tag in metas.pop("tags", ())]
    fields = {"type": kind, "status": "active", **dates, **metas, **todo}
    head = [
        meta_tag(*pair) for pair in (*fields.items(), *(("entity", e) for e in entities), *tags)
    ]
    head += [link_tag(rel, f"/{path}") for rel, path in links]
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f"<title>{title or claim.partition('<')[0]}</title>",
        *head,
        f"</head>\n<body>\n<article>\n<p><mark>{claim}</mark> {body}</p>\n</article>",
        "</body>\n</html>\n",
    ]
    return "\n".join(lines)


class Repo:
    def __init__(self, path: Path, *flags):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        if not (path / ".git").exists():
            self.git("init", "-q", "-b", "main", *flags)

    def git(self, *words):
        who = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        return subprocess.check_output(["git", "-C", self.path, *who, *words], text=True).strip()

    def commit(self, files, on=None):
        """None deletes a file. With `on`, to that branch, which starts here if it is new."""
        if on:
            self.git("checkout", "-q", *([on] if self.git("branch", "--list", on) else ["-b", on]))
        for name, text in files.items():
            file = self.path / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                file.unlink()
            else:
                file.write_bytes(text.encode() if isinstance(text, str) else text)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", "By hand")
        if on:
            self.git("checkout", "-q", "-")
        return self

    def text(self, *words):
        return memtend(*words, "--repo", self.path)

    def run(self, *words):
        return self.text(*words, "--json")

    def curate(self, *flags, model="fake", ref=REF):
        return self.run("curate", "run", "--model", model, "--ref", ref, *flags)

    def briefing(self):
        return self.curate("--dry-run").data["briefing"]

    def merge(self, *flags, ref=REF):
        return self.run("curate", "merge", ref, *flags)

    def waiting(self, kind="curate"):
        """The ids of the changes of one kind that wait."""
        return [item["id"] for item in self.run("review").data["items"] if item["kind"] == kind]

    def sha(self, ref="main"):
        return self.git("rev-parse", ref)

    def files(self, ref="main"):
        names = self.git("ls-tree", "-r", "-z", "--name-only", ref).split("\0")
        return {name for name in names if name.endswith(".html") and "/" in name}

    def read(self, path, ref="main"):
        return self.run("corpus", "read", path, "--ref", ref).data

    def links(self, path, ref="main"):
        return {(link["rel"], link["href"][1:]) for link in self.read(path, ref)["links"]}

    def on_disk(self):
        """Every file, git's own included, with its bytes."""
        return {path: path.read_bytes() for path in self.path.rglob("*") if path.is_file()}
