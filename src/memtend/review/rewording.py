"""The verbs of a kind of change that the owner may approve in their own words."""

import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from itertools import count

from memtend.core.errors import MemtendError
from memtend.gate.cautions import Caution
from memtend.gate.decide import Decided
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.review.kinds import Kind
from memtend.text.secrets.find import mask_secrets

_MARK = r"\[REDACTED SECRET \d+\]"


class Rewordable(Kind):
    _host: Host

    @abstractmethod
    def approve(
        self, ids: Sequence[str], expect: str | None = None, text: str | None = None
    ) -> Decided: ...

    @abstractmethod
    def reject_inapplicable(self) -> Decided: ...

    @abstractmethod
    def require(self, id_: str) -> list[str]:
        """Refuse an id that is not the whole id of one that waits. Gives it as a list of ids."""

    @abstractmethod
    def text_to_edit(self, ids: Sequence[str]) -> str: ...

    @abstractmethod
    def preview(self, ids: Sequence[str], text: str) -> tuple[str, list[Caution]]:
        """Give the diff and the warnings that it would have with this text."""

    def reworded(self, ids: Sequence[str], editor: Callable[[str], str]) -> str:
        """Have its text edited with a mark for each secret. A mark that stays is put back."""
        text, hidden = self.text_to_edit(ids), dict[str, str]()
        marks = (mark for n in count(1) if (mark := f"[REDACTED SECRET {n}]") not in text)

        def marked(secret: str) -> str:
            hidden[mark := next(marks)] = secret
            return mark

        def restored(found: re.Match[str]) -> str:
            if found[0] not in hidden and found[0] not in text:
                raise MemtendError(
                    "ERR_INVALID_WRITE",
                    f"Your text holds {found[0]}, which stands for nothing.",
                    "Leave each mark as it is, or take it out.",
                )
            return hidden.get(found[0], found[0])

        return re.sub(_MARK, restored, editor(mask_secrets(text, secrets_of(self._host), marked)))
