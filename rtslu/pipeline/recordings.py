"""Whole recordings, one turn each, through a session's engines."""

import asyncio
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from rtslu.audio.files import read_audio
from rtslu.audio.noise import noisiness
from rtslu.audio.sources import Samples
from rtslu.audio.vad import Vad
from rtslu.errors import AudioError
from rtslu.frames import Context, Result, Situation
from rtslu.hypotheses import Recognition, Rehearings
from rtslu.pipeline.clips import MAX_CLIP_SECONDS, Clip, cut_turn
from rtslu.pipeline.engines import Round
from rtslu.pipeline.rehearing import rehear
from rtslu.pipeline.session import Session
from rtslu.pipeline.supervisor import Take
from rtslu.pipeline.tasks import in_thread
from rtslu.select.vote import SURE, is_sure

Recording = Path | str | Samples  # An array is 16 kHz mono.
_Decide = Callable[..., Result]

_SENTENCE_SECONDS = 1.5
_CLEAR = 0.5  # Noisiness.


class Recordings:
    """Several may be in flight at once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._vad = Vad()
        self._cutting = asyncio.Lock()

    async def understand(self, recording: Recording, context: Context, explain: bool = False) -> Result:
        try:
            async with self._cutting:
                clip = await in_thread(lambda: cut_turn(_samples_of(recording), self._vad))
        except AudioError as error:
            result = Result(status="error", message=str(error))
        else:
            if isinstance(clip, Clip):
                result = await self._hear(clip, context, explain)
            else:
                result = Result(status="rejected", reason=clip)
        options = self._session.options
        source = str(recording) if isinstance(recording, Path | str) else "array"
        return replace(result, site=options.site, lifetime=options.lifetime, source=source, context=context)

    async def _hear(self, clip: Clip, context: Context, explain: bool) -> Result:
        interpreter, minimum = self._session.loaded.interpreter, self._session.options.min_confidence

        def decide(heard: Sequence[Recognition], in_doubt: bool = False, again: Rehearings = ()) -> Result:
            if not heard:
                return Result(status="rejected", reason="timeout")
            return interpreter.decide(heard, Situation(context), minimum, explain, in_doubt, again)

        take, began = Take(context, [clip.audio], is_whole=True), time.monotonic()
        skimmed = await self._skim(take, decide, explain) if self._may_skim(clip) else None
        result = skimmed or await self._hear_closely(take, decide, explain)
        latency_ms = round(1000 * (time.monotonic() - began))
        return replace(result, speech=clip.speech, level_db=clip.level_db, latency_ms=latency_ms)

    def _may_skim(self, clip: Clip) -> bool:
        """A skim blurs single sounds. Only a clear sentence of a narrow grammar makes up for that."""
        session, worker = self._session, self._session.engines.workers[-1]
        return (
            worker.spec.skims
            and worker.alive
            and session.options.budget_ms is None
            and session.loaded.interpreter.is_narrow
            and clip.speech[1] - clip.speech[0] >= _SENTENCE_SECONDS
            and noisiness(clip.audio) <= _CLEAR
        )

    async def _skim(self, take: Take, decide: _Decide, explain: bool) -> Result | None:
        """Only a command that it is sure of stands."""
        async with Round(
            self._session.engines, replace(take, is_skimmed=True), None, patience=None
        ) as asking:
            result = decide(await asking.most_accurate())
            if not (result.frames and result.confidence >= SURE):
                return None
            return decide((await asking.all()).recognitions) if explain else result

    async def _hear_closely(self, take: Take, decide: _Decide, explain: bool) -> Result:
        engines = self._session.engines
        deadline = await engines.deadline(take, None)
        late: tuple[str, ...] = ()
        # With no hurry, the backup's work is spent only on the turns that need it.
        patience = 0.0 if explain or deadline is not None else None
        async with Round(engines, take, deadline, patience) as asking:
            heard: Sequence[Recognition] = [] if explain else await asking.most_accurate()
            result = decide(heard)
            in_doubt = not is_sure(result.confidence)
            if in_doubt or result.reason == "timeout":
                hearing = await asking.all()
                heard, late = hearing.recognitions, hearing.late
                result = decide(heard, in_doubt)
        if deadline is None:
            result, _ = await rehear(
                self._session, take, None, heard, result, partial(decide, heard, in_doubt)
            )
        return replace(result, late=late)


def _samples_of(recording: Recording) -> Samples:
    if isinstance(recording, Path | str):
        return read_audio(recording, MAX_CLIP_SECONDS)
    if recording.ndim != 1 or recording.dtype.kind != "f" or not np.isfinite(recording).all():
        raise AudioError("array: not one row of finite floats. Give 16 kHz mono samples from -1 to 1.")
    return recording.astype(np.float32, copy=False)
