"""What an interpreter made of a labelled turn."""

from dataclasses import dataclass

from rtslu.corpus import Utterance
from rtslu.domain.language import Language
from rtslu.evaluate.turns import Turn
from rtslu.frames import Result, meaning_of
from rtslu.hypotheses import TYPED
from rtslu.select.interpreter import Interpreter
from rtslu.select.slate import Meaning, Slate


@dataclass(frozen=True, eq=False)
class Outcome:
    utterance: Utterance
    language: Language
    result: Result
    guess: Result  # At a minimum confidence of 0.
    modules: dict[str, Meaning]
    transcripts: dict[str, str]  # Each recognizer's best sentence.

    @property
    def truth(self) -> Meaning:
        return meaning_of(self.utterance.frames or ())

    @property
    def is_exact(self) -> bool:
        return meaning_of(self.result.frames) == self.truth


def outcome_of(
    interpreter: Interpreter, turn: Turn, min_confidence: float | None = None, slate: Slate | None = None
) -> Outcome:
    if turn.reason:
        rejection = Result(status="rejected", reason=turn.reason)
        return Outcome(turn.utterance, interpreter.grammar.language, rejection, rejection, {}, {})
    situation = turn.utterance.situation()
    slate = slate or interpreter.slate(turn.recognitions, situation)
    judgement = interpreter.judge(turn.recognitions, situation, again=turn.again, slate=slate)
    result = interpreter.choose(judgement, min_confidence)
    heard = (one for one in turn.recognitions if one.name != TYPED)
    return Outcome(
        turn.utterance,
        interpreter.grammar.language,
        result,
        result if result.frames else interpreter.choose(judgement, 0.0),
        {candidate.module: candidate.meaning for candidate in slate.candidates},
        {one.name: one.hypotheses[0].text if one.hypotheses else "" for one in heard},
    )
