"""A BERT model's weights in 8 bits, from either of the two kinds of file that they come in."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, cast

import numpy as np
import onnx
from onnx import numpy_helper
from safetensors import safe_open

from routerchain.classifier.arrays import Floats

_MATRIX_LEVELS = 63  # 7 bits, as a processor without VNNI overflows on products of 8
_TABLE_LEVELS = 127
_ROWS_AT_ONCE = 8192


class Weights(ABC):
    @abstractmethod
    def array(self, name: str) -> Any:
        """A tensor, by the name that the transformers library gives it."""

    @abstractmethod
    def table(self, kind: str) -> list[Any]:
        """A table of input vectors: its 8-bit values, their scale or scales, and their zero."""

    @abstractmethod
    def linear(self, name: str) -> list[Any]:
        """A layer's 8-bit matrix, its scales and its bias. Its zero is 0."""

    def norm(self, name: str) -> list[Any]:
        return [self.array(f"{name}.LayerNorm.{part}") for part in ("weight", "bias")]


class OnnxWeights(Weights):
    """From a graph that its publisher has quantised."""

    def __init__(self, file: Path) -> None:
        graph = onnx.load_model_from_string(file.read_bytes()).graph
        self._arrays = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
        self._matrices = {
            node.name.removesuffix("/MatMul_quant").strip("/").replace("/", "."): node.input[1]
            for node in graph.node
            if node.op_type == "MatMulInteger"
        }

    def array(self, name: str) -> Any:
        return self._arrays[name]

    def table(self, kind: str) -> list[Any]:
        name = f"embeddings.{kind}_embeddings.weight"
        return [self.array(f"{name}_{part}") for part in ("quantized", "scale", "zero_point")]

    def linear(self, name: str) -> list[Any]:
        matrix = self._matrices[name].removesuffix("_quantized")
        return [self.array(n) for n in (f"{matrix}_quantized", f"{matrix}_scale", f"{name}.bias")]


class SafetensorsWeights(Weights):
    """From a checkpoint in floating point, which is quantised as it is read."""

    def __init__(self, file: Path) -> None:
        self._file = cast(Any, safe_open(file, "numpy"))
        names = self._file.keys()
        self._names = {name.removeprefix("bert."): name for name in names}

    def array(self, name: str) -> Any:
        return self._file.get_tensor(self._names[name]).astype(np.float32)

    def table(self, kind: str) -> list[Any]:
        rows = self._file.get_slice(self._names[f"embeddings.{kind}_embeddings.weight"])
        count = rows.get_shape()[0]  # 250,000 words take 380 MB, so they are read in parts
        parts = [
            _quantised(rows[start : min(start + _ROWS_AT_ONCE, count)], _TABLE_LEVELS)
            for start in range(0, count, _ROWS_AT_ONCE)
        ]
        return [*map(np.concatenate, zip(*parts, strict=True)), np.int8(0)]

    def linear(self, name: str) -> list[Any]:
        values, scales = _quantised(self.array(f"{name}.weight"), _MATRIX_LEVELS)
        return [values.T, scales.ravel(), self.array(f"{name}.bias")]


def _quantised(rows: Floats, levels: int) -> tuple[Any, Floats]:
    """Whole numbers from `-levels` to `levels`, and a column with each row's scale."""
    rows = rows.astype(np.float32)
    scales = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / levels
    return np.rint(rows / scales).astype(np.int8), scales
