"""The further hearings of a doubtful turn."""

from collections.abc import Callable, Sequence

import numpy as np

from rtslu.audio.variations import VARIATIONS
from rtslu.frames import Result
from rtslu.hypotheses import Recognition, Rehearings
from rtslu.pipeline.engines import Round
from rtslu.pipeline.session import Session
from rtslu.pipeline.supervisor import Take
from rtslu.select.vote import needs_rehearing


async def rehear(
    session: Session,
    take: Take,
    last_speech: float | None,
    first: Sequence[Recognition],
    result: Result,
    decide: Callable[[Rehearings], Result],
) -> tuple[Result, Rehearings]:
    """The `first` hearing's `result`, after as many more as can change it. One that is late ends them."""
    again: Rehearings = ()
    engines, frames = session.engines, take.frames[:]  # A live turn may grow meanwhile.
    while needs_rehearing(result.confidence, first, again):
        varied = Take(take.context, [VARIATIONS[len(again)](np.concatenate(frames))], is_whole=True)
        async with Round(
            engines, varied, await engines.deadline(varied, last_speech), patience=None
        ) as asking:
            if not (heard := await asking.most_accurate()):
                break
        again += (session.without_wake_phrase(heard)[1],)
        result = decide(again)
    return result, again
