"""`rtslu devices`."""

import json
import sys
import time
from contextlib import aclosing
from typing import Any

from rtslu.cli.output import print_line
from rtslu.cli.terminal import printable, tell

METER_WIDTH = 40
METER_FLOOR_DB = -70
METER_FALL_DB = 1.5  # Per block, so that the eye can follow.


async def devices(device: str | None = None, /, *, seconds: float = 10) -> None:
    """List the microphones. On a terminal, also show the level of one.

    Parameters
    ----------
    device
        The microphone to meter: its number, or part of its name. The default one if absent.
    seconds
        How long to show the meter.
    """
    from rtslu.audio.microphone import list_microphones

    found = list_microphones()
    for microphone in found:
        print_line(_describe(microphone) if sys.stdout.isatty() else json.dumps(microphone))
    if not found:
        tell("No microphone was found. Connect one, and check that this user may use it (the audio group).")
    elif sys.stdout.isatty():
        await _meter(device, seconds)


def _describe(microphone: dict[str, Any]) -> str:
    default = ", default" if microphone["default"] else ""
    return "{number:3}  {name} ({channels} channels, {rate} Hz".format_map(microphone) + f"{default})"


async def _meter(device: str | None, seconds: float) -> None:
    from rtslu.audio.microphone import Microphone
    from rtslu.audio.sources import Chunk, level_db

    microphone = Microphone(device)
    microphone.check()
    print_line(f"\nSpeak into {microphone.name}. Speech should reach -35 to -10 dB.")
    level, end = -100.0, time.monotonic() + seconds
    try:
        async with aclosing(microphone.chunks()) as chunks:
            async for chunk in chunks:
                if isinstance(chunk, Chunk):
                    level = max(level_db(chunk.samples), level - METER_FALL_DB)
                line = _bar(level) if isinstance(chunk, Chunk) else printable(chunk.reason)
                print(f"\r{line}\x1b[K", end="", flush=True)
                if time.monotonic() >= end:
                    break
    finally:
        print()


def _bar(level: float) -> str:
    filled = round(METER_WIDTH * (1 - min(level, 0) / METER_FLOOR_DB))
    return f"[{'#' * filled:{METER_WIDTH}}] {level:4.0f} dB"
