"""Which of the encoder's feed-forward units are kept. The others hardly respond to English speech."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtslu.recognize.parakeet.checkpoint import Weights
from rtslu.storage import MODELS, atomic_path

THINNING = MODELS / "thinning.npz"


class Units(NamedTuple):
    """Of one block."""

    kept: NDArray[np.bool_]
    offset: Weights  # What the others add to its output, on average.


def read_thinning(path: Path = THINNING) -> dict[str, Units]:
    with np.load(path) as file:
        rows = zip(file["blocks"], file["kept"], file["offsets"].astype(np.float32), strict=True)
        return {str(block): Units(kept, offset) for block, kept, offset in rows}


def write_thinning(blocks: Mapping[str, Units], path: Path = THINNING) -> None:
    kept, offsets = zip(*blocks.values(), strict=True)
    with atomic_path(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, blocks=list(blocks), kept=kept, offsets=np.array(offsets, np.float16))
