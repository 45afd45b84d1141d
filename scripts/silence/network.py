"""The network under PyTorch, and as the ONNX graph that ships."""

from collections.abc import Sequence
from itertools import batched
from random import Random

import torch
from onnx import ModelProto, TensorProto
from rich.progress import track
from torch import nn
from torch.nn.utils.rnn import pad_sequence

from rtslu.audio.silence import LONGEST, STATE
from rtslu.onnx_builder import GraphBuilder, recurrent_weights
from scripts.silence.scenes import Case

_WIDTH, _BATCH, _EPOCHS = STATE[-1], 48, 12


class Network(nn.Module):
    def __init__(self, columns: int) -> None:
        super().__init__()
        self.first, self.last = nn.Linear(columns, _WIDTH), nn.Linear(_WIDTH, LONGEST)
        self.memory = nn.GRU(_WIDTH, _WIDTH)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return self.last(self.memory(self.first(features).relu())[0])

    def graph(self) -> ModelProto:
        graph, weights = GraphBuilder(), {name: one.numpy() for name, one in self.state_dict().items()}

        def linear(value: str, name: str) -> str:
            product = graph.apply("MatMul", value, weights[f"{name}.weight"].T)
            return graph.apply("Add", product, weights[f"{name}.bias"])

        recurrent = recurrent_weights(weights, "memory.{}_l0")
        value = graph.apply("Relu", linear("features", "first"))
        settings = {"hidden_size": _WIDTH, "linear_before_reset": 1}
        value, state = graph.apply_many("GRU", 2, value, *recurrent, "", "state", **settings)
        shapes = {"features": ("frames", 1, self.first.in_features), "state": STATE}
        forms = {name: (TensorProto.FLOAT, shape) for name, shape in shapes.items()}
        return graph.finish(forms, [graph.apply("Sigmoid", linear(value, "last")), state])


def train(cases: Sequence[Case]) -> Network:
    torch.manual_seed(0)
    batches = [
        [
            pad_sequence([torch.tensor(one) for one in part], padding_value=-1)
            for part in zip(*group, strict=True)
        ]
        for group in batched(sorted(cases, key=lambda one: len(one.silences)), _BATCH, strict=False)
    ]
    network, random = Network(cases[0].features.shape[1]), Random(0)
    steps = [one for _ in range(_EPOCHS) for one in random.sample(batches, len(batches))]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, len(steps))
    for features, silences in track(steps, "Training"):
        is_due = (silences == 0).cumsum(0).bool() & (silences >= 0)  # From the first word on.
        truths = silences[is_due][:, None] >= torch.arange(1, LONGEST + 1)
        loss = nn.functional.binary_cross_entropy_with_logits(network(features)[is_due], truths.float())
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
    return network
