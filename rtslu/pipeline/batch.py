"""Recordings, one turn each, through the engines as fast as they go."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Coroutine, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rtslu.audio.files import read_audio
from rtslu.audio.sources import Samples
from rtslu.audio.vad import Vad
from rtslu.domain.grammar import Grammar
from rtslu.domain.ngram import Trigram
from rtslu.errors import AudioError
from rtslu.frames import Context, Reason, Result, Situation
from rtslu.hypotheses import Recognition
from rtslu.pipeline.clips import MAX_CLIP_SECONDS, Clip, cut_turn
from rtslu.pipeline.engines import Engines, Round
from rtslu.pipeline.options import Options
from rtslu.pipeline.supervisor import Take
from rtslu.pipeline.tasks import in_thread, stop, together
from rtslu.select.interpreter import Interpreter, load_interpreter

log = logging.getLogger(__name__)

OVERLAP = 4  # Recordings in flight: enough that no engine waits for the other, or for the next file.

Recording = Path | str | Samples  # An array is 16 kHz mono.


@dataclass(frozen=True, kw_only=True)
class Heard:
    """What the engines made of one recording. With a `reason` or an `error` there are no recognitions."""

    source: str
    context: Context
    recognitions: tuple[Recognition, ...] = ()
    late: tuple[str, ...] = ()
    reason: Reason | None = None
    error: str | None = None
    clip: Clip | None = None
    seconds_waited: float = 0.0


def recognize_all(
    grammar: Grammar,
    trigram: Trigram,
    items: Iterable[tuple[Recording, Context]],
    options: Options | None = None,
) -> Generator[Heard, None, None]:
    """One Heard per item, in order. The engines run until the generator ends or is closed."""
    with _batch(options or Options()) as batch:
        batch.run(batch.engines.start())
        yield from batch.hear(grammar, trigram, items)


def understand_files(
    domain: str | Path,
    recordings: Iterable[Recording],
    options: Options | None = None,
    context: Context | None = None,
) -> Generator[Result, None, None]:
    """One result per recording, in order. A file that cannot be read gives an `error` result."""
    options = options or Options()
    with _batch(options) as batch:
        loaded: list[Interpreter] = []
        batch.run(together(batch.engines.start(), in_thread(lambda: loaded.append(load_interpreter(domain)))))
        (interpreter,) = loaded
        items = ((recording, context or {}) for recording in recordings)
        for heard in batch.hear(interpreter.grammar, interpreter.trigram, items):
            yield result_of(heard, interpreter, options)


def result_of(heard: Heard, interpreter: Interpreter, options: Options) -> Result:
    began = time.monotonic()
    if heard.error:
        result = Result(status="error", message=heard.error)
    elif heard.reason:
        result = Result(status="rejected", reason=heard.reason)
    else:
        situation = Situation(heard.context)
        result = interpreter.decide(heard.recognitions, situation, options.min_confidence, options.explain)
    return replace(
        result,
        site=options.site,
        lifetime=options.lifetime,
        source=heard.source,
        context=heard.context,
        speech=heard.clip.speech if heard.clip else None,
        level_db=heard.clip.level_db if heard.clip else None,
        late=heard.late,
        latency_ms=round(1000 * (heard.seconds_waited + time.monotonic() - began)),
    )


class _Batch:
    """The event loop runs only while the caller waits for the next item."""

    def __init__(self, runner: asyncio.Runner, options: Options) -> None:
        self.engines = Engines(options)
        self._runner = runner
        # With a budget, a recording must not spend it queueing behind another.
        self._overlap = OVERLAP if options.budget_ms is None else 1
        self._pending: deque[asyncio.Task[Heard]] = deque()
        self._vad = Vad()
        self._cutting = asyncio.Lock()

    def run(self, job: Coroutine[Any, Any, None]) -> None:
        self._runner.run(job)

    def hear(
        self, grammar: Grammar, trigram: Trigram, items: Iterable[tuple[Recording, Context]]
    ) -> Iterator[Heard]:
        for warning in self._runner.run(self.engines.configure(grammar, trigram)):
            log.warning("%s", warning)
        for recording, context in items:
            self._pending.append(self._runner.get_loop().create_task(self._hear(recording, context)))
            if len(self._pending) == self._overlap:
                yield self._runner.run(self._next())
        while self._pending:
            yield self._runner.run(self._next())

    def close(self) -> None:
        self.run(stop(*self._pending))
        self.run(self.engines.close())

    async def _next(self) -> Heard:
        return await self._pending.popleft()

    async def _hear(self, recording: Recording, context: Context) -> Heard:
        heard = Heard(
            source=str(recording) if isinstance(recording, Path | str) else "array", context=context
        )
        try:
            async with self._cutting:
                clip = await in_thread(lambda: cut_turn(_samples_of(recording), self._vad))
        except AudioError as error:
            return replace(heard, error=str(error))
        if isinstance(clip, str):
            return replace(heard, reason=clip)
        take, began = Take(context, [clip.audio]), time.monotonic()
        async with Round(self.engines, take, await self.engines.deadline(take, None)) as asking:
            hearing = await asking.all()
        return replace(
            heard,
            recognitions=hearing.recognitions,
            late=hearing.late,
            reason=None if hearing.recognitions else "timeout",
            clip=clip,
            seconds_waited=time.monotonic() - began,
        )


@contextmanager
def _batch(options: Options) -> Iterator[_Batch]:
    with asyncio.Runner() as runner, closing(_Batch(runner, options)) as batch:
        yield batch


def _samples_of(recording: Recording) -> Samples:
    if isinstance(recording, Path | str):
        return read_audio(recording, MAX_CLIP_SECONDS)
    if recording.ndim != 1 or recording.dtype.kind != "f" or not np.isfinite(recording).all():
        raise AudioError("array: not one row of finite floats. Give 16 kHz mono samples from -1 to 1.")
    return recording.astype(np.float32, copy=False)
