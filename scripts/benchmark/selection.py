"""AN4 in noise and reverberation: which turns are worth transcribing, to adapt the light engine."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np
from rapidfuzz.distance import Levenshtein

from rtslu.audio.files import read_audio
from rtslu.corpus import read_corpus
from rtslu.domain.ngram import estimate_trigram
from rtslu.evaluate.decoding import Decoder
from rtslu.pipeline.clips import cut_turn
from rtslu.pipeline.options import Options
from rtslu.recognize.engine import LIGHT_MODEL
from rtslu.recognize.light import ngram_search
from rtslu.recognize.light.adaptation import mllr, reestimate
from rtslu.recognize.light.decoder import words_of
from rtslu.recognize.light.mixtures import Mixtures, shipped_mixtures
from rtslu.recognize.light.pronounce import pronounce, say_words
from rtslu.recognize.light.statistics import Scorer, Spoken, cepstra_of
from rtslu.select.interpreter import load_interpreter
from rtslu.train.selection import choose, score
from scripts.benchmark.common import NOISES, arguments, plot, recorded_noise, write_corpus
from scripts.speech import noise

BUDGETS, DRAWS, FIRST_DAY = (10, 20, 30, 40, 50), 10, 60
METHODS = ("likelihood", "confidence", "disagreement")


def degraded(data: Path, split: str, work: Path) -> list:
    """Each turn in its own room and noise, at 10 to 25 dB."""
    sounds, random = [recorded_noise(data, name) for name in NOISES], Random(split)

    def spoil(audio: np.ndarray, seed: int) -> np.ndarray:
        wet = noise.reverberate(audio, random.uniform(0.2, 0.6), random.uniform(3, 10), seed)
        return noise.mix(wet, random.choice(sounds), random.uniform(10, 25), seed)

    lines = enumerate(read_corpus(data / "an4" / f"{split}.jsonl"))
    return list(
        read_corpus(
            write_corpus(work / split, ((one, spoil(read_audio(one.audio), seed)) for seed, one in lines))
        )
    )


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("work", type=Path, help="a folder for the degraded audio")
    args = parser.parse_args()
    train, test = (degraded(args.data, split, args.work) for split in ("train", "test"))
    untrained = load_interpreter(args.data / "an4" / "domain.yaml")
    # One language model throughout, so that only the acoustic model differs.
    interpreter = replace(untrained, trained_trigram=estimate_trigram(untrained.grammar, train))
    grammar, trigram, spoken = interpreter.grammar, interpreter.trigram, untrained.grammar.language.spoken
    lexicon = pronounce(
        grammar.vocabulary | trigram.vocabulary | {w for one in train for w in spoken(one.text)}, {}
    )
    ngram_search.SETTINGS["compallsen"] = False  # The words are the same, and no scores are compared here.

    @cache
    def turn(audio: Path, text: str) -> Spoken:
        clip = cut_turn(samples := read_audio(audio))
        return Spoken(
            cepstra_of(samples if isinstance(clip, str) else clip.audio), say_words(spoken(text), lexicon)
        )

    def wer(model: Mixtures) -> float:
        stream, errors = ngram_search.NgramSearch(grammar, trigram, lexicon, model.files()).stream, 0
        for one in test:
            stream.feed(turn(one.audio, one.text).cepstra)
            errors += Levenshtein.distance(words_of(stream.best_path()), spoken(one.text))
            stream.stop()
        return 100 * errors / sum(len(spoken(one.text)) for one in test)

    def adapted(start: Mixtures, lines: list) -> tuple[Mixtures, Mixtures]:
        statistics = Scorer(start).gather(turn(one.audio, one.text) for one in lines)
        return (moved := mllr(shipped, statistics)), reestimate(moved, statistics)

    shipped, first_day, pool = shipped_mixtures(), train[:FIRST_DAY], train[FIRST_DAY:]
    middle = adapted(adapted(shipped, first_day)[0], first_day)[0]
    print(f"WER unadapted {wer(shipped):.1f}, intermediate {wer(middle):.1f}", flush=True)
    interpreter, scores = replace(interpreter, adaptations={LIGHT_MODEL: middle.arrays()}), {}
    for engine in ("light", "neural"):
        heard = list(Decoder(Options(engine=engine)).hear(interpreter.setup, pool, (engine,), weighs=True))
        for method in METHODS if engine == "neural" else METHODS[:1]:
            scores[engine, method] = [
                (one, *found) for one, hearing in heard if (found := score(interpreter, one, hearing, method))
            ]

    def trained_on(lines: list) -> float:
        return wer(adapted(middle, lines)[1])

    ranked = [one for one, *_ in sorted(scores["light", "likelihood"], key=lambda row: row[1])]
    deciles = [
        (at + 1, trained_on(ranked[at * len(ranked) // 10 : (at + 1) * len(ranked) // 10]))
        for at in range(10)
    ]
    print("by decile of the light engine's likelihood:", *(f"{one:.1f}" for _, one in deciles), flush=True)
    plot(args.plots / "deciles.png", "decile of likelihood (1 is lowest)", "WER in %", {"EM": deciles})
    lines = {}
    for budget in BUDGETS:
        count, figures = budget * len(pool) // 100, {}
        for (engine, method), rows in scores.items():
            chosen = choose(np.array([row[1] for row in rows]), np.zeros(len(rows), bool), count, method, 0)
            figures[f"{method}, {engine}"] = trained_on([rows[at][0] for at in chosen])
        models = [adapted(middle, Random(seed).sample(pool, count)) for seed in range(DRAWS)]
        draws = [wer(em) for _, em in models]
        figures |= {
            "random": fmean(draws),
            "random, MLLR alone": fmean(wer(moved) for moved, _ in models[:2]),
        }
        shown = "; ".join(f"{name} {one:.1f}" for name, one in figures.items())
        print(f"{budget}% ({count}): {shown}; draws {min(draws):.1f}-{max(draws):.1f}", flush=True)
        for name, one in figures.items():
            lines.setdefault(name, []).append((budget, one))
    print("all: MLLR {:.1f}, EM {:.1f}".format(*map(wer, adapted(middle, pool))))
    plot(args.plots / "budgets.png", "% of the turns transcribed", "WER in %", lines)


if __name__ == "__main__":
    main()
