"""A seeded corpus of varied records, with the faults that a curator looks for."""

import itertools
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

_SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in ("a", "e", "i", "o", "u", "ar", "on")]
_GLUE = "the a of and to in for with when after before is are was on by from that".split()  # noqa: SIM905
_KANJI = "港船波風灯台橋門鍵箱朝夜雨雪山川道駅店庫"
_TYPES = ["semantic"] * 5 + ["procedural", "episodic", "error_pattern", "user_preference"]
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<title>{title}</title>
<meta name="memhtml-type" content="{kind}">
<meta name="memhtml-status" content="active">
<meta name="memhtml-created" content="{at}">
<meta name="memhtml-updated" content="{at}">
{head}</head>
<body>
<article>
<p><mark>{claim}</mark> {body}</p>{more}
</article>
</body>
</html>
"""


def page(title: str, claim: str, body="", more="", head="", kind="semantic", day="2026-03-01"):
    fields = {"title": title, "claim": claim, "body": body, "more": more, "head": head}
    return _PAGE.format(**fields, kind=kind, at=f"{day}T08:00:00Z")


def records(count: int, seed: int = 1) -> Iterator[tuple[str, str]]:
    """Words follow Zipf's law. About 3% repeat an earlier claim, and 1% contradict one."""
    rng = random.Random(seed)
    words = ["".join(rng.choices(_SYLLABLES, k=rng.randint(2, 4))) for _ in range(20_000)]
    weights = list(itertools.accumulate(1 / (rank + 20) for rank in range(len(words))))
    topics, slots, paths = words[500 : 500 + max(8, count // 60)], [], []

    def some(number: int) -> str:
        return " ".join(rng.choices(words, cum_weights=weights, k=number))

    def sentence() -> str:
        phrases = (f"{some(rng.randint(1, 3))} {rng.choice(_GLUE)}" for _ in range(3))
        return f"{' '.join(phrases)} {some(1)}.".capitalize()

    for number in range(count):
        topic, luck = rng.choice(topics), rng.random()
        title, body = f"{topic} {some(rng.randint(2, 5))}".capitalize(), sentence()
        if luck < 0.04 and slots:
            slot, value, topic = rng.choice(slots)
            claim = f"{slot} {value if luck < 0.03 else value + 1}."
        elif luck < 0.4:
            slot, value = f"The {some(2)} limit of {topic} is", rng.randint(2, 9999)
            slots.append((slot, value, topic))
            claim = f"{slot} {value}."
        elif luck < 0.43:
            title = "".join(rng.choices(_KANJI, k=6))
            claim = f"{title}の上限は{rng.randint(2, 999)}です。"
        else:
            claim = sentence()
        more = "".join(f"\n<p>{sentence()} {sentence()}</p>" for _ in range(rng.randint(0, 3)))
        if rng.random() < 0.2:
            more += f"\n<ul><li>{sentence()}</li><li>Run <code>{some(1)} --now</code>.</li></ul>"
        if rng.random() < 0.1:
            more += f"\n<figure><pre><code>{some(2)}\n  {some(3)}</code></pre></figure>"
        head = f'<meta name="memhtml-confidence" content="{rng.uniform(0.2, 1):.2f}">\n'
        if rng.random() < 0.9:
            head += f'<meta name="memhtml-entity" content="service:{topic}">\n'
        head += f'<meta name="memhtml-tag" content="{some(1)}">\n'
        if paths and rng.random() < 0.2:
            target = rng.choice(paths) if rng.random() < 0.99 else f"resources/gone/{number}.html"
            head += f'<link rel="memhtml-relates-to" href="/{target}">\n'
        folder = "areas/inbox" if rng.random() < 0.1 else f"resources/{topic}"
        paths.append(f"{folder}/{some(2).replace(' ', '-')}-{number}.html")
        day = f"2026-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        yield paths[-1], page(title, claim, body, more, head, rng.choice(_TYPES), day)


def write_corpus(root: Path, files: Iterator[tuple[str, str]]) -> None:
    """A repository with these files in one commit, checked out."""
    stream = [
        b"commit refs/heads/main\ncommitter Bench <bench@example.com> 0 +0000\ndata 4\nSeed\n"
    ]
    for path, text in itertools.chain([(".gitignore", ".memhtml/*.db*\n")], files):
        data = text.encode()
        stream.append(b"M 100644 inline %s\ndata %d\n%s\n" % (path.encode(), len(data), data))
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], input=b"".join(stream), cwd=root, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, check=True)
