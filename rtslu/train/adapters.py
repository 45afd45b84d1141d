"""Adapts each engine's acoustic model to two halves of a corpus, and to both together."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import add
from typing import NamedTuple

from rtslu.corpus import Utterance
from rtslu.domain.tree import Domain
from rtslu.evaluate.decoding import Decoder
from rtslu.recognize.engine import Arrays
from rtslu.recognize.light.adaptation import mllr, reestimate
from rtslu.recognize.light.mixtures import Mixtures, shipped_mixtures
from rtslu.recognize.light.pronounce import pronounce, say_words
from rtslu.recognize.light.statistics import Scorer, Spoken, Statistics, cepstra_of
from rtslu.recognize.neural.adaptation import Transcribed, train_map
from rtslu.train.workshop import thinned

_MIN_EM_TURNS, _MAX_NEURAL_TURNS = 100, 2500
_JOB_TURNS = 45

Halves = Sequence[Sequence[Utterance]]


class Adapted(NamedTuple):
    method: str
    halves: list[Arrays | None]  # From each half alone.
    whole: Callable[[], Arrays | None]  # Worth computing only for the method that wins.


def adapt_light(decoder: Decoder, domain: Domain, halves: Halves) -> Iterator[Adapted]:
    """With enough data, EM from the MLLR model; then MLLR alone. The halves' statistics add up."""
    said = [[domain.language.spoken(one.text or "") for one in half] for half in halves]
    lexicon = pronounce({word for half in said for words in half for word in words}, domain.pronounce)
    turns = []
    for half, sentences in zip(halves, said, strict=True):
        cepstra = decoder.map(cepstra_of, ((decoder.sound(one).samples,) for one in half))
        pairs = zip(cepstra, sentences, strict=True)
        turns.append(
            [Spoken(one, say_words(words, lexicon)) for one, words in pairs if set(words) <= lexicon.keys()]
        )

    def gather(models: list[Mixtures]) -> list[Statistics]:
        jobs = [(half, at) for half, own in enumerate(turns) for at in range(0, max(len(own), 1), _JOB_TURNS)]
        totals: dict[int, Statistics] = {}
        calls = ((models[half], turns[half][at : at + _JOB_TURNS]) for half, at in jobs)
        for (half, _), found in zip(jobs, decoder.map(_gather, calls), strict=True):
            totals[half] = totals[half] + found if half in totals else found
        return list(totals.values())

    shipped = shipped_mixtures()
    second = gather([mllr(shipped, one) for one in gather([shipped] * len(turns))])
    moved, all_moved = [mllr(shipped, one) for one in second], mllr(shipped, reduce(add, second))
    if sum(map(len, turns)) >= _MIN_EM_TURNS:
        third = gather([reestimate(*pair) for pair in zip(moved, second, strict=True)])
        # Each half's Gaussians have drifted their own way, so the whole needs a step of its own.
        first_step = reestimate(all_moved, reduce(add, second))
        yield Adapted(
            "MLLR and EM",
            [reestimate(*pair).arrays() for pair in zip(moved, third, strict=True)],
            lambda: reestimate(all_moved, reduce(add, gather([first_step] * len(turns)))).arrays(),
        )
    yield Adapted("MLLR", [one.arrays() for one in moved], all_moved.arrays)


def adapt_neural(decoder: Decoder, domain: Domain, halves: Halves) -> Iterator[Adapted]:
    def transcribed(half: Sequence[Utterance]) -> Iterator[Transcribed]:
        for one in thinned(half, _MAX_NEURAL_TURNS // 2):
            if (frames := decoder.frames(one)) is not None:
                yield Transcribed(frames, " ".join(domain.language.spoken(one.text or "")))

    card = decoder.card
    first, second = (list(transcribed(half)) for half in halves)
    whole, *parts = decoder.map(
        train_map, ((turns, card, domain.language) for turns in (first + second, first, second))
    )
    yield Adapted("an affine map", parts, lambda: whole)


def _gather(model: Mixtures, turns: list[Spoken]) -> Statistics:
    return Scorer(model).gather(turns)
