"""Which of the encoder's feed-forward units ever fire. The others' outputs round to zero in 8 bits."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from rtslu.storage import MODELS, atomic_path

LiveUnits = Mapping[str, NDArray[np.bool_]]  # By the block's name.
_PATH = MODELS / "live-units.npz"


def read_live_units() -> LiveUnits:
    with np.load(_PATH) as file:
        return dict(zip(file["blocks"].tolist(), file["live"], strict=True))


def write_live_units(units: LiveUnits) -> None:
    with atomic_path(_PATH) as draft, draft.open("wb") as file:
        np.savez_compressed(file, blocks=list(units), live=list(units.values()))
