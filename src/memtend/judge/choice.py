"""Choose the best judge that is installed, unless MEMTEND_JUDGE asks for the rules."""

import os

from memtend.core.errors import MemtendError
from memtend.judge.relation import RULES, Judge
from memtend.models.local import installed


def open_judge() -> Judge:
    choice = os.environ.get("MEMTEND_JUDGE", "")
    if choice not in ("", RULES):
        raise MemtendError(
            "ERR_CONFIG", f"MEMTEND_JUDGE is {choice!r}.", "Set it to rules, or unset it."
        )
    if choice or not installed.has_models(folder := installed.models_folder()):
        return Judge()
    from memtend.judge.by_models import ModelJudge, fallback_warning

    try:
        return ModelJudge(folder)
    except MemtendError as error:
        return Judge(fallback_warning(error))
