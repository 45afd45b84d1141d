"""What the dialogue manager has set."""

import asyncio
import time
from collections.abc import Callable

from rtslu.audio.sources import SAMPLE_RATE, Chunk


class Lapsing[T]:
    """A value that goes back to the last one set for good, unless it is renewed in time."""

    def __init__(self, value: T, on_lapse: Callable[[], None]) -> None:
        self.value = self._standing = value
        self._on_lapse = on_lapse
        self._timer: asyncio.TimerHandle | None = None

    def set(self, value: T, ttl_s: float | None) -> None:
        self.stop()
        self.value = value
        if ttl_s is None:
            self._standing = value
        else:
            self._timer = asyncio.get_running_loop().call_later(ttl_s, self._lapse)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _lapse(self) -> None:
        self.value = self._standing
        self._on_lapse()


class Deafness:
    """A mute and the echo after it. Audio is judged by when it arrived, not when it is read."""

    def __init__(self, tail_ms: int, live: bool) -> None:
        self._tail_seconds, self._live = tail_ms / 1000, live
        self._muted = False
        self._until = 0.0
        self._tail_left = 0.0

    def set(self, muted: bool) -> None:
        if self._muted and not muted:
            self._until, self._tail_left = time.monotonic() + self._tail_seconds, self._tail_seconds
        self._muted = muted

    def covered(self, chunk: Chunk) -> int:
        """How many of the chunk's first samples must not be used."""
        if self._muted:
            return len(chunk.samples)
        seconds = len(chunk.samples) / SAMPLE_RATE
        if self._live:
            return round(min(max(self._until - chunk.arrived + seconds, 0), seconds) * SAMPLE_RATE)
        # A file or a pipe may run ahead of the clock, so its tail is counted in samples.
        lost = min(seconds, self._tail_left) if chunk.arrived < self._until else 0.0
        self._tail_left -= lost
        return round(lost * SAMPLE_RATE)
