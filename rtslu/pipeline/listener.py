"""Audio in, events out, under a dialogue manager's control."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Coroutine
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.audio.sources import AudioSource, Chunk, NoAudio, Samples, level_db
from rtslu.audio.vad import Vad
from rtslu.frames import Context, Result, Situation, Value
from rtslu.hypotheses import Recognition
from rtslu.pipeline.controls import Deafness, Lapsing
from rtslu.pipeline.events import Answer, Applied, Event, State, Status
from rtslu.pipeline.floor import Floor
from rtslu.pipeline.options import Options
from rtslu.pipeline.session import Session
from rtslu.pipeline.tally import Tally
from rtslu.pipeline.tasks import failure_of, stop
from rtslu.pipeline.turns import Moment

log = logging.getLogger(__name__)

HEARTBEAT_SECONDS = 5.0
MAX_TALK_SECONDS = 30.0  # A button that is never released must not hold the floor.
_RELEASE_SECONDS = 0.15  # The last syllable is still on its way when the button comes up.
_MAX_EVENTS = 1000
_METER_FALL_DB = 1.5


class Listener:
    """Enter it with `async with`, which loads the models; the audio starts with `events` or `results`."""

    def __init__(self, domain: str | Path, source: AudioSource, options: Options | None = None) -> None:
        self._source = source
        self._session = Session(domain, options or Options(), source.live, self._report)
        self._floor = Floor(self._session, self._spawn, self._emit)
        self._mute = Lapsing(False, self._apply)
        self._context: Lapsing[Context] = Lapsing({}, self._apply)
        self._button = Lapsing(False, self._let_go)
        self._deafness = Deafness(self._session.options.echo_tail_ms, source.live)
        self._tally = Tally()
        self._events: asyncio.Queue[Event | BaseException | None] = asyncio.Queue()
        self._tasks: set[asyncio.Task[None]] = set()
        self._started = self._loaded = False
        self._no_audio: str | None = None
        self._vad = Vad()
        self._position = 0
        self.level_db = -100.0  # For a meter: it rises at once, and falls slowly.
        self._imposed: tuple[bool, Context] = False, {}
        self._rest: Samples = np.zeros(0, np.float32)

    async def __aenter__(self) -> Self:
        try:
            await self._session.start()
        except BaseException:
            await self._session.engines.close()
            raise
        self._loaded = True
        self._spawn(self._session.engines.watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        for timed in (self._mute, self._context, self._button):
            timed.stop()
        await stop(*self._tasks)
        await self._session.engines.close()

    async def events(self) -> AsyncIterator[Event]:
        """Everything that happens, until the audio ends."""
        if not self._started:
            self._started = True
            self._spawn(self._listen())
        while (event := await self._events.get()) is not None:
            if isinstance(event, BaseException):
                raise event
            yield event

    async def results(self) -> AsyncIterator[Result]:
        """One for each turn."""
        async for event in self.events():
            if isinstance(event, Answer):
                yield event.result

    @property
    def session(self) -> Session:
        return self._session

    def status(self) -> Status:
        state: State = "no-audio" if self._no_audio else "muted" if self._is_muted else "listening"
        lists = self._session.loaded.lists if self._loaded else {}
        return Status(
            state=state if self._started else "starting",
            reason=self._no_audio,
            source=self._source.name,
            engines=self._session.engines.alive,
            revision=self._floor.revision,
            mute=self._is_muted,
            context=self._floor.context,
            talking=self._floor.talking,
            lists={name: len(values.meanings) for name, values in lists.items()},
            level_db=self._tally.level_db,
            overflows=self._tally.overflows,
            missed_deadlines=self._session.engines.missed_deadlines,
            latency_ms=self._tally.latency_ms(),
            results=dict(self._tally.results),
        )

    async def set(
        self, *, mute: bool | None = None, context: Context | None = None, ttl_s: float | None = None
    ) -> Applied:
        """Cancels an open turn, unless it only renews what is in force."""
        if (
            ttl_s is None
            or mute not in (None, self._mute.value)
            or context not in (None, self._context.value)
        ):
            self._floor.drop("cancelled")
        if mute is not None:
            self._mute.set(mute, ttl_s)
        if context is not None:
            self._context.set(dict(context), ttl_s)
        self._apply()
        return Applied(self._floor.revision)

    def impose(self, mute: bool, context: Context, is_asking: bool) -> None:
        """Another protocol's wishes, which join those of `set`. An answer needs no wake phrase."""
        self._floor.is_asking = is_asking
        if self._imposed != (mute, context):
            self._imposed = mute, context
            if context:  # A turn that began before the question does not answer it.
                self._floor.drop("cancelled")
            self._apply()

    async def set_list(self, name: str, values: Value) -> Applied:
        """`values` is a list in the form that it has in a domain file."""
        return self._changed(await self._session.set_list(name, values))

    async def reload(self, domain: str | Path | None = None) -> Applied:
        return self._changed(await self._session.reload(domain))

    async def talk(self) -> Applied:
        self._button.set(True, MAX_TALK_SECONDS)
        self._floor.hold()
        self._report()
        return Applied(self._floor.revision)

    async def done(self) -> Applied:
        self._button.set(False, None)
        self._let_go()
        return Applied(self._floor.revision)

    async def cancel(self) -> Applied:
        self._button.set(False, None)
        self._floor.drop("cancelled")
        self._floor.talking = False
        self._report()
        return Applied(self._floor.revision)

    async def parse(self, text: str) -> Applied:
        """Answer typed text as if it had been said."""
        options, interpreter = self._session.options, self._session.loaded.interpreter
        situation = Situation(self._floor.context)
        result = interpreter.decide(
            [Recognition.typed(text)], situation, options.min_confidence, options.explain
        )
        self._floor.publish(replace(result, source="text", revision=self._floor.revision))
        return Applied(self._floor.revision)

    @property
    def _is_muted(self) -> bool:
        return self._mute.value or self._imposed[0]

    def _let_go(self) -> None:
        async def release() -> None:
            await asyncio.sleep(_RELEASE_SECONDS)
            if not self._button.value:
                await self._floor.release()
                self._report()

        self._spawn(release())

    def _apply(self) -> None:
        if self._is_muted:
            self._floor.drop("cancelled")
        self._deafness.set(self._is_muted)
        self._floor.context = {**self._context.value, **self._imposed[1]}
        self._changed([])

    def _changed(self, warnings: list[str]) -> Applied:
        self._floor.revision += 1
        self._report()
        return Applied(self._floor.revision, tuple(warnings))

    async def _listen(self) -> None:
        self._report()
        next_beat = time.monotonic() + HEARTBEAT_SECONDS
        async for item in self._source.chunks():
            reason = item.reason if isinstance(item, NoAudio) else None
            if reason != self._no_audio:
                log.warning("%s", reason) if reason else log.info("the audio is back")
                self._no_audio = reason
                self._floor.drop("audio-gap")
                self._report()
            if isinstance(item, Chunk):
                await self._take_in(item)
            if time.monotonic() >= next_beat:
                next_beat = time.monotonic() + HEARTBEAT_SECONDS
                self._tally.beat()
                self._report()
            while not self._source.live and self._events.qsize() > _MAX_EVENTS / 2:
                await asyncio.sleep(0.05)
        await self._floor.finish()
        self._events.put_nowait(None)

    async def _take_in(self, chunk: Chunk) -> None:
        if chunk.gap:
            self._tally.overflows += 1
            self._floor.note_gap()
        samples = np.concatenate([self._rest, chunk.samples])
        unusable = len(self._rest) + lost if (lost := self._deafness.covered(chunk)) else 0
        whole = len(samples) - len(samples) % FRAME_SAMPLES
        self._rest = (
            samples[whole:] * (np.arange(whole, len(samples)) >= unusable) if lost else samples[whole:]
        )
        for start in range(0, whole, FRAME_SAMPLES):
            frame = samples[start : start + FRAME_SAMPLES]
            self._position += FRAME_SAMPLES
            level = level_db(frame)
            self._tally.note_level(level)
            self.level_db = max(self.level_db - _METER_FALL_DB, level)
            if start < unusable or self._is_muted:
                self._vad.forget()
                continue
            speech = self._vad.is_speech(frame)
            if self._floor.background.active:
                speech = self._floor.background.is_foreground(speech, level)
            await self._floor.hear(
                Moment(frame, speech, self._position, self._vad.probability), chunk.arrived
            )

    def _report(self) -> None:
        if self._started:
            self._emit(self.status())

    def _emit(self, event: Event) -> None:
        if isinstance(event, Answer):
            self._tally.count(event.result)
            source = event.result.source or self._source.name
            results = {name: replace(getattr(event, name), source=source) for name in ("result", "shareable")}
            event = replace(event, **results)
        if self._events.qsize() < _MAX_EVENTS / (1 if isinstance(event, Answer) else 1.5):
            self._events.put_nowait(event)
        elif isinstance(event, Answer):
            log.warning("dropped result %s: nothing is reading the events", event.result.id)

    def _spawn(self, job: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if error := failure_of(task):
            self._events.put_nowait(error)
