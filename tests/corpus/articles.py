"""Seeded articles, tidy and not, for comparing two readers."""

import random

from tests.corpus.repo import record

_TAGS = (
    "p ul ol li dl dt dd pre code em a b br div span figure table tr td time section aside details "
    "h1 template textarea svg"
)
_TEXTS = (
    *("word", " ", "\n", "  two  spaces ", "\t", "\xa0", "\u2003", "港の船", "😀", "%s", " is "),
    *("&amp;", "&lt;p", "&nbsp;", "&#39;", "&copy", "&#x41;", "a > b", "<!-- note -->", "\r\n"),
)


# Each may or may not leave a record valid.
SLIPS = [
    *(("</head>", f'<meta name="memhtml-{name}" content="{value}"></head>') for name, value in (
        ("confidence", "high"), ("due", "soon"), ("due", ""), ("tag", ""), ("mood", "x"),
        ("superseded-by", "no/slash.html"), ("task-status", "todo"), ("type", "semantic"),
        ("archived", "2026-01-01T24:00:00Z"), ("valid-from", " 2026-01-01 "), ("entity", "untyped"),
    )),
    *(("</head>", f'<link rel="{rel}" href="{href}"></head>') for rel, href in (
        ("memhtml-part_of", "/a.html#x"), ("memhtml-likes", "/a.html"), ("stylesheet", "a.css"),
        ("memhtml-supports", "//a.html"), ("memhtml-supports", "/"), ("memhtml-supports", ""),
    )),
    *(("</article>", f"{markup}</article>") for markup in (
        "<mark>b</mark>", "<svg><title>t</title></svg>", "<time>t</time>", '<p one="1">',
        '<meta name="memhtml-mood" content="x">', '<link rel="memhtml-likes" href="x">',
        "<template><script></script></template>", "<template><mark>b</mark></template>",
        "<article></article>", "<svg><style></style></svg>",
    )),
    ("</body>", '<p class="x"><mark>b</mark></body>'),
    ("</body>", "<mark>b</mark></body>"),
    ("</body>", "<time>t</time></body>"),
    ("<p><mark>", "<ul><li><p><mark>"),
    ("<p><mark>", "<p></p><p><mark>"),
    ("<p><mark>", "<h1>Title</h1><p><code><mark>"),
    ("<title>", "<title>&nbsp;</title><title>"),
    ('"active"', '" active"'),
    ('name="memhtml-type"', 'NAME="MEMHTML-TYPE"'),
]  # fmt: skip


def article(rng, depth=3):
    parts = []
    for _ in range(rng.randint(0, 3)):
        if depth and rng.random() < 0.5:
            tag = rng.choice(_TAGS.split()[: rng.choice((10, 30))])
            attribute = ' datetime="2026-05-02"' * (tag == "time")
            parts.append(f"<{tag}{attribute}>{article(rng, depth - 1)}")
            parts.append(f"</{tag}>" * (rng.random() < 0.9))
        else:
            parts.append(rng.choice(_TEXTS[: rng.choice((14, 20))]))
    return "".join(parts)


def documents(count, seed=1):
    rng = random.Random(seed)
    for number in range(count):
        claim = f"The code of item {number} {rng.choice(('is', 'IS', 'sign-in', 'ran'))} "
        html = record(claim + article(rng, 1), title=f"Item {number}")
        yield html.replace("</p>\n</article>", f"</p>{article(rng)}</article>")
    for number, slip in enumerate(SLIPS):
        yield record(f"Slip {number} stands here.").replace(*slip)
