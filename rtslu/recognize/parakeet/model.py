"""The converted Parakeet model."""

from pathlib import Path

from rtslu.audio.sources import Samples
from rtslu.errors import ModelError
from rtslu.recognize.neural.runtime import OnnxModel
from rtslu.recognize.parakeet.features import log_mel
from rtslu.recognize.parakeet.folder import GRAPH, MEL_BINS, damaged, parakeet_card


class Parakeet(OnnxModel):
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self._folder = folder
        super().__init__(parakeet_card(folder), folder / GRAPH, threads)

    def _inputs(self, samples: Samples) -> dict[str, Samples]:
        return {"features": log_mel(samples, MEL_BINS)[None, None]}

    def _unusable(self, cause: str) -> ModelError:
        return damaged(self._folder, cause)
