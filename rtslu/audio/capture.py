"""The process that talks to PortAudio: `capture.py list`, or `capture.py open [DEVICE...]`.

PortAudio fixes its device list at start-up, can hang or abort when a device goes, and lets ALSA write
to standard error. A process of its own contains all that, and keeps the daemon's GIL out of the callback.

It answers with a line of JSON. After `open`, blocks follow: a BLOCK_HEADER, then float32 frames.
It runs as a script and imports neither rtslu nor NumPy, to start quickly and stay small.
"""

import json
import queue
import signal
import struct
import sys
import time
from typing import Any

BLOCK_HEADER = struct.Struct("<d?")  # The monotonic arrival time, and whether audio was lost before.
BLOCK_SECONDS = 0.032  # One VAD frame: shorter blocks would only wait for the rest of theirs.
PREFERRED_RATE = 16_000  # Spares the resampler's delay where the device offers it.
MAX_CHANNELS = 2  # Sound servers offer dozens. The second matters when the first is dead.
QUEUE_BLOCKS = 100
WATCHDOG_SECONDS = 15  # Ends this process if it hangs and its parent is gone.

Device = dict[str, Any]


class Unavailable(Exception):
    """The message is for the user."""


def load_sounddevice() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise Unavailable(
            f"No microphone can be used: {error}. Install the libportaudio2 package."
        ) from error
    return sounddevice


def input_devices(sounddevice: Any) -> list[Device]:
    return [
        {
            "number": device["index"],
            "name": device["name"],
            "channels": device["max_input_channels"],
            "rate": round(device["default_samplerate"]),
            "default": device["index"] == sounddevice.default.device[0],
        }
        for device in sounddevice.query_devices()
        if device["max_input_channels"]
    ]


def matching(devices: list[Device], wanted: str) -> list[Device]:
    if wanted.isdecimal():
        return [device for device in devices if device["number"] == int(wanted)]
    exact = [device for device in devices if device["name"] == wanted]
    return exact or [device for device in devices if wanted.casefold() in device["name"].casefold()]


def choose(devices: list[Device], wanted: list[str]) -> Device:
    """The device that the first useful entry of `wanted` names, or the default if there are no entries."""
    if not wanted:
        if not devices:
            raise Unavailable("No microphone was found. Connect one, or use --input FILE.")
        return next((device for device in devices if device["default"]), devices[0])
    found = next(filter(None, (matching(devices, entry) for entry in wanted)), [])
    if len(found) == 1:
        return found[0]
    if found:
        names = ", ".join(f"{device['number']} ({device['name']})" for device in found)
        raise Unavailable(f"Several microphones match {wanted[-1]!r}: {names}. Give a number or a full name.")
    raise Unavailable(f"No microphone matches {wanted[-1]!r}. `rtslu devices` lists them.")


class Blocks:
    """A bounded queue that PortAudio's thread fills without ever waiting."""

    def __init__(self) -> None:
        self.queue: queue.Queue[bytes] = queue.Queue(QUEUE_BLOCKS)
        self._lost = False

    def add(self, frames: Any, _count: int, _times: Any, status: Any) -> None:
        header = BLOCK_HEADER.pack(time.monotonic(), self._lost or status.input_overflow)
        self._lost = self.queue.full()
        if not self._lost:
            self.queue.put(header + bytes(frames))


def start_stream(sounddevice: Any, device: Device, blocks: Blocks) -> Any:
    for channels in (min(device["channels"], MAX_CHANNELS), device["channels"]):
        for rate in (PREFERRED_RATE, device["rate"]):
            try:
                stream = sounddevice.RawInputStream(
                    device=device["number"],
                    samplerate=rate,
                    channels=channels,
                    dtype="float32",
                    blocksize=round(rate * BLOCK_SECONDS),
                    # Room for a busy machine. Each block is still delivered as soon as it is full.
                    latency=4 * BLOCK_SECONDS,
                    callback=blocks.add,
                )
                stream.start()
                return stream
            except sounddevice.PortAudioError as error:
                refusal = error.args[0]
    raise Unavailable(
        f"The microphone {device['name']!r} cannot be opened ({refusal}). Is another program using it?"
    )


def capture(sounddevice: Any, device: Device) -> None:
    blocks = Blocks()
    stream = start_stream(sounddevice, device, blocks)
    rate = round(stream.samplerate)
    answer({"name": device["name"], "rate": rate, "channels": stream.channels, "frames": stream.blocksize})
    while True:
        signal.alarm(WATCHDOG_SECONDS)
        sys.stdout.buffer.write(blocks.queue.get())
        sys.stdout.buffer.flush()


def answer(message: dict[str, Any]) -> None:
    print(json.dumps(message), flush=True)


def main(action: str, *wanted: str) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # End with the parent, at the next write.
    signal.alarm(WATCHDOG_SECONDS)
    try:
        sounddevice = load_sounddevice()
        devices = input_devices(sounddevice)
        if action == "list":
            answer({"devices": devices})
        else:
            capture(sounddevice, choose(devices, list(wanted)))
    except Unavailable as error:
        answer({"error": str(error)})


if __name__ == "__main__":
    main(*sys.argv[1:])
