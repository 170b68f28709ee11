from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.page import Page
from memtend.review.confirm import purge_event


@command(Argument("event", "the id, or its start, of the event that took the credential out"))
def purge(call: Call, event: str) -> Result:
    done = purge_event(call.host(), event)
    text = (
        f"Credentials erased from memtend's files: {done.purged}. Rotate them all the same."
        if done.purged
        else f"Nothing was erased: what left in {done.event} holds no credential, or only a name."
    )
    return Result("purge.done", done, lambda: Page().line(text))
