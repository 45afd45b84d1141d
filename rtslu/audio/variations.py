"""The same speech, changed just enough that the neural model makes other mistakes."""

from collections.abc import Callable

import numpy as np
import soxr

from rtslu.audio.sources import SAMPLE_RATE, Samples

Variation = Callable[[Samples], Samples]
_HALF_A_FRAME = SAMPLE_RATE * 40 // 1000


def delayed(samples: Samples) -> Samples:
    """Mirrored, since digital silence would upset the features' normalisation."""
    return np.pad(samples, (_HALF_A_FRAME, 0), "reflect")


def hastened(samples: Samples) -> Samples:
    faster: Samples = soxr.resample(samples, 11, 10)
    return faster


VARIATIONS = (delayed, hastened)
