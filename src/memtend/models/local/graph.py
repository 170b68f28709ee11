"""An ONNX graph under construction, whose weights stay where they are in a safetensors file."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

_OPSET = 20
_IR_VERSION = 9
_LENGTH_BYTES = 8
_LARGEST_HEADER = 1 << 24
_TYPES = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16, "BF16": TensorProto.BFLOAT16}


class Graph:
    """Each method adds nodes, and gives the name of their result."""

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
        """Gathered before the cast, so that most of a large vocabulary is never read."""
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
