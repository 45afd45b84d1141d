"""Audio files in any format that libsndfile reads."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Generator, Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
import soundfile

from rtslu.audio.convert import Converter
from rtslu.audio.sources import SAMPLE_RATE, Chunk, Samples
from rtslu.errors import AudioError

MIN_RATE, MAX_RATE = 4_000, 384_000
MAX_AMPLITUDE = 1_000  # Float files may pass full scale, but not by 60 dB.
BLOCK_SECONDS = 0.5
# A program that writes to a pipe cannot know the length, and claims about 2 or 4 GiB.
PLACEHOLDER_BYTES = 0x7F00_0000
UNKNOWN_FRAMES = 2**63 - 1
# libsndfile shortens a cut file without complaint, and says so only in its log.
_SHORT_DATA = re.compile(r"^\s*(?:data|SSND|Data Size|riff|Riff size)\s*: (\d+) \(should be (\d+)\)", re.M)
_SHORT_OGG = re.compile(r"lacks an end-of-stream bit|without an End-Of-Stream flag|Junk after the last page")


class FileSource:
    """A file as an AudioSource, read as fast as it is consumed."""

    live = False

    def __init__(self, path: Path | str) -> None:
        self._path = Path(path)
        self.name = str(path)

    async def chunks(self) -> AsyncIterator[Chunk]:
        blocks = read_blocks(self._path)
        while (samples := await asyncio.to_thread(next, blocks, None)) is not None:
            yield Chunk(samples)


def read_audio(path: Path | str, max_seconds: float = 600) -> Samples:
    """The file as 16 kHz mono. Reading stops just past `max_seconds`, so the length shows a longer file."""
    parts, count = [], 0
    with closing(read_blocks(Path(path))) as blocks:
        for samples in blocks:
            parts.append(samples)
            count += len(samples)
            if count > max_seconds * SAMPLE_RATE:
                break
    return np.concatenate(parts)


def read_blocks(path: Path) -> Generator[Samples]:
    with _open(path) as sound:
        if not MIN_RATE <= sound.samplerate <= MAX_RATE:
            raise AudioError(
                f"{path}: its sample rate is {sound.samplerate} Hz. Use {MIN_RATE} to {MAX_RATE} Hz."
            )
        try:
            yield from _decode(sound, path)
        except soundfile.LibsndfileError as error:
            raise _truncated(path) from error


def _open(path: Path) -> soundfile.SoundFile:
    try:
        if path.is_dir():
            raise AudioError(f"{path}: this is a folder. Name the audio files in it.")
        if path.is_file() and not path.stat().st_size:
            raise AudioError(f"{path}: the file is empty. Record or copy it again.")
        # Given a descriptor, libsndfile goes by the content and never by the name's ending.
        return soundfile.SoundFile(os.open(path, os.O_RDONLY))
    except OSError as error:
        raise AudioError(f"{path}: {error.strerror}. Check the path and its permissions.") from error
    except ValueError as error:
        raise AudioError(f"{str(path)!r}: this is not a file name.") from error
    except soundfile.LibsndfileError as error:
        raise AudioError(
            f"{path}: not audio that can be read ({error.error_string.rstrip('.')}). "
            "Convert it to WAV, FLAC, Ogg or MP3."
        ) from error


def _decode(sound: soundfile.SoundFile, path: Path) -> Iterator[Samples]:
    if _header_promises_more(sound.extra_info):
        raise _truncated(path)
    converter = Converter(sound.samplerate, sound.channels)
    size, count = int(sound.samplerate * BLOCK_SECONDS), 0
    while len(block := sound.read(size, dtype="float32", always_2d=True)):
        if not np.abs(block).max() <= MAX_AMPLITUDE:
            raise AudioError(
                f"{path}: samples near {count / sound.samplerate:.1f} s are NaN or far out of range. "
                "Export it again, scaled to between -1 and 1."
            )
        count += len(block)
        yield converter.convert(block)
    if sound.seekable() and count < sound.frames < UNKNOWN_FRAMES:
        raise _truncated(path)
    if not count:
        raise AudioError(f"{path}: the file holds no samples. Record or copy it again.")
    yield converter.convert(block, last=True)


def _header_promises_more(log: str) -> bool:
    sizes = [(int(claimed), int(found)) for claimed, found in _SHORT_DATA.findall(log)]
    # One byte may be missing: some programs leave out the padding after an odd length.
    return any(found + 1 < claimed < PLACEHOLDER_BYTES for claimed, found in sizes) or bool(
        _SHORT_OGG.search(log)
    )


def _truncated(path: Path) -> AudioError:
    return AudioError(f"{path}: the file is truncated or damaged. Record or copy it again.")
