"""The log-mel features that Parakeet was trained on."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
HOP = 160
_WINDOW = 400
_FFT = 512
_PREEMPHASIS = 0.97
_LOG_FLOOR = 2.0**-24
_SPEECH_KEPT, _SILENCE_KEPT = 0.58, 0.1  # With less, too many turns need an ordinary pass as well.


def log_mel(samples: NDArray[np.float32], bins: int) -> NDArray[np.float32]:
    """One row for each 10 ms, every bin normalised over the whole clip. Needs at least two rows."""
    emphasised = np.append(samples[0], samples[1:] - _PREEMPHASIS * samples[:-1])
    windows = sliding_window_view(np.pad(emphasised, _WINDOW // 2), _WINDOW)[::HOP][: len(samples) // HOP]
    power = np.abs(np.fft.rfft(windows * np.hanning(_WINDOW), _FFT)) ** 2
    places, weights, starts = _mel_filters(bins)
    # Not `@`: it wakes the BLAS threads, which then spin on the cores that the network needs.
    logs = np.log(np.add.reduceat(power[:, places] * weights, starts, axis=1) + _LOG_FLOOR)
    normalised: NDArray[np.float64] = (logs - logs.mean(axis=0)) / (logs.std(axis=0, ddof=1) + 1e-5)
    return normalised.astype(np.float32)


def hurried(features: NDArray[np.float32]) -> NDArray[np.float32]:
    """Some of the rows, as if the speech were faster and the silence nearly gone."""
    energy = np.convolve(features.mean(axis=1), np.full(5, 0.2), "same")
    nearby = sliding_window_view(np.pad(energy, 4, "edge"), 9).max(axis=1)
    quiet, loud = np.percentile(energy, (5, 90))
    shares = np.interp(nearby, (quiet, 0.6 * quiet + 0.4 * loud), (_SILENCE_KEPT, _SPEECH_KEPT))
    return features.compress(np.diff(np.floor(shares.cumsum()), prepend=-1) > 0, axis=0)


@cache
def _mel_filters(bins: int) -> tuple[NDArray[np.intp], NDArray[np.float64], NDArray[np.intp]]:
    """Triangles of equal area on Slaney's scale, which is linear up to 1 kHz (15 mel), then logarithmic.

    They come end to end: the frequencies under them, their heights there, and where each triangle starts.
    """
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2 / 1000) / step, bins + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(_FFT, 1 / SAMPLE_RATE)
    corners = sliding_window_view(edges, 3)
    filters = np.array([np.interp(hertz, at, (0, 2 / (at[2] - at[0]), 0)) for at in corners])
    rows, places = filters.nonzero()
    return places, filters[rows, places], np.searchsorted(rows, np.arange(bins))
