"""A doubtful turn is heard up to three times, and each answer gets the mean of its confidences."""

from collections.abc import Sequence
from dataclasses import replace

from rtslu.audio.variations import VARIATIONS
from rtslu.frames import DEFAULT_MIN_CONFIDENCE
from rtslu.hypotheses import GRAMMAR_RECOGNIZER, Recognition
from rtslu.select.selector import Contender, Judgement
from rtslu.select.slate import Meaning

Rehearings = tuple[tuple[Recognition, ...], ...]  # By the neural engine, of each variation in turn.

_SURELY_NOT, _SURE = 0.02, 0.9
_NEAR_GAP = 0.4  # Nats for each letter, behind the best free path.


def is_sure(confidence: float) -> bool:
    """That there is this command, or that there is none."""
    return not _SURELY_NOT < confidence < _SURE


def needs_rehearing(confidence: float, first: Sequence[Recognition], again: Rehearings = ()) -> bool:
    """`confidence` is that of all the hearings so far."""
    if again:
        left, total = len(VARIATIONS) - len(again), confidence * (1 + len(again))
        return total < DEFAULT_MIN_CONFIDENCE * (1 + len(VARIATIONS)) <= total + left
    grammar = next((one for one in first if one.name == GRAMMAR_RECOGNIZER and one.seconds), None)
    # One misheard word can veto a sentence that fits well.
    return bool(grammar and confidence < _SURE and (confidence > _SURELY_NOT or _fits_well(grammar)))


def _fits_well(grammar: Recognition) -> bool:
    return any(
        (grammar.verification or 0) - (best.acoustic or 0) < _NEAR_GAP * len(best.text)
        for best in grammar.hypotheses[:1]
    )


def pooled(hearings: Sequence[Judgement]) -> Judgement:
    """The hearing that is surest of the winner, with every answer's mean confidence."""
    means: dict[Meaning, Contender] = {}
    answers = (one for hearing in hearings for one in hearing.ranked)
    for one in sorted(answers, key=lambda one: -one.confidence):
        surest = means.get(one.meaning) or replace(one, confidence=0.0)
        means[one.meaning] = replace(surest, confidence=surest.confidence + one.confidence / len(hearings))
    winners = [(means[one.winner.meaning], one) for one in hearings if one.winner]
    if not winners:
        return hearings[0]
    winner, chosen = max(winners, key=lambda pair: (pair[0].confidence, pair[1].confidence))
    others = sorted((one for one in means.values() if one is not winner), key=lambda one: -one.confidence)
    capped = (replace(one, confidence=min(one.confidence, winner.confidence)) for one in others)
    return replace(chosen, winner=winner, ranked=[winner, *capped])
