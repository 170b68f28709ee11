"""Every JSON route. None holds a rule: each calls the client."""

from memtend.web.api import advice, corpus, entries, inbox, memory, skills, upkeep
from memtend.web.route import Route

ROUTES = [
    found
    for module in (inbox, advice, memory, entries, skills, corpus, upkeep)
    for found in vars(module).values()
    if isinstance(found, Route)
]
