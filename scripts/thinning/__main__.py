"""Usage: python -m scripts.thinning DATA_DIR. Rewrites models/thinning.npz."""

import json
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto
from rich.progress import track

from rtslu.audio.sources import Samples
from rtslu.recognize.neural.runtime import open_session
from rtslu.recognize.parakeet.builder import GraphBuilder
from rtslu.recognize.parakeet.checkpoint import Checkpoint
from rtslu.recognize.parakeet.conformer import LAYERS, Conformer
from rtslu.recognize.parakeet.features import log_mel
from rtslu.recognize.parakeet.folder import MEL_BINS
from rtslu.recognize.parakeet.thinning import Units, write_thinning
from rtslu.storage import MODELS
from scripts.thinning.speech import varied_speech

BLOCKS = [f"encoder.layers.{layer}.feed_forward{half}" for layer in range(LAYERS) for half in (1, 2)]
_DROPPED = 0.27  # With 0.35, training orders in loud noise were heard slightly worse.
_HALVING_BLOCKS = 9  # By the encoder's gradients, an error does half the harm this much higher up.
_WIDTH, _UNITS = 1024, 4096
_GROUP = 16  # The runtime multiplies this many columns at once, so fewer would save nothing.

Table = NDArray[np.float64]  # A row for each block.


class _Exposed(Conformer):
    """The whole encoder. For each block, it gives the units side by side with the input."""

    def whole(self) -> ModelProto:
        self._seen: list[str] = []
        self._layers(self._subsample("features"), range(LAYERS), np.array(0))
        return self._graph.finish({"features": (TensorProto.FLOAT, [1, 1, "time", MEL_BINS])}, self._seen)

    def _units(self, hidden: str, layer: str, name: str) -> str:
        units = super()._units(hidden, layer, name)
        self._seen.append(self._graph.apply("Concat", units, hidden, attributes={"axis": 2}))
        return units


def moments(checkpoint: Checkpoint, speech: Iterable[Samples]) -> tuple[Table, Table]:
    """The means and the variances."""
    everything = dict.fromkeys(BLOCKS, Units(np.ones(_UNITS, bool), np.zeros(_WIDTH, np.float32)))
    frames, (sums, squares) = 0, np.zeros((2, len(BLOCKS), _UNITS + _WIDTH))
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "weights").open("wb") as weights:
            model = _Exposed(checkpoint, everything, GraphBuilder(weights, "weights")).whole()
        (graph := Path(folder, "encoder.onnx")).write_bytes(model.SerializeToString())
        session = open_session(graph, None)
        for samples in track(list(speech), "Encoding"):
            seen = np.concatenate(session.run(None, {"features": log_mel(samples, MEL_BINS)[None, None]}))
            frames += seen.shape[1]
            sums += seen.sum(axis=1)
            squares += np.square(seen).sum(axis=1)
    return sums / frames, squares / frames - (sums / frames) ** 2


def choose(checkpoint: Checkpoint, means: Table, variances: Table, dropped: float) -> dict[str, Units]:
    """A unit's worth is the variance that it adds, as a share of what passes its block by."""
    outputs = [checkpoint.tensor(f"{block}.linear2.weight") for block in BLOCKS]
    worths = variances[:, :_UNITS] * [np.square(one).sum(axis=0) for one in outputs]
    worths /= variances[:, _UNITS:].sum(axis=1, keepdims=True)
    worths *= 0.5 ** (np.arange(len(BLOCKS))[:, None] / _HALVING_BLOCKS)
    least, chosen = np.quantile(worths, dropped), {}
    for block, worth, mean, output in zip(BLOCKS, worths, means[:, :_UNITS], outputs, strict=True):
        ranks = (-worth).argsort().argsort()
        kept = ranks < _GROUP * np.ceil((worth >= least).sum() / _GROUP)
        chosen[block] = Units(kept, output[:, ~kept] @ mean[~kept].astype(np.float32))
    return chosen


def main(data: Path) -> None:
    pinned = json.loads((MODELS / "acoustic.json").read_bytes())
    source = hf_hub_download(pinned["repository"], "model.safetensors", revision=pinned["revision"])
    checkpoint = Checkpoint(Path(source))
    write_thinning(choose(checkpoint, *moments(checkpoint, varied_speech(data)), _DROPPED))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
