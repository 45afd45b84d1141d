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

MIN_EM_TURNS = 100
_JOB_TURNS = 45

Halves = Sequence[Sequence[Utterance]]


class Adapted(NamedTuple):
    method: str
    halves: list[Arrays | None]  # From each half alone.
    whole: Callable[[], Arrays | None]  # Worth computing only for the method that wins.


def adapt_light(
    decoder: Decoder, domain: Domain, halves: Halves, with_em: bool | None = None
) -> Iterator[Adapted]:
    """MLLR and then, with enough data, EM from there. The halves' statistics add up to the whole's."""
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
    yield Adapted("MLLR", [one.arrays() for one in moved], all_moved.arrays)
    if sum(map(len, turns)) >= MIN_EM_TURNS if with_em is None else with_em:
        third = gather([reestimate(*pair) for pair in zip(moved, second, strict=True)])
        # Each half's Gaussians have drifted their own way, so the whole needs a step of its own.
        first_step = reestimate(all_moved, reduce(add, second))
        yield Adapted(
            "MLLR and EM",
            [reestimate(*pair).arrays() for pair in zip(moved, third, strict=True)],
            lambda: reestimate(
                all_moved, reduce(add, gather([first_step] * len(turns)) if turns[1:] else third)
            ).arrays(),
        )


def adapt_neural(decoder: Decoder, domain: Domain, halves: Halves) -> Iterator[Adapted]:
    def fit(utterances: Sequence[Utterance]) -> Arrays | None:
        passes = (
            (decoder.log_probs(one), " ".join(domain.language.spoken(one.text or ""))) for one in utterances
        )
        return train_map((Transcribed(found, text) for found, text in passes if found is not None), pieces)

    pieces = decoder.card.pieces
    yield Adapted(
        "an affine map", [fit(half) for half in halves], lambda: fit([one for half in halves for one in half])
    )


def _gather(model: Mixtures, turns: list[Spoken]) -> Statistics:
    return Scorer(model).gather(turns)
