"""Ask a fetched model through its cache. It is loaded only for a question that is new."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.core.errors import MemtendError
from memtend.models.local.installed import CACHE, REPAIR, Role, read_manifest

if TYPE_CHECKING:
    from memtend.models.local.cache import RowCache
    from memtend.models.local.network import Network, Rows


class LocalModel:
    def __init__(self, models: Path, role: Role) -> None:
        self._folder = models / role
        self._manifest = read_manifest(self._folder)
        self._cache: RowCache | None = None
        self._network: Network | None = None
        self.name = self._manifest.name

    def embed(self, texts: Sequence[str]) -> "Rows":
        return self._ask(texts, lambda network, new: network.embed([texts[n] for n in new]))

    def infer(self, pairs: Sequence[tuple[str, str]]) -> "Rows":
        questions = [f"{len(a)} {a}{b}" for a, b in pairs]
        return self._ask(questions, lambda network, new: network.infer([pairs[n] for n in new]))

    def _ask(
        self, questions: Sequence[str], run: Callable[["Network", list[int]], "Rows"]
    ) -> "Rows":
        try:
            from memtend.models.local.cache import RowCache

            self._cache = self._cache or RowCache(
                self._folder.with_name(CACHE), self._manifest.fingerprint, self._manifest.width
            )
            return self._cache.rows(questions, lambda new: run(self._loaded(), new))
        # The errors of onnxruntime and tokenizers have no narrower base.
        except Exception as error:
            raise MemtendError(
                "ERR_MODEL_UNAVAILABLE",
                f"The model in {self._folder} does not run ({type(error).__name__}).",
                REPAIR,
            ) from error

    def _loaded(self) -> "Network":
        if self._network is None:
            from memtend.models.local.network import Network

            self._network = Network(self._folder)
        return self._network
