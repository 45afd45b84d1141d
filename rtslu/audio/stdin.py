"""Raw 16 kHz mono s16le on standard input."""

import asyncio
import os
import select
from collections.abc import AsyncIterator

import numpy as np

from rtslu.audio.sources import Chunk
from rtslu.errors import AudioError

READ_BYTES = 16_000  # Half a second. A pipe gives what it has, so this adds no delay.


class StdinSource:
    """Reads only when asked, so a fast writer waits; and uses no thread, so it can always be cancelled."""

    name = "stdin"
    live = False

    def __init__(self, descriptor: int = 0) -> None:
        self._descriptor = descriptor

    async def chunks(self) -> AsyncIterator[Chunk]:
        pending = b""
        while data := await self._read():
            pending += data
            if count := len(pending) // 2:
                yield Chunk((np.frombuffer(pending, "<i2", count) / 32768).astype(np.float32))
                pending = pending[2 * count :]

    async def _read(self) -> bytes:
        await asyncio.sleep(0)  # A file is always ready, and must not starve the other tasks.
        try:
            if not select.select([self._descriptor], [], [], 0)[0]:
                await self._readable()
            return os.read(self._descriptor, READ_BYTES)
        except OSError as error:
            raise AudioError(
                f"Standard input cannot be read: {error.strerror}. Pipe raw 16 kHz mono s16le audio into it."
            ) from error

    async def _readable(self) -> None:
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._descriptor, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(self._descriptor)
