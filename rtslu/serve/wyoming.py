"""A Wyoming server for speech-to-text and intents, as Home Assistant uses them."""

import asyncio
import logging
from contextlib import closing, suppress
from importlib.metadata import version
from typing import Any

import numpy as np
import soxr
from wyoming import info
from wyoming.asr import Transcript
from wyoming.audio import AudioChunk
from wyoming.error import Error
from wyoming.event import Event, async_read_event, async_write_event
from wyoming.intent import Entity, Intent, IntentsStart, IntentsStop, NotRecognized

from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.errors import RtsluError
from rtslu.pipeline.recordings import Recordings
from rtslu.pipeline.session import Session

MAX_AUDIO_SECONDS = 120
_MAX_EVENT_BYTES = 16_000_000
_CREDIT = info.Attribution(name="rtslu", url="")

log = logging.getLogger(__name__)


class _BoundedReader(asyncio.StreamReader):
    async def readexactly(self, n: int) -> bytes:
        if n > _MAX_EVENT_BYTES:
            raise RtsluError(f"an event is over {_MAX_EVENT_BYTES:,} bytes. Send smaller chunks.")
        return await super().readexactly(n)


class Wyoming:
    def __init__(self, session: Session) -> None:
        self._session, self._recordings = session, Recordings(session)

    async def listen(self, host: str, port: int) -> asyncio.Server:
        try:
            return await asyncio.get_running_loop().create_server(
                lambda: asyncio.StreamReaderProtocol(_BoundedReader(), self._converse), host, port
            )
        except OSError as error:
            raise RtsluError(
                f"cannot serve on {host}:{port}: {error.strerror}. Choose another --host or --port."
            ) from None

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        chunks: list[AudioChunk] = []
        with closing(writer), suppress(OSError, EOFError, asyncio.CancelledError):
            try:
                while event := await async_read_event(reader):
                    for reply in await self._answer(event, chunks):
                        await async_write_event(reply.event(), writer)
            except (RtsluError, KeyError, TypeError, ValueError, AttributeError) as error:
                cause = str(error) if isinstance(error, RtsluError) else f"a malformed event ({error})"
                await async_write_event(Error(cause).event(), writer)

    async def _answer(self, event: Event, chunks: list[AudioChunk]) -> list[Any]:
        match event.type:
            case "describe":
                return [self._describe()]
            case "audio-start":
                chunks.clear()
            case "audio-chunk" if (chunk := AudioChunk.from_event(event)).audio:
                _add(chunks, chunk)
            case "audio-stop":
                result = await self._recordings.understand(_samples(chunks), {})
                chunks.clear()
                # Home Assistant would act on any text, so a rejection has none.
                return [Transcript(result.text if result.frames else "", language=self._language)]
            case "recognize":
                return self._recognize(str(event.data["text"]), dict(event.data.get("context") or {}))
        return []

    def _recognize(self, text: str, context: dict[str, Any]) -> list[Any]:
        result = self._session.loaded.interpreter.parse(text, context, self._session.options.min_confidence)
        intents = [
            Intent(frame.intent, [Entity(*slot) for slot in frame.slots.items()]) for frame in result.frames
        ]
        return [IntentsStart(), *intents, IntentsStop()] if intents[1:] else intents or [NotRecognized()]

    @property
    def _language(self) -> str:
        return self._session.loaded.interpreter.grammar.language.code

    def _describe(self) -> info.Info:
        about: dict[str, Any] = {
            "name": "rtslu",
            "attribution": _CREDIT,
            "installed": True,
            "description": "Hears the commands of one domain",
            "version": version("rtslu"),
        }
        return info.Info(
            asr=[info.AsrProgram(**about, models=[info.AsrModel(**about, languages=[self._language])])],
            intent=[
                info.IntentProgram(**about, models=[info.IntentModel(**about, languages=[self._language])])
            ],
        )


def _add(chunks: list[AudioChunk], chunk: AudioChunk) -> None:
    if chunk.width not in (2, 4) or not 1 <= chunk.channels <= 8 or not 8000 <= chunk.rate <= 192_000:
        raise RtsluError("send 16- or 32-bit audio, of 1 to 8 channels, at 8 to 192 kHz.")
    first = chunks[0] if chunks else chunk
    if (chunk.rate, chunk.width, chunk.channels) != (first.rate, first.width, first.channels):
        raise RtsluError("the audio's format changed. Send audio-start first.")
    chunk.timestamp = (chunks[-1].timestamp or 0) + chunk.samples if chunks else chunk.samples  # In samples.
    if chunk.timestamp > MAX_AUDIO_SECONDS * chunk.rate:
        raise RtsluError(f"the audio is over {MAX_AUDIO_SECONDS} s. Send one command at a time.")
    chunks.append(chunk)


def _samples(chunks: list[AudioChunk]) -> Samples:
    if not chunks:
        return np.zeros(0, np.float32)
    first = chunks[0]
    pcm = np.frombuffer(b"".join(chunk.audio for chunk in chunks), f"<i{first.width}").reshape(
        -1, first.channels
    )
    mono = (pcm.mean(axis=1) / 2 ** (8 * first.width - 1)).astype(np.float32)
    return np.asarray(mono if first.rate == SAMPLE_RATE else soxr.resample(mono, first.rate, SAMPLE_RATE))
