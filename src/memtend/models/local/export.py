"""Write the ONNX graph of a BERT or DeBERTa-v3 checkpoint, with no PyTorch.

The graph takes no attention mask: `network` batches texts of equal length, so nothing is padded.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from memtend.models.local.installed import GRAPH, LONGEST_INPUT, WEIGHTS

_OPSET = 20
_IR_VERSION = 9
_LENGTH_BYTES = 8
_LARGEST_HEADER = 1 << 24
_TYPES = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16, "BF16": TensorProto.BFLOAT16}

Config = Mapping[str, Any]


class Graph:
    """An ONNX graph whose weights stay in their file. A method adds nodes, and names the result."""

    def __init__(self, weights: Path) -> None:
        with weights.open("rb") as file:
            length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
            header = json.loads(file.read(min(length, _LARGEST_HEADER)))
        self._stored = {
            name.removeprefix("bert.").removeprefix("deberta."): layout
            for name, layout in header.items()
        }
        self._file, self._start = weights.name, _LENGTH_BYTES + length
        self._nodes: list[NodeProto] = []
        self._tensors: dict[str, TensorProto] = {}

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        result = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [result], **attributes))
        return result

    def constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self._tensors)}"
        self._tensors[name] = numpy_helper.from_array(np.asarray(value), name)
        return name

    def weight(self, name: str) -> str:
        return self.op("Cast", self._in_file(name), to=TensorProto.FLOAT)

    def lookup(self, table: str, rows: str) -> str:
        """Gather rows before the cast, so that most of a large vocabulary is never read."""
        found = self.op("Gather", self._in_file(f"{table}.weight"), rows)
        return self.op("Cast", found, to=TensorProto.FLOAT)

    def dense(self, name: str, values: str) -> str:
        matrix = self.op("Transpose", self.weight(f"{name}.weight"))
        return self.op("Add", self.op("MatMul", values, matrix), self.weight(f"{name}.bias"))

    def save(self, path: Path, inputs: list[str], output: str, rank: int) -> None:
        describe = helper.make_tensor_value_info
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [describe(name, TensorProto.INT64, ["batch", "tokens"]) for name in inputs],
            [describe(output, TensorProto.FLOAT, [None] * rank)],
            list(self._tensors.values()),
        )
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
        path.write_bytes(model.SerializeToString())

    def _in_file(self, name: str) -> str:
        layout = self._stored[name]
        begin, end = layout["data_offsets"]
        tensor = TensorProto(name=name, data_type=_TYPES[layout["dtype"]], dims=layout["shape"])
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": self._file, "offset": self._start + begin, "length": end - begin}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._tensors[name] = tensor
        return name


def can_export(config: Config) -> bool:
    return _architecture(config) is not None


def export(folder: Path, config: Config, *, classifies: bool) -> None:
    """Write a graph that gives a score per label if it `classifies`, else a vector per token."""
    architecture = _architecture(config)
    if architecture is None:
        raise ValueError(f"its architecture, {config.get('model_type')}, is not supported")
    graph = Graph(folder / WEIGHTS)
    encoder = architecture(graph, config)
    output = encoder.classify() if classifies else encoder.encode()
    graph.save(folder / GRAPH, list(encoder.inputs), output, rank=2 if classifies else 3)


class _Bert:
    inputs: tuple[str, ...] = ("input_ids", "token_type_ids")
    projections = ("query", "key", "value")
    pooler_activation = "Tanh"
    score_terms = 1

    def __init__(self, graph: Graph, config: Config) -> None:
        self.graph, self.config = graph, config
        self.heads = config["num_attention_heads"]
        self.length = graph.op("Shape", "input_ids", start=1)

    def classify(self) -> str:
        graph = self.graph
        first = graph.op("Gather", self.encode(), graph.constant(0), axis=1)
        pooled = graph.op(self.pooler_activation, graph.dense("pooler.dense", first))
        return graph.dense("classifier", pooled)

    def encode(self) -> str:
        graph = self.graph
        states = self.normalise("embeddings", self.embed())
        for number in range(self.config["num_hidden_layers"]):
            layer = f"encoder.layer.{number}"
            attended = self.attend(f"{layer}.attention.self", states)
            states = self.add_to(states, f"{layer}.attention.output", attended)
            widened = graph.op("Gelu", graph.dense(f"{layer}.intermediate.dense", states))
            states = self.add_to(states, f"{layer}.output", widened)
        return states

    def embed(self) -> str:
        graph = self.graph
        places = graph.op(
            "Slice", graph.constant(np.arange(LONGEST_INPUT)), graph.constant([0]), self.length
        )
        words = graph.lookup("embeddings.word_embeddings", "input_ids")
        placed = graph.op("Add", words, graph.lookup("embeddings.position_embeddings", places))
        sides = graph.lookup("embeddings.token_type_embeddings", "token_type_ids")
        return graph.op("Add", placed, sides)

    def attend(self, name: str, states: str) -> str:
        graph = self.graph
        query, key, value = (self.project(f"{name}.{part}", states) for part in self.projections)
        scale = np.float32((self.score_terms * self.config["hidden_size"] / self.heads) ** 0.5)
        scores = graph.op("Div", self.score(name, query, key), graph.constant(scale))
        mixed = graph.op("MatMul", graph.op("Softmax", scores), value)
        by_token = graph.op("Transpose", mixed, perm=[0, 2, 1, 3])
        return graph.op("Reshape", by_token, graph.constant([0, 0, self.config["hidden_size"]]))

    def score(self, name: str, query: str, key: str) -> str:
        return self.graph.op("MatMul", query, self.flip(key))

    def project(self, name: str, states: str) -> str:
        """Project the values, and shape them as batch, head, token, value."""
        graph = self.graph
        shape = graph.constant([0, 0, self.heads, self.config["hidden_size"] // self.heads])
        split = graph.op("Reshape", graph.dense(name, states), shape)
        return graph.op("Transpose", split, perm=[0, 2, 1, 3])

    def flip(self, values: str) -> str:
        return self.graph.op("Transpose", values, perm=[0, 1, 3, 2])

    def add_to(self, states: str, name: str, update: str) -> str:
        dense = self.graph.dense(f"{name}.dense", update)
        return self.normalise(name, self.graph.op("Add", dense, states))

    def normalise(self, name: str, values: str) -> str:
        scale, shift = (self.graph.weight(f"{name}.LayerNorm.{p}") for p in ("weight", "bias"))
        epsilon = self.config["layer_norm_eps"]
        return self.graph.op("LayerNormalization", values, scale, shift, epsilon=epsilon)


class _Deberta(_Bert):
    """DeBERTa, whose tokens have no position: attention also scores their distance."""

    inputs = ("input_ids",)
    projections = ("query_proj", "key_proj", "value_proj")
    pooler_activation = "Gelu"
    score_terms = 3

    def __init__(self, graph: Graph, config: Config) -> None:
        super().__init__(graph, config)
        table = self.normalise("encoder", graph.weight("encoder.rel_embeddings.weight"))
        self.distances = graph.op("Unsqueeze", table, graph.constant([0]))
        corner = graph.op("Concat", self.length, self.length, axis=0)
        rows = graph.constant(_distance_rows(config))
        self.rows = graph.op("Slice", rows, graph.constant([0, 0]), corner)

    def embed(self) -> str:
        return self.graph.lookup("embeddings.word_embeddings", "input_ids")

    def score(self, name: str, query: str, key: str) -> str:
        graph = self.graph
        content = super().score(name, query, key)
        rows = graph.op("Expand", self.rows, graph.op("Shape", content))

        def against_distances(tokens: str, part: str, chosen: str) -> str:
            distances = self.flip(self.project(f"{name}.{part}", self.distances))
            scores = graph.op("MatMul", tokens, distances)
            return graph.op("GatherElements", scores, chosen, axis=3)

        outward = against_distances(query, "key_proj", rows)
        inward = self.flip(against_distances(key, "query_proj", self.flip(rows)))
        return graph.op("Sum", content, outward, inward)


def _distance_rows(config: Config) -> Any:
    """For each two places, the row of their distance: exact when near, logarithmic when far."""
    buckets, places = config["position_buckets"], np.arange(LONGEST_INPUT)
    near, signed = buckets // 2, places[:, None] - places[None, :]
    far = np.log(np.maximum(abs(signed), near) / near)
    far = np.ceil(far / np.log((config["max_position_embeddings"] - 1) / near) * (near - 1)) + near
    return np.where(abs(signed) <= near, signed, far * np.sign(signed)).astype(np.int64) + buckets


def _architecture(config: Config) -> type[_Bert] | None:
    if config.get("hidden_act") != "gelu":
        return None
    if config.get("model_type") == "bert":
        return _Bert if config.get("position_embedding_type", "absolute") == "absolute" else None
    is_version_3 = (
        config.get("model_type") == "deberta-v2"
        and config.get("share_att_key")
        and not (config.get("position_biased_input") or config.get("conv_kernel_size"))
    )
    return _Deberta if is_version_3 else None
