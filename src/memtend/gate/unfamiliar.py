from pathlib import Path  # MOVED

from memtend.gate.writes import *  # noqa: F403
from memtend.hosts.hermes.staging import Pending

seeming_owner = Pending(Path()).seeming_owner
