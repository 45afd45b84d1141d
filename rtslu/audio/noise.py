"""How noisy a turn is."""

import numpy as np

from rtslu.audio.sources import Samples

_WINDOW = 512
_CLEAR_DB, _DROWNED_DB = 35, 15  # Between a turn's loud frames and its quiet ones.


def noisiness(samples: Samples) -> float:
    """From 0 to 1."""
    frames = samples[: len(samples) // _WINDOW * _WINDOW].reshape(-1, _WINDOW)
    if not len(frames):
        return 0.0
    quiet, loud = np.percentile(10 * np.log10(np.square(frames).mean(axis=1) + 1e-10), (15, 95))
    return float(np.interp(loud - quiet, (_DROWNED_DB, _CLEAR_DB), (1, 0)))
