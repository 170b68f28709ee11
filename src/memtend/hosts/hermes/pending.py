from pathlib import Path  # MOVED

from memtend.hosts.hermes.staging import Pending
from memtend.hosts.staged import *  # noqa: F403
from memtend.store.pending import *  # noqa: F403

parse_record = Pending(Path()).parse
