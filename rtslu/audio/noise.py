"""How noisy a turn is."""

from collections.abc import Sequence

import numpy as np

from rtslu.audio.sources import Samples, level_db

_WINDOW = 512
_CLEAR_DB, _DROWNED_DB = 35, 15  # Between a turn's loud frames and its quiet ones.


def noisiness(samples: Samples) -> float:
    """From 0 to 1."""
    frames = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    return noisiness_of_levels([level_db(frame) for frame in frames])


def noisiness_of_levels(levels_db: Sequence[float]) -> float:
    if not levels_db:
        return 0.0
    quiet, loud = np.percentile(levels_db, (15, 95))
    return float(np.interp(loud - quiet, (_DROWNED_DB, _CLEAR_DB), (1, 0)))
