"""Builds an ONNX graph. Its weights may go straight to a file, so that none stays in memory."""

from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "FusedMatMul", "MultiHeadAttention", "QuickGelu"}
_PAGE = 4096
# Seven bits: on processors without VNNI, sums of eight-bit products saturate.
_MAX_WEIGHT = 63
_GATE_ORDERS = {3: [1, 0, 2], 4: [0, 3, 1, 2]}  # By their number.

Operand = str | NDArray[Any]  # The name of a value in the graph, or a constant.


class GraphBuilder:
    def __init__(self, weights: BinaryIO | None = None, weights_name: str = "") -> None:
        self._weights = weights
        self._weights_name = weights_name
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def apply(self, operator: str, *inputs: Operand, attributes: Mapping[str, Any] | None = None) -> str:
        output = f"{operator}{len(self._nodes)}"
        self._add_node(operator, inputs, [output], attributes or {})
        return output

    def apply_many(self, operator: str, count: int, *inputs: Operand, **attributes: int) -> list[str]:
        """An operator with `count` outputs."""
        outputs = [f"{operator}{len(self._nodes)}.{part}" for part in range(count)]
        self._add_node(operator, inputs, outputs, attributes)
        return outputs

    def split(self, value: str, *sizes: int) -> list[str]:
        """Into parts of these sizes or, given one number, into that many equal parts."""
        if len(sizes) == 1:
            return self.apply_many("Split", sizes[0], value, axis=-1)
        return self.apply_many("Split", len(sizes), value, np.array(sizes), axis=-1)

    def reshape(self, value: str, *shape: int) -> str:
        return self.apply("Reshape", value, np.array(shape))

    def transpose(self, value: str, *order: int) -> str:
        return self.apply("Transpose", value, attributes={"perm": order})

    def swish(self, value: str) -> str:
        return self.apply("QuickGelu", value, attributes={"alpha": 1.0})

    def quantized_linear(
        self,
        value: str,
        weight: NDArray[np.float32],
        bias: NDArray[np.float32],
        columns: NDArray[np.bool_] | slice = slice(None),
    ) -> str:
        """`weight` has a row for each output, and each row gets its own scale. `value` has only `columns`."""
        integers, scale = _quantized(weight, _MAX_WEIGHT)
        return self.apply("DynamicQuantizeMatMul", value, integers.T[columns], scale, "", bias)

    def quantized_rows(self, indices: str, table: NDArray[np.float32]) -> str:
        integers, scale = _quantized(table, 127)
        rows = self.apply(
            "Cast", self.apply("Gather", integers, indices), attributes={"to": TensorProto.FLOAT}
        )
        return self.apply("Mul", rows, self.apply("Gather", scale[:, None], indices))

    def finish(self, inputs: Mapping[str, tuple[int, Sequence[Any]]], outputs: list[str]) -> ModelProto:
        """Each input has a type and a shape."""
        graph = helper.make_graph(
            self._nodes,
            "acoustic",
            [helper.make_tensor_value_info(name, *form) for name, form in inputs.items()],
            [helper.make_empty_tensor_value_info(name) for name in outputs],
            self._constants,
        )
        operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        return helper.make_model(graph, opset_imports=operator_sets, ir_version=8)

    def _add_node(
        self, operator: str, inputs: tuple[Operand, ...], outputs: list[str], attributes: Mapping[str, Any]
    ) -> None:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, outputs, domain=domain, **attributes))

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        if self._weights and array.nbytes > _PAGE:
            self._constants.append(self._store(self._weights, array, name))
        else:
            self._constants.append(numpy_helper.from_array(array, name))
        return name

    def _store(self, file: BinaryIO, array: NDArray[Any], name: str) -> TensorProto:
        # The runtime maps each tensor into memory on its own, so each starts on a page.
        file.write(bytes(-file.tell() % _PAGE))
        place = {"location": self._weights_name, "offset": file.tell(), "length": array.nbytes}
        file.write(np.ascontiguousarray(array).data)
        tensor = TensorProto(
            name=name,
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return tensor


def recurrent_weights(named: Mapping[str, NDArray[Any]], pattern: str) -> list[NDArray[Any]]:
    """Of PyTorch's GRU or LSTM, as ONNX's takes them. `pattern` makes each one's name, as from "bias_ih"."""
    inputs, states, *biases = (
        named[pattern.format(kind)] for kind in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    order = _GATE_ORDERS[len(states) // states.shape[1]]
    inputs, states, *biases = (
        np.concatenate(np.stack(np.split(one, len(order)))[order])[None] for one in (inputs, states, *biases)
    )
    return [inputs, states, np.hstack(biases)]


def _quantized(rows: NDArray[np.float32], largest: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    scale = np.maximum(np.abs(rows).max(axis=1), 1e-12) / largest
    return np.rint(rows / scale[:, None]).astype(np.int8), scale
