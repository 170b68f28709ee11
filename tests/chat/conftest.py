import pytest

from memtend.cli import chat as chat_module
from memtend.cli.chat.plain import length, restored
from memtend.client import Client

MORE = "For more: /memtend next"


class Phone:
    """One sender. Each reply is checked to fit, and is given as it reads."""

    def __init__(self, home, sender="telegram:1"):
        self.home, self.sender = home, sender

    def raw(self, words):
        reply = chat_module.reply(Client(self.home.path), words, self.sender)
        assert 0 < length(reply) < 2000
        return reply

    def __call__(self, words):
        return restored(self.raw(words))

    def pages(self, words):
        pages = [self(words)]
        while pages[-1].endswith(MORE):
            pages.append(self("next"))
        return pages

    def read(self, words):
        return "\n".join(self.pages(words))


@pytest.fixture
def phone(home):
    return Phone(home.ceiling(50_000).write("Never deploy on a Friday.").gate())
