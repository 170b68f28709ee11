"""The types of the records that the client gives and takes, imported when one is first used.

Those that are slow to import or need an extra serve only as annotations: see `all_records`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memtend.client.all_records import *  # noqa: F403
else:

    def __getattr__(name):
        if name.startswith("__"):  # the import system asks for __path__
            raise AttributeError(name)
        return getattr(import_module("memtend.client.all_records"), name)
