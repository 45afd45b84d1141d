"""A microphone that outlives its device."""

import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import Any, cast

import numpy as np

from rtslu.audio import capture
from rtslu.audio.convert import Converter
from rtslu.audio.sources import Chunk, NoAudio
from rtslu.errors import AudioError

RETRY_SECONDS = 1.0
OPEN_SECONDS = 8.0
STALL_SECONDS = 3.0  # An idle PulseAudio source can take two seconds over its first block.
STALE_SECONDS = 5.0  # Older audio is dropped: a command that late must not be acted on.
ZEROS_SECONDS = 4.0  # Longer than any pause in a turn, since a noise gate also gives zeros.
ZEROS_REOPEN_SECONDS = 60.0  # Reopening revives a stuck device but is deaf for a moment, so it is rare.

_CAPTURE = (sys.executable, "-P", capture.__file__)
_CARD_NUMBER = re.compile(r" \((?:plug)?hw:\d+,\d+\)$")


def list_microphones() -> list[capture.Device]:
    """Each input's `number`, `name`, `channels`, `rate`, and whether it is the `default`."""
    devices: list[capture.Device] = _ask("list")["devices"]
    return devices


class Microphone:
    """An AudioSource that never ends. `device` is a number or part of a name; None is the default."""

    live = True

    def __init__(self, device: str | int | None = None) -> None:
        self._wanted = [] if device is None else [str(device)]
        self.name = "microphone" if device is None else str(device)
        self._dead = False  # Outlasts a reopening, so that a muted device does not seem to come back.

    def check(self) -> None:
        """Raise AudioError unless the microphone can be opened now. Call it before `chunks`."""
        self._remember(_ask("open", *self._wanted)["name"])

    async def chunks(self) -> AsyncGenerator[Chunk | NoAudio]:
        """Audio, or about once a second the reason why there is none."""
        interrupted = False
        while True:
            try:
                async with aclosing(self._without_dead_air(interrupted)) as items:
                    async for item in items:
                        yield item
            except AudioError as error:
                yield NoAudio(str(error))
                await asyncio.sleep(RETRY_SECONDS)
            interrupted = True

    async def _without_dead_air(self, interrupted: bool) -> AsyncGenerator[Chunk | NoAudio]:
        """Replace a long run of zeros by NoAudio, and end after a very long one."""
        sounded = reported = time.monotonic()
        async with aclosing(self._capture(interrupted)) as chunks:
            async for chunk in chunks:
                if chunk.samples.any():
                    sounded, self._dead = chunk.arrived, False
                elif chunk.arrived - sounded > ZEROS_REOPEN_SECONDS:
                    return
                elif chunk.arrived - sounded > ZEROS_SECONDS:
                    self._dead = True
                if not self._dead:
                    yield chunk
                elif chunk.arrived - reported >= RETRY_SECONDS:
                    reported = chunk.arrived
                    yield NoAudio(f"The microphone {self.name!r} delivers only zeros. Is it muted?")

    async def _capture(self, interrupted: bool) -> AsyncGenerator[Chunk]:
        """One opening of the device. It ends in AudioError."""
        command = (*_CAPTURE, "open", *self._wanted)
        try:
            # Its own session keeps Ctrl-C from looking like a lost device.
            process = await asyncio.create_subprocess_exec(
                *command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
            )
        except OSError as error:
            raise AudioError(f"The microphone cannot be opened: {error.strerror}.") from error
        pipe = cast(asyncio.StreamReader, process.stdout)
        try:
            opened = _parse(await asyncio.wait_for(pipe.readline(), OPEN_SECONDS))
            self._remember(opened["name"])
            async for chunk in _read_blocks(pipe, opened, interrupted):
                yield chunk
        except (TimeoutError, asyncio.IncompleteReadError) as error:
            raise AudioError(f"The microphone {self.name!r} gives no audio. Check its connection.") from error
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()

    def _remember(self, name: str) -> None:
        """Look for this device by name from now on, since numbers change when it is plugged in again."""
        self.name = name
        if self._wanted:
            self._wanted = [name, _CARD_NUMBER.sub("", name)]


async def _read_blocks(
    pipe: asyncio.StreamReader, opened: dict[str, Any], gap: bool
) -> AsyncGenerator[Chunk]:
    header, channels = capture.BLOCK_HEADER, opened["channels"]
    converter = Converter(opened["rate"], channels)
    while True:
        async with asyncio.timeout(STALL_SECONDS):
            block = await pipe.readexactly(header.size + 4 * channels * opened["frames"])
        arrived, lost = header.unpack_from(block)
        stale = time.monotonic() - arrived > STALE_SECONDS
        gap = gap or lost or stale
        if stale:
            continue
        samples = converter.convert(np.frombuffer(block[header.size :], np.float32).reshape(-1, channels))
        if len(samples):
            yield Chunk(samples, arrived, gap)
            gap = False


def _ask(*arguments: str) -> dict[str, Any]:
    with subprocess.Popen(
        [*_CAPTURE, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        try:
            return _parse(child.stdout.readline() if child.stdout else b"")
        finally:
            child.kill()


def _parse(line: bytes) -> dict[str, Any]:
    if not line:
        raise AudioError("The sound system does not answer. Check that ALSA or the sound server works.")
    answer: dict[str, Any] = json.loads(line)
    if "error" in answer:
        raise AudioError(answer["error"])
    return answer
