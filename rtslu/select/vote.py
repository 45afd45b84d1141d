"""A doubtful turn is heard up to three times, and each answer gets the mean of its confidences."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from rtslu.audio.variations import VARIATIONS
from rtslu.frames import DEFAULT_MIN_CONFIDENCE
from rtslu.hypotheses import (
    GRAMMAR_RECOGNIZER,
    OPEN_RECOGNIZER,
    SAME_SOUND_GAP,
    Recognition,
    Rehearings,
    spoken_by,
)
from rtslu.select.selector import Contender, Judgement
from rtslu.select.slate import Meaning

_SURELY_NOT, SURE = 0.02, 0.9
_NEAR_GAP = 0.4  # For each letter.
_CLEARLY_HEARD = 0.8


def is_sure(confidence: float) -> bool:
    """That there is this command, or that there is none."""
    return not _SURELY_NOT < confidence < SURE


def needs_rehearing(confidence: float, first: Sequence[Recognition], again: Rehearings = ()) -> bool:
    """`confidence` is that of all the hearings so far."""
    if again:
        left, total = len(VARIATIONS) - len(again), confidence * (1 + len(again))
        return total < DEFAULT_MIN_CONFIDENCE * (1 + len(VARIATIONS)) <= total + left
    grammar = spoken_by(GRAMMAR_RECOGNIZER, first)
    if not grammar or confidence >= SURE:
        return False
    # One misheard word can veto a sentence that fits well.
    letters = len(grammar.hypotheses[0].text) if grammar.hypotheses else 0
    return confidence > _SURELY_NOT or grammar.gap < _NEAR_GAP * letters


def undisputed_words(hearings: Sequence[Sequence[Recognition]]) -> str | None:
    """Those outside the grammar that every hearing is sure of. Noise would not mislead them all alike."""
    texts, chances = set(), []
    for heard in hearings:
        free, grammar = spoken_by(OPEN_RECOGNIZER, heard), spoken_by(GRAMMAR_RECOGNIZER, heard)
        if not (free and free.hypotheses and grammar) or grammar.gap < SAME_SOUND_GAP:
            return None
        texts.add(free.hypotheses[0].text)
        chances.append(free.posteriors[0])
    return texts.pop() if len(texts) == 1 and fmean(chances) >= _CLEARLY_HEARD else None


def pooled(hearings: Sequence[Judgement], typed: Judgement | None = None) -> Judgement:
    """The hearing that is surest of the winner, with every answer's mean confidence.

    No answer is surer than it is for the words that were surely said, if those are `typed`.
    """
    means: dict[Meaning, Contender] = {}
    answers = (one for hearing in hearings for one in hearing.ranked)
    for one in sorted(answers, key=lambda one: -one.confidence):
        surest = means.get(one.meaning) or replace(one, confidence=0.0)
        means[one.meaning] = replace(surest, confidence=surest.confidence + one.confidence / len(hearings))
    if typed:
        ceilings = {one.meaning: one.confidence for one in typed.ranked}
        means = {meaning: one.at_most(ceilings.get(meaning, 0.0)) for meaning, one in means.items()}
    winners = [(means[one.winner.meaning], one) for one in hearings if one.winner]
    if not winners:
        return hearings[0]
    winner, chosen = max(winners, key=lambda pair: (pair[0].confidence, pair[1].confidence))
    others = sorted((one for one in means.values() if one is not winner), key=lambda one: -one.confidence)
    ranked = [winner, *(one.at_most(winner.confidence) for one in others)]
    taken_as = typed.slate.transcript if typed else chosen.taken_as
    return replace(chosen, winner=winner, ranked=ranked, taken_as=taken_as)
