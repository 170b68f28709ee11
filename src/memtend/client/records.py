"""The types of the records that the client gives and takes, each imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memtend.client.all_records import *  # noqa: F403
else:

    def __getattr__(name):
        if name.startswith("__"):  # the import system asks for __path__
            raise AttributeError(name)
        return getattr(import_module("memtend.client.all_records"), name)
