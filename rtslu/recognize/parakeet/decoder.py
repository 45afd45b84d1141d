"""Parakeet's prediction and joint networks, as the int8 ONNX graph that `Transducer` runs."""

from onnx import ModelProto, TensorProto

from rtslu.onnx_builder import GraphBuilder
from rtslu.recognize.parakeet.checkpoint import Checkpoint
from rtslu.recognize.parakeet.folder import ENCODING

_LAYERS, _DURATIONS = 2, 5


def build_decoder(checkpoint: Checkpoint, kept: list[int]) -> ModelProto:
    """With only the `kept` tokens, so its probabilities are given that one of them was said."""
    graph = GraphBuilder()
    embedding = checkpoint.tensor("decoder.embedding.weight")
    blank = len(embedding) - 1
    value, states = (
        graph.quantized_rows("pieces", embedding[[*kept, blank]]),
        graph.split("states", 2 * _LAYERS),
    )
    for layer in range(_LAYERS):
        states[2 * layer : 2 * layer + 2] = _lstm(graph, checkpoint, layer, value, *states[2 * layer :][:2])
        value = states[2 * layer]
    predicted = graph.quantized_linear(value, *checkpoint.parameters("decoder.decoder_projector"))

    predictions = graph.apply("Concat", "predictions", predicted, attributes={"axis": 0})
    predictions = graph.apply("Gather", predictions, "histories")
    rows = [*kept, *range(blank, blank + 1 + _DURATIONS)]
    weight, bias = checkpoint.parameters("joint.head")
    # With nothing heard, the joint network gives its own language model. That is the same at every frame.
    both = graph.apply("Concat", graph.apply("Add", predictions, "frames"), predicted, attributes={"axis": 0})
    logits = graph.quantized_linear(graph.apply("Relu", both), weight[rows], bias[rows])
    counts = (graph.apply("Shape", one, attributes={"end": 1}) for one in (predictions, predicted))
    heard, unheard = graph.apply_many(
        "Split", 2, logits, graph.apply("Concat", *counts, attributes={"axis": 0}), axis=0
    )
    tokens, durations = graph.split(heard, len(kept) + 1, _DURATIONS)
    priors = graph.apply("LogSoftmax", graph.split(unheard, len(kept), 1 + _DURATIONS)[0])
    # They are kept for every path of a turn.
    priors = graph.apply("Cast", priors, attributes={"to": TensorProto.FLOAT16})
    pieces, blanks = graph.split(graph.apply("LogSoftmax", tokens), len(kept), 1)
    inputs: dict[str, tuple[int, list[int | str]]] = {
        "pieces": (TensorProto.INT64, ["new"]),
        "states": (TensorProto.FLOAT, ["new", 2 * _LAYERS * ENCODING]),
        "predictions": (TensorProto.FLOAT, ["known", ENCODING]),
        "frames": (TensorProto.FLOAT, ["asked", ENCODING]),
        "histories": (TensorProto.INT64, ["asked"]),  # Of each frame. The new count on from the known.
        "count": (TensorProto.INT64, [1]),
    }
    state = graph.apply("Concat", *states, attributes={"axis": 1})
    likeliest = graph.apply_many("TopK", 2, pieces, "count")
    return graph.finish(
        inputs, [predicted, state, priors, *likeliest, blanks, graph.apply("LogSoftmax", durations)]
    )


def _lstm(
    graph: GraphBuilder, checkpoint: Checkpoint, layer: int, value: str, hidden: str, cell: str
) -> tuple[str, str]:
    def part(source: str, kind: str) -> str:
        weight, bias = (
            checkpoint.tensor(f"decoder.lstm.{name}_{kind}_l{layer}") for name in ("weight", "bias")
        )
        return graph.quantized_linear(source, weight, bias)

    def gated(gate: str, passed: str) -> str:
        return graph.apply("Mul", graph.apply("Sigmoid", gate), passed)

    admit, keep, news, show = graph.split(graph.apply("Add", part(value, "ih"), part(hidden, "hh")), 4)
    cell = graph.apply("Add", gated(keep, cell), gated(admit, graph.apply("Tanh", news)))
    return gated(show, graph.apply("Tanh", cell)), cell
