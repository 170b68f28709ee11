"""Real ONNX models with fixed opinions, small enough to build for each test."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

LABELS = ("entailment", "neutral", "contradiction")
# The embedder sets apart texts about these. To it, all others are one.
TOPICS = ("[UNK]", "cats", "trains")


def toy_models(folder, says="entailment"):
    """A folder for `models fetch --from`, whose entailment model always `says` the same."""
    vectors = np.eye(len(TOPICS)) * [1, 1000, 1000]
    _write(folder / "embedder", vectors, [helper.make_node("Identity", ["rows"], ["out"])])
    scores = np.tile([10 * (label == says) for label in LABELS], (len(TOPICS), 1))
    mean = helper.make_node("ReduceMean", ["rows"], ["out"], axes=[1], keepdims=0)
    _write(folder / "entailment", scores, [mean])
    return folder


def _write(folder, table, nodes):
    folder.mkdir(parents=True)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["rows"]), *nodes],
        "toy",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table.astype(np.float32), "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, folder / "model.onnx")
    (folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(LABELS))}))
    words = {word: number for number, word in enumerate(TOPICS)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": words, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
