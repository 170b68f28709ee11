"""The option that says who is acting."""

from memtend.cli.call import Argument
from memtend.hosts.hermes.pending import AGENT, BACKGROUND, FOREGROUND


def origin_argument(default: str) -> Argument:
    choices = (AGENT, BACKGROUND, FOREGROUND)
    about = "who is acting: the agent, its background review, or you (default: %(default)s)"
    return Argument("--origin", about, choices=choices, default=default)
