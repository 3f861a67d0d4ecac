"""A BERT model's weights, wired into a leaner graph.

A published graph allows for batches and padding, in hundreds of small steps. For one text at a
time, onnxruntime's fused operators give the same vectors with less to load and less to run.
"""

from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from routerchain.classifier.recipe import Recipe
from routerchain.classifier.weights import Weights

_FUSED = "com.microsoft"


class _Graph:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> list[str]:
        """Add a step and name its outputs. Each input is such a name, or an array."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        results = [f"step{len(self.nodes)}.{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return results

    def linear(self, x: str, weights: list[Any]) -> str:
        matrix, scale, bias = weights
        return self.add("DynamicQuantizeMatMul", x, matrix, scale, "", bias, domain=_FUSED)[0]

    def add_and_norm(self, x: str, y: str, weights: list[Any]) -> str:
        [total] = self.add("Add", x, y)
        return self.add("LayerNormalization", total, *weights, epsilon=self.recipe.epsilon)[0]

    def _constant(self, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def network_parts(weights: Weights, recipe: Recipe) -> dict[str, Any]:
    """The graph, and the tables that its inputs are looked up in. Words stay in 8 bits."""
    places, kinds = (
        (values.astype(np.float32) - zero) * scale
        for values, scale, zero in map(weights.table, ("position", "token_type"))
    )
    words = zip(("word_values", "word_scale", "word_zero"), weights.table("word"), strict=True)
    graph = np.frombuffer(_build_graph(weights, recipe, places.shape[1]), np.uint8)
    return {"graph": graph, "places": places + kinds[0], **dict(words)}


def _build_graph(weights: Weights, recipe: Recipe, width: int) -> bytes:
    """From the vectors of a text's `words` and `places` to its last and middle layers' vectors."""
    graph = _Graph(recipe)
    layers = [graph.add_and_norm("words", "places", weights.norm("embeddings"))]
    for number in range(recipe.layers):
        layers.append(_layer(graph, layers[-1], weights, f"encoder.layer.{number}"))

    def vectors(*names: str) -> list[onnx.ValueInfoProto]:
        shape: list[int | str] = [1, "tokens", width]
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names]

    inputs, outputs = vectors("words", "places"), vectors(layers[-1], layers[recipe.layers // 2])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)],
        ir_version=8,
    )
    return bytes(model.SerializeToString())


def _layer(graph: _Graph, x: str, weights: Weights, name: str) -> str:
    """One layer of BERT: attention, then a feed-forward network."""
    three = [weights.linear(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
    matrix, scale, bias = (np.concatenate(part, axis=-1) for part in zip(*three, strict=True))
    rounded, x_scale, x_zero = graph.add("DynamicQuantizeLinear", x, outputs=3)
    inputs = (rounded, matrix, bias, x_scale, scale, "", x_zero)
    [attended] = graph.add("QAttention", *inputs, domain=_FUSED, num_heads=graph.recipe.heads)
    mixed = graph.linear(attended, weights.linear(f"{name}.attention.output.dense"))
    x = graph.add_and_norm(mixed, x, weights.norm(f"{name}.attention.output"))

    wide = graph.linear(x, weights.linear(f"{name}.intermediate.dense"))
    [wide] = graph.add("Gelu", wide, domain=_FUSED)
    narrow = graph.linear(wide, weights.linear(f"{name}.output.dense"))
    return graph.add_and_norm(narrow, x, weights.norm(f"{name}.output"))
