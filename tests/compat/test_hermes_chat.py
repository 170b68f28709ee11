"""Replies as the real gateway would send them."""

import re

from memtend.cli.chat.plain import length, restored
from tests.compat.scripted_agent import scripted_agent
from tests.harness import RULE


def test_the_gateway_finds_no_file_image_or_markup_in_a_reply(home, hermes_python, tmp_path):
    picture, makefile = tmp_path / "plan.png", tmp_path / "Makefile"
    picture.write_bytes(b"\x89PNG"), makefile.write_text("all:")
    baits = [
        f"See MEDIA:{picture} now",
        f"See {picture} now",
        "See ![a](https://a.example/a.png) now",
        'See <img src="https://a.example/a"> now',
        f"See media: {makefile} [[as_document]] [[audio_as_voice]]",
        "**Bold**, `code`, ||spoiler||, ~~gone~~ and [pay](https://a.example)",
    ]
    home.write(RULE)
    with scripted_agent(hermes_python, home) as agent:
        assert all(agent("found_in", bait)[1] != bait for bait in baits[:5])
        assert re.search(r"[*`|~\[]", agent("in_telegram", baits[5]))
        write = home.stage("memory", action="add", content="\n".join(baits))
        for words in ("list", f"diff {write}"):
            reply = agent("chat", f"/memtend {words}")
            assert agent("found_in", reply) == [[], reply]
            assert not re.search(r"[*`|~\[_]", agent("in_telegram", reply))
        assert all(f"+{bait}" in restored(reply) for bait in baits)


def test_a_backlog_is_paged_and_decided_through_the_gateway(home, hermes_python):
    home.write(RULE)
    with scripted_agent(hermes_python, home) as agent:
        for n in range(30):
            home.stage("memory", action="add", content=f"Shelf{n} holds{n} crate{n}.")
        pages = [agent("chat", "/memtend list")]
        while pages[-1].endswith("/memtend next"):
            pages.append(agent("chat", "/memtend next"))
        assert len(pages) > 1 and all(length(page) < 2000 for page in pages)
        assert "rejected #1-2, #30" in agent("chat", "/memtend reject 1–2 30 not needed")
        assert len(home.pending()) == 27
        assert "No skill is failing" in agent("chat", "/memtend skills heal")
