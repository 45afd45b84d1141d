"""Parakeet's FastConformer encoder, written as two int8 ONNX graphs from its published weights."""

import numpy as np
from onnx import ModelProto, TensorProto

from rtslu.onnx_builder import GraphBuilder, Operand
from rtslu.recognize.parakeet.checkpoint import Checkpoint, Weights
from rtslu.recognize.parakeet.folder import MEL_BINS
from rtslu.recognize.parakeet.units import LiveUnits

LAYERS = 24
# These can run during the speech. Above them the model settles which frame says each piece, and a seam there
# doubles words.
_LOWER_LAYERS = 16
_CONVOLUTION_REACH = 4  # Frames to each side.
_WIDTH = 1024
_HEADS = 8
_HEAD_WIDTH = _WIDTH // _HEADS
_SUBSAMPLING_CHANNELS, _CHANNELS_AT_ONCE = 256, 16
# 32 s in frames. Frames that are further apart count as this far apart.
_MAX_DISTANCE = 400


class Conformer:
    """Builds one of the graphs. Values between the blocks have the shape [1, frames, width]."""

    def __init__(self, checkpoint: Checkpoint, live: LiveUnits, graph: GraphBuilder) -> None:
        self._tensor, self._parameters = checkpoint.tensor, checkpoint.parameters
        self._live, self._graph = live, graph
        self._past: dict[str, tuple[int, list[int | str]]] = {}
        self._remembered: list[str] = []

    def lower(self) -> ModelProto:
        """After the features, each input holds earlier frames, and the output in its place the new ones."""
        graph = self._graph
        self._past["settled"] = TensorProto.FLOAT, [1, "past", _WIDTH]
        # After earlier frames, the features begin a frame early, for the subsampling to lean on.
        lead = graph.reshape(graph.apply("Min", self._length("settled"), np.array(1)), 1)
        hidden = graph.apply("Slice", self._subsample("features"), lead, np.array([2**31]), np.array([1]))
        hidden = self._layers(hidden, range(_LOWER_LAYERS), self._length("settled"))
        features = TensorProto.FLOAT, [1, 1, "time", MEL_BINS]
        return graph.finish({"features": features, **self._past}, [hidden, *self._remembered])

    def upper(self) -> ModelProto:
        graph, hidden = self._graph, self._layers("hidden", range(_LOWER_LAYERS, LAYERS), np.array(0))
        # The projection is small, and nothing after it would average its rounding errors out.
        weight, bias = self._affine("encoder_projector")
        encoded = graph.apply("Add", graph.apply("MatMul", hidden, weight.T), bias)
        return graph.finish({"hidden": (TensorProto.FLOAT, [1, "frames", _WIDTH])}, [encoded])

    def _layers(self, hidden: str, indices: range, earlier: Operand) -> str:
        graph, count = self._graph, self._length(hidden)
        distances, pairs = self._distances(count, graph.apply("Add", earlier, count))
        for index in indices:
            layer = f"encoder.layers.{index}"
            hidden = graph.apply("Add", hidden, self._feed_forward(hidden, layer, "feed_forward1"))
            hidden = graph.apply("Add", hidden, self._attend(hidden, layer, distances, pairs))
            hidden = graph.apply("Add", hidden, self._convolve(hidden, layer))
            hidden = graph.apply("Add", hidden, self._feed_forward(hidden, layer, "feed_forward2"))
            hidden = self._normalise(hidden, f"{layer}.norm_out")
        return hidden

    def _length(self, value: str) -> str:
        return self._graph.apply("Gather", self._graph.apply("Shape", value), np.array(1))

    def _after_past(self, value: str, frames: int | str = "past") -> str:
        """Only the lower graph has a past."""
        if not self._past:
            return value
        name = f"before {value}"
        self._past[name] = TensorProto.FLOAT, [1, frames, _WIDTH]
        self._remembered.append(value)
        return self._graph.apply("Concat", name, value, attributes={"axis": 1})

    def _affine(self, name: str, scale: float = 1.0) -> tuple[Weights, Weights]:
        weight, bias = self._parameters(name)
        return weight.reshape(len(weight), -1) * scale, bias * scale

    def _linear(self, value: str, name: str) -> str:
        return self._graph.quantized_linear(value, *self._affine(name))

    def _normalise(self, value: str, name: str) -> str:
        return self._graph.apply("LayerNormalization", value, *self._parameters(name))

    def _subsample(self, features: str) -> str:
        graph, name = self._graph, "encoder.subsampling"
        first, second = (self._parameters(f"{name}.layers.{index}") for index in (0, 2))
        # A few channels at a time stay in the cache. All at once, fresh pages cost a sixth of the pass.
        parts = []
        for start in range(0, _SUBSAMPLING_CHANNELS, _CHANNELS_AT_ONCE):
            own = slice(start, start + _CHANNELS_AT_ONCE)
            value = graph.apply("Relu", self._halve(features, first[0][own], first[1][own], 1))
            parts.append(self._halve(value, second[0][own], second[1][own], _CHANNELS_AT_ONCE))
        value = graph.apply("Concat", *parts, attributes={"axis": 1})
        value = graph.apply("Relu", graph.apply("Conv", value, *self._parameters(f"{name}.layers.3")))
        value = self._halve(value, *self._parameters(f"{name}.layers.5"), _SUBSAMPLING_CHANNELS)
        value = graph.apply("Relu", graph.apply("Conv", value, *self._parameters(f"{name}.layers.6")))
        value = graph.reshape(graph.transpose(value, 0, 2, 1, 3), 0, 0, -1)
        return self._linear(value, f"{name}.linear")

    def _halve(self, image: str, weight: Weights, bias: Weights, groups: int) -> str:
        settings = {"strides": (2, 2), "pads": (1, 1, 1, 1), "group": groups}
        return self._graph.apply("Conv", image, weight, bias, attributes=settings)

    def _distances(self, count: str, total: str) -> tuple[str, str]:
        """The position table's rows for the last n of m frames, and where each pair finds its score.

        The scores are a flattened [n, n + m - 1] matrix, in which pair (i, j) is at [i, n - 1 - i + j].
        """
        graph, zero, one = self._graph, np.array(0), np.array(1)
        offsets = graph.apply("Range", graph.apply("Sub", one, total), count, one)
        rows = graph.apply("Add", offsets, np.array(_MAX_DISTANCE))
        own, every = (graph.apply("Range", zero, end, one) for end in (count, total))
        stride = graph.apply("Sub", graph.apply("Add", count, total), np.array(2))
        row_starts = graph.apply("Mul", graph.reshape(own, -1, 1), stride)
        pairs = graph.apply("Add", row_starts, graph.apply("Add", every, graph.apply("Sub", count, one)))
        return graph.apply("Clip", rows, zero, np.array(2 * _MAX_DISTANCE)), pairs

    def _position_table(self, name: str) -> Weights:
        """[head, distance, width]. It is mapped from the file, so only the rows in use take memory."""
        distances = np.arange(_MAX_DISTANCE, -_MAX_DISTANCE - 1, -1)
        angles = distances[:, None] * 10_000.0 ** (-np.arange(0, _WIDTH, 2) / _WIDTH)
        waves = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, _WIDTH).astype(np.float32)
        table: Weights = waves @ self._tensor(f"{name}.relative_k_proj.weight").T
        return table.reshape(-1, _HEADS, _HEAD_WIDTH).transpose(1, 0, 2)

    def _feed_forward(self, hidden: str, layer: str, name: str) -> str:
        units, live = self._units(hidden, layer, name), self._live[f"{layer}.{name}"]
        return self._graph.quantized_linear(units, *self._affine(f"{layer}.{name}.linear2", 0.5), live)

    def _units(self, hidden: str, layer: str, name: str) -> str:
        graph, live = self._graph, self._live[f"{layer}.{name}"]
        weight, bias = self._parameters(f"{layer}.{name}.linear1")
        normalised = self._normalise(hidden, f"{layer}.norm_{name}")
        return graph.swish(graph.quantized_linear(normalised, weight[live], bias[live]))

    def _attend(self, hidden: str, layer: str, distances: str, pairs: str) -> str:
        graph, name, scale = self._graph, f"{layer}.self_attn", _HEAD_WIDTH**-0.5
        content_bias, position_bias = (self._tensor(f"{name}.bias_{kind}").ravel() * scale for kind in "uv")
        query_weight, query_bias = self._affine(f"{name}.q_proj", scale)
        weights, biases = zip(
            (query_weight, query_bias + content_bias),
            self._affine(f"{name}.k_proj"),
            self._affine(f"{name}.v_proj"),
            strict=True,
        )
        normalised = self._normalise(hidden, f"{layer}.norm_self_att")
        projected = graph.quantized_linear(normalised, np.concatenate(weights), np.concatenate(biases))
        query, key, value = graph.split(projected, 3)
        key, value = self._after_past(key), self._after_past(value)

        heads = graph.reshape(
            graph.apply("Add", query, position_bias - content_bias), 1, -1, _HEADS, _HEAD_WIDTH
        )
        halves = self._position_table(name).astype(np.float16)
        table = graph.apply("Gather", halves, distances, attributes={"axis": 1})
        table = graph.apply("Cast", table, attributes={"to": TensorProto.FLOAT})
        scores = graph.apply(
            "FusedMatMul", graph.transpose(heads, 0, 2, 1, 3), table, attributes={"transB": 1}
        )
        by_position = graph.apply(
            "Gather", graph.reshape(scores, 1, _HEADS, -1), pairs, attributes={"axis": 2}
        )
        settings = {"num_heads": _HEADS, "scale": 1.0}
        attended = graph.apply(
            "MultiHeadAttention", query, key, value, "", "", by_position, attributes=settings
        )
        return self._linear(attended, f"{name}.o_proj")

    def _convolve(self, hidden: str, layer: str) -> str:
        graph, name = self._graph, f"{layer}.conv"
        normalised = self._normalise(hidden, f"{layer}.norm_conv")
        value, gate = graph.split(self._linear(normalised, f"{name}.pointwise_conv1"), 2)
        value = graph.apply("Mul", value, graph.apply("Sigmoid", gate))
        value = self._after_past(value, _CONVOLUTION_REACH)
        weight, bias = self._depthwise_with_batch_norm(name)
        # As an image one row high, since the runtime has a fast depthwise kernel only for images.
        image = graph.transpose(graph.reshape(value, 1, 1, -1, _WIDTH), 0, 3, 1, 2)
        settings = {
            "group": _WIDTH,
            "pads": (0, 0 if self._past else _CONVOLUTION_REACH, 0, _CONVOLUTION_REACH),
        }
        image = graph.apply("Conv", image, weight[:, :, None], bias, attributes=settings)
        value = graph.reshape(graph.transpose(image, 0, 2, 3, 1), 1, -1, _WIDTH)
        return self._linear(graph.swish(value), f"{name}.pointwise_conv2")

    def _depthwise_with_batch_norm(self, name: str) -> tuple[Weights, Weights]:
        weight, bias = self._parameters(f"{name}.depthwise_conv")
        gain, shift = self._parameters(f"{name}.norm")
        gain = gain / np.sqrt(self._tensor(f"{name}.norm.running_var") + 1e-5)
        return weight * gain[:, None, None], (bias - self._tensor(f"{name}.norm.running_mean")) * gain + shift
