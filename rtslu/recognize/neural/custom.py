"""A user's own CTC model."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rtslu.audio.sources import Samples
from rtslu.errors import ModelError
from rtslu.recognize.neural.acoustic import Frames
from rtslu.recognize.neural.ctc import log_softmax
from rtslu.recognize.neural.description import DESCRIPTION, GRAPH, TOKENS, describe
from rtslu.recognize.neural.runtime import OnnxModel
from rtslu.recognize.parakeet.features import log_mel

_MEL_BINS = 80


class CustomModel(OnnxModel):
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self._folder = folder
        card, self._features, self._columns = describe(folder)
        super().__init__(card, [folder / GRAPH], threads)

    def _inputs(self, samples: Samples) -> dict[str, NDArray[Any]]:
        if self._features == "normalized-waveform":
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + np.float32(1e-7))
        features = (log_mel(samples, _MEL_BINS).T if self._features == "log-mel" else samples)[None]
        first, *others = self._sessions[0].get_inputs()
        # A second input is the length or an attention mask.
        rest = {
            one.name: np.array([features.shape[-1]]) if len(one.shape) == 1 else np.ones(features.shape, int)
            for one in others
        }
        return {first.name: features, **rest}

    def _frames(self, samples: Samples) -> Frames:
        output = self._run(self._sessions[0], self._inputs(samples))[0][0]
        if output.shape[1] != len(self._columns):
            raise ModelError(
                f"{self._folder / TOKENS}: has {len(self._columns)} lines, but the model has "
                f"{output.shape[1]} outputs. List one token for each, in order."
            )
        return log_softmax(output[:, self._columns])

    def _unusable(self, cause: str) -> ModelError:
        return ModelError(
            f"{self._folder / GRAPH}: does not run ({cause}). Check `features` in {DESCRIPTION}."
        )
