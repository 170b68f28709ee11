"""Every JSON route. None holds a rule: each calls the client."""

from memtend.web.api import corpus, history, inbox, memory, settings, skills
from memtend.web.route import Route

ROUTES = [
    found
    for module in (inbox, memory, skills, corpus, history, settings)
    for found in vars(module).values()
    if isinstance(found, Route)
]
