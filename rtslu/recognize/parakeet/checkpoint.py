"""The published weights."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

Weights = NDArray[np.float32]


class Checkpoint:
    def __init__(self, path: Path) -> None:
        self._path = path
        with safe_open(path, "numpy") as file:
            self._names = set(file.keys())

    def tensor(self, name: str) -> Weights:
        # Opened each time, because the pages of a mapping stay resident until it is closed.
        with safe_open(self._path, "numpy") as file:
            return np.asarray(file.get_tensor(name), np.float32)

    def parameters(self, layer: str) -> tuple[Weights, Weights]:
        """Its weight, and its bias or zeros."""
        weight, bias = self.tensor(f"{layer}.weight"), f"{layer}.bias"
        return weight, self.tensor(bias) if bias in self._names else np.zeros(len(weight), np.float32)
