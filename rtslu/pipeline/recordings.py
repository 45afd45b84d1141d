"""Whole recordings, one turn each, through a session's engines."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from rtslu.audio.files import read_audio
from rtslu.audio.sources import Samples
from rtslu.audio.vad import Vad
from rtslu.errors import AudioError
from rtslu.frames import Context, Result, Situation
from rtslu.hypotheses import Recognition
from rtslu.pipeline.clips import MAX_CLIP_SECONDS, Clip, cut_turn
from rtslu.pipeline.engines import Round
from rtslu.pipeline.rehearing import rehear
from rtslu.pipeline.session import Session
from rtslu.pipeline.supervisor import Take
from rtslu.pipeline.tasks import in_thread
from rtslu.select.vote import Rehearings, is_sure, needs_rehearing

Recording = Path | str | Samples  # An array is 16 kHz mono.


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
        engines, options, interpreter = (
            self._session.engines,
            self._session.options,
            self._session.loaded.interpreter,
        )

        def decide(heard: Sequence[Recognition], in_doubt: bool = False, again: Rehearings = ()) -> Result:
            if not heard:
                return Result(status="rejected", reason="timeout")
            return interpreter.decide(
                heard, Situation(context), options.min_confidence, explain, in_doubt, again
            )

        take, began = Take(context, [clip.audio], is_whole=True), time.monotonic()
        deadline = await engines.deadline(take, None)
        late: tuple[str, ...] = ()
        # With no hurry, the backup's work is spent only on the turns that need it.
        async with Round(engines, take, deadline, eager=explain or deadline is not None) as asking:
            heard: Sequence[Recognition] = [] if explain else await asking.most_accurate()
            result = decide(heard)
            in_doubt = not is_sure(result.confidence)
            if in_doubt or result.reason == "timeout":
                hearing = await asking.all()
                heard, late = hearing.recognitions, hearing.late
                result = decide(heard, in_doubt)
        if deadline is None and needs_rehearing(result.confidence, heard):
            vote = partial(decide, heard, in_doubt)
            result = vote(await rehear(self._session, take, None, heard, vote))
        latency_ms = round(1000 * (time.monotonic() - began))
        return replace(result, late=late, speech=clip.speech, level_db=clip.level_db, latency_ms=latency_ms)


def _samples_of(recording: Recording) -> Samples:
    if isinstance(recording, Path | str):
        return read_audio(recording, MAX_CLIP_SECONDS)
    if recording.ndim != 1 or recording.dtype.kind != "f" or not np.isfinite(recording).all():
        raise AudioError("array: not one row of finite floats. Give 16 kHz mono samples from -1 to 1.")
    return recording.astype(np.float32, copy=False)
