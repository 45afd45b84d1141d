"""Usage: python -m scripts.live_units DATA_DIR. Rewrites models/live-units.npz."""

import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto
from rich.progress import track

from rtslu.audio.sources import Samples
from rtslu.onnx_builder import GraphBuilder
from rtslu.recognize.neural.runtime import open_session
from rtslu.recognize.parakeet.checkpoint import Checkpoint
from rtslu.recognize.parakeet.conformer import LAYERS, Conformer
from rtslu.recognize.parakeet.features import log_mel
from rtslu.recognize.parakeet.folder import MEL_BINS
from rtslu.recognize.parakeet.store import pinned_model
from rtslu.recognize.parakeet.units import LiveUnits, write_live_units
from scripts.live_units.speech import varied_speech

_BLOCKS = [f"encoder.layers.{layer}.feed_forward{half}" for layer in range(LAYERS) for half in (1, 2)]
_UNITS = 4096
_DEAD_RMS = 0.001  # It lies in a gap: under 2% of the units are within ten times of it, either way.
_GROUP = 16  # The runtime multiplies this many columns at once, so fewer would save nothing.


class _Exposed(Conformer):
    """The whole encoder, with each block's units as its outputs."""

    def whole(self) -> ModelProto:
        self._seen: list[str] = []
        self._layers(self._subsample("features"), range(LAYERS), np.array(0))
        return self._graph.finish({"features": (TensorProto.FLOAT, [1, 1, "time", MEL_BINS])}, self._seen)

    def _units(self, hidden: str, layer: str, name: str) -> str:
        self._seen.append(super()._units(hidden, layer, name))
        return self._seen[-1]


def activity(checkpoint: Checkpoint, speech: Iterable[Samples]) -> NDArray[np.float64]:
    """The RMS of each unit, with a row for each block."""
    everything = dict.fromkeys(_BLOCKS, np.ones(_UNITS, bool))
    frames, squares = 0, np.zeros((len(_BLOCKS), _UNITS))
    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "weights").open("wb") as weights:
            model = _Exposed(checkpoint, everything, GraphBuilder(weights, "weights")).whole()
        (graph := Path(folder, "encoder.onnx")).write_bytes(model.SerializeToString())
        session = open_session(graph, None)
        for samples in track(list(speech), "Encoding"):
            seen = np.concatenate(session.run(None, {"features": log_mel(samples, MEL_BINS)[None, None]}))
            frames += seen.shape[1]
            squares += np.square(seen).sum(axis=1)
    return np.sqrt(squares / frames)


def choose(rms: NDArray[np.float64]) -> LiveUnits:
    counts = _GROUP * np.ceil((rms >= _DEAD_RMS).sum(axis=1, keepdims=True) / _GROUP)
    return dict(zip(_BLOCKS, (-rms).argsort().argsort() < counts, strict=True))


def main(data: Path) -> None:
    source = pinned_model().download("model.safetensors")
    write_live_units(choose(activity(Checkpoint(Path(source)), varied_speech(data))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
