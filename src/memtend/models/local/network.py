"""Run one model's folder: texts in, numbers out."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer, Truncation

from memtend.core.text import printable
from memtend.models.local.installed import CONFIG, GRAPH, LONGEST_INPUT, TOKENIZER

Rows = NDArray[np.float32]

_BATCH_TOKENS = 1024
_LONGEST_TEXT = 16 * LONGEST_INPUT
_MOST_THREADS = 4
_FATAL_ONLY = 4


class Network:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = _threads()
        # Two models take turns, and the idle one's threads would otherwise spin.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = _FATAL_ONLY
        self._session = onnxruntime.InferenceSession(
            str(folder / GRAPH), options, providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str]) -> Rows:
        """Give a unit row for each text: the mean of its tokens."""
        rows = self._run(self._encode(map(_readable, texts)), lambda tokens: tokens.mean(axis=1))
        return _finite(rows / np.linalg.norm(rows, axis=1, keepdims=True))

    def infer(self, pairs: Sequence[tuple[str, str]]) -> Rows:
        """Give each pair's chances that the first text entails and contradicts the second."""
        labels = json.loads((self._folder / CONFIG).read_bytes()).get("id2label", {})
        column = {label.lower(): int(number) for number, label in labels.items()}
        if not {"entailment", "contradiction"} <= column.keys():
            raise ValueError("it has no labels for entailment and contradiction")
        encoded = self._encode((_readable(a), _readable(b)) for a, b in pairs)
        # Of a pair that it cannot read to the end, it has no opinion.
        whole = [
            number
            for number, pair in enumerate(pairs)
            if len(encoded[number]) < LONGEST_INPUT and max(map(len, pair)) <= _LONGEST_TEXT
        ]
        rows = np.zeros((len(pairs), 2), np.float32)
        if whole:
            scores = self._run([encoded[number] for number in whole], lambda scores: scores)
            odds = np.exp(scores - scores.max(axis=1, keepdims=True))
            chances = odds / odds.sum(axis=1, keepdims=True)
            rows[whole] = _finite(chances[:, [column["entailment"], column["contradiction"]]])
        return rows

    def _encode(self, inputs: Iterable[str | tuple[str, str]]) -> list[Encoding]:
        limit = Truncation(LONGEST_INPUT)
        return [self._tokenizer.encode(item, padding=None, truncation=limit) for item in inputs]

    def _run(self, encoded: Sequence[Encoding], pool: Callable[[Rows], Rows]) -> Rows:
        """Run inputs of one length together, as padding would cost time and blur the results."""
        by_length = defaultdict(list)
        for number, encoding in enumerate(encoded):
            by_length[len(encoding)].append(number)
        wanted = [feed.name for feed in self._session.get_inputs()]
        rows: dict[int, Rows] = {}
        for length, numbers in by_length.items():
            size = _BATCH_TOKENS // length
            for start in range(0, len(numbers), size):
                batch = numbers[start : start + size]
                feeds = {
                    "input_ids": [encoded[number].ids for number in batch],
                    "token_type_ids": [encoded[number].type_ids for number in batch],
                    "attention_mask": [[1] * length] * len(batch),
                }
                arrays = {name: np.array(feeds[name], np.int64) for name in wanted}
                rows.update(zip(batch, pool(self._session.run(None, arrays)[0]), strict=True))
        return np.stack([rows[number] for number in range(len(encoded))])


def _readable(text: str) -> str:
    return printable(text[:_LONGEST_TEXT])


def _finite(rows: Rows) -> Rows:
    if rows.ndim != 2 or not np.isfinite(rows).all():
        raise ValueError("its output is not a row of numbers for each text")
    return rows.astype(np.float32)


def _threads() -> int:
    chosen = os.environ.get("MEMTEND_THREADS", "")
    return int(chosen) if chosen.isdecimal() else min(os.cpu_count() or 1, _MOST_THREADS)
