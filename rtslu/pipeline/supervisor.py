"""One engine in a worker process that is started again whenever it dies or hangs."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass

import numpy as np

from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.errors import ModelError, RtsluError
from rtslu.frames import Context
from rtslu.hypotheses import Recognition
from rtslu.pipeline.lineup import EngineSpec
from rtslu.pipeline.process import WorkerGone, WorkerProcess
from rtslu.recognize.engine import Setup

log = logging.getLogger(__name__)

LOAD_LIMIT_SECONDS = 300
HANG_SECONDS = 10  # Beyond twice the audio's length, which even a slow machine does not need.
MAX_RESTART_DELAY_SECONDS = 30
_FORESEEN = 3
STEADY_SECONDS = 60  # A worker that lived this long was not failing from the start.


@dataclass(frozen=True, eq=False)
class Take:
    """Audio for the engines. Its owner may append to `frames`."""

    context: Context
    frames: list[Samples]
    is_whole: bool = False  # Then nothing will be appended.
    is_skimmed: bool = False  # By an engine that can.

    @property
    def seconds(self) -> float:
        return sum(map(len, self.frames)) / SAMPLE_RATE


class Supervisor:
    """Its owner runs `run`. A new process is brought up to date with the grammar and the take."""

    def __init__(self, spec: EngineSpec, on_change: Callable[[], None]) -> None:
        self.spec = spec
        # Seconds that a pass takes per second of audio, its fixed cost counted as one.
        self.slowness = spec.slowness
        self._on_change = on_change
        self._process: WorkerProcess | None = None
        self._up = asyncio.Event()
        self._lock = asyncio.Lock()
        self._setup: Setup | None = None
        self._take: Take | None = None
        self._fed = 0
        self._queued: list[Take] = []  # The whole ones that wait for the lock.

    @property
    def alive(self) -> bool:
        return self._process is not None

    async def wait_alive(self) -> None:
        await self._up.wait()

    async def run(self) -> None:
        """Raises ModelError if the engine cannot start the first time."""
        delay, first = 0.0, True
        while True:
            began = time.monotonic()
            try:
                ending = await self._live()
            except (WorkerGone, RtsluError, OSError) as error:
                if first:
                    raise self._cannot_start(error) from None
                ending = str(error)
            first = False
            if time.monotonic() - began > STEADY_SECONDS:
                delay = 0.0
            log.warning("the %s engine stopped (%s); starting it again", self.spec.name, ending)
            self._on_change()
            await asyncio.sleep(delay)
            delay = min(2 * delay + 0.5, MAX_RESTART_DELAY_SECONDS)

    async def configure(self, setup: Setup) -> list[str]:
        async with self._lock:
            warnings = []
            if self._process:
                self._take = None
                warnings = await self._process.call("configure", (setup,), LOAD_LIMIT_SECONDS)
            self._setup = setup
            return list(warnings)

    async def feed(self, take: Take) -> str | None:
        """Send what is new in the take, and return the words so far."""
        async with self._lock:
            return await self._catch_up(self._running(), take)

    async def anticipate(self, take: Take) -> None:
        async with self._lock:
            process = self._running()
            await self._catch_up(process, take)
            await process.call("anticipate", (), HANG_SECONDS + 2 * take.seconds)

    def forget(self) -> None:
        """The next request begins its take again, with no head start."""
        self._take = None

    async def recognize(self, take: Take, quick: bool = False) -> list[Recognition]:
        async with self._place_in_queue(take):
            process = self._running()
            await self._catch_up(process, take)
            if take.is_whole and self._queued and self.spec.anticipates:
                takes = take, *self._queued[:_FORESEEN]
                upcoming = [(np.concatenate(one.frames), one.is_skimmed) for one in takes]
                await process.call("foresee", (upcoming,), HANG_SECONDS)
            began = time.monotonic()
            arguments = (quick, take.is_skimmed) if self.spec.skims else (quick,)
            recognitions = await process.call("recognize", arguments, HANG_SECONDS + 2 * take.seconds)
            measured = (time.monotonic() - began) / (take.seconds + 1)
            # Quick to rise and slow to fall, since too short a budget costs more than too long a one.
            self.slowness = max(measured, 0.8 * self.slowness + 0.2 * measured)
            return list(recognitions)

    @asynccontextmanager
    async def _place_in_queue(self, take: Take) -> AsyncIterator[None]:
        if take.is_whole:
            self._queued.append(take)
        try:
            await self._lock.acquire()
        finally:
            if take.is_whole:
                self._queued.remove(take)
        try:
            yield
        finally:
            self._lock.release()

    def _running(self) -> WorkerProcess:
        if self._process is None:
            raise WorkerGone("it is starting again")
        return self._process

    async def _catch_up(self, process: WorkerProcess, take: Take) -> str | None:
        await process.settle()  # From here on a request is sent at once, so the counts below stay true.
        if self._take is not take:
            self._take, self._fed = take, 0
            await process.call("begin", (dict(take.context),), HANG_SECONDS)
        fresh, self._fed = take.frames[self._fed :], len(take.frames)
        if not fresh:
            return None
        samples = np.concatenate(fresh)
        words: str | None = await process.call(
            "feed", (samples,), HANG_SECONDS + 2 * len(samples) / SAMPLE_RATE
        )
        return words

    async def _live(self) -> str:
        process = await WorkerProcess.spawn()
        serving = asyncio.create_task(process.serve())
        try:
            await process.call(self.spec.factory, self.spec.arguments, LOAD_LIMIT_SECONDS)
            configured = None
            while self._setup and configured is not self._setup:
                configured = self._setup
                await process.call("configure", (configured,), LOAD_LIMIT_SECONDS)
            if self.spec.gives_way:
                process.give_way()
            self._process, self._take = process, None
            self._up.set()
            self._on_change()
            return await asyncio.shield(serving)
        finally:
            self._process = None
            self._up.clear()
            serving.cancel()
            await asyncio.wait([serving])

    def _cannot_start(self, error: Exception) -> RtsluError:
        if isinstance(error, RtsluError):
            return error
        return ModelError(
            f"the {self.spec.name} engine cannot start ({error}). "
            "Check the messages above and the free memory, or choose another with --engine."
        )
