"""What a turn would be answered with if it ended here, and how long that must wait."""

import math
from dataclasses import dataclass

from rtslu.domain.grammar import Grammar
from rtslu.frames import Result
from rtslu.hypotheses import GRAMMAR_RECOGNIZER, Recognition, Rehearings, spoken_by
from rtslu.pipeline.closing import UNFINISHED_MS, is_unfinished, least_silence_ms, silence_needed_ms
from rtslu.pipeline.turns import Turn, samples_in
from rtslu.select.vote import needs_rehearing
from rtslu.understand.urgent import Alarm

_WORD_AND_PAUSE_SECONDS = 0.64
_WORTH_THE_WAIT = 0.8  # Above this a vote seldom changes the answer, and a live user waits for it.


@dataclass(frozen=True)
class Opinion:
    result: Result
    recognitions: tuple[Recognition, ...] = ()
    silence: int = 0  # That would end it, in samples.
    woken: bool = False
    urgent: bool = False
    unfinished: bool = False
    again: Rehearings = ()
    is_drowned: bool = False
    least_silence: int = 0  # The domain's own, which the stopwatch cannot shorten.

    @property
    def is_contested(self) -> bool:
        confidence = self.result.confidence
        return confidence < _WORTH_THE_WAIT and needs_rehearing(confidence, self.recognitions)

    @property
    def trailing_seconds(self) -> float:
        """Of audio, from the last word of a sentence that could go on. Only the neural engine tells."""
        grammar = spoken_by(GRAMMAR_RECOGNIZER, self.recognitions)
        return grammar.trailing if grammar and (self.silence or self.least_silence) else math.inf

    @property
    def may_be_cut_off(self) -> bool:
        return self.trailing_seconds < _WORD_AND_PAUSE_SECONDS

    @property
    def doubtful(self) -> bool:
        """Hearing it again, with the tail, might change it."""
        may_run_on = bool(self.result.frames) and self.trailing_seconds < math.inf
        may_lack_words = self.unfinished or (self.is_drowned and may_run_on)
        return may_lack_words or self.result.reason == "low-confidence" or self.is_contested


def opinion_on(
    grammar: Grammar,
    result: Result,
    recognitions: tuple[Recognition, ...],
    turn: Turn,
    again: Rehearings = (),
) -> Opinion:
    """`grammar` is the part in force."""
    unfinished = is_unfinished(grammar, result, recognitions)
    is_drowned = turn.is_drowned
    silence = samples_in(
        UNFINISHED_MS if unfinished else silence_needed_ms(grammar, result, turn.hesitated, is_drowned)
    )
    urgent = bool(result.frames) and all(frame.intent in grammar.domain.urgent for frame in result.frames)
    return Opinion(
        result,
        recognitions,
        silence,
        urgent=urgent,
        unfinished=unfinished,
        again=again,
        is_drowned=is_drowned,
        least_silence=samples_in(least_silence_ms(grammar, result)),
    )


def alarmed(alarm: Alarm) -> Opinion:
    result = Result(
        status="understood",
        frames=alarm.frames,
        text=alarm.text,
        confidence=alarm.confidence,
        chosen=f"{alarm.recognizer}+urgent",
    )
    return Opinion(result, urgent=True)
