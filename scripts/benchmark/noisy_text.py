"""DSTC2: training on transcripts, recognizers' output or both; and the whole system on all of `train`."""

import gc
import time
from dataclasses import replace

from rtslu.corpus import Utterance
from rtslu.domain.load import grammar_from_text
from rtslu.evaluate.metrics import concept_scores
from rtslu.evaluate.turns import Turn
from rtslu.frames import meaning_of
from rtslu.train.workshop import NOISE_SHARES, Workshop, thinned
from rtslu.understand.sentence import SentenceReader
from scripts.benchmark.common import arguments
from scripts.benchmark.dstc2 import Judge, domain_text, read_split, show, trained

MIXES = {"clean": 0.0, "noisy": 1.0, "mixed": NOISE_SHARES[0]}


def turns_by(utterances: list[Utterance], *recognizers: str) -> list[Turn]:
    kept = (replace(one, nbest={name: one.nbest[name] for name in recognizers}) for one in utterances)
    return [Turn(one, one.recognitions()) for one in kept]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="*", default=["whole", "mixes"])
    parser.add_argument(
        "--turns", type=int, default=10_000, help="judge the mixes on this many, evenly spread"
    )
    args = parser.parse_args()
    gc.set_threshold(200_000, 50, 100)
    train, test = (read_split(args.data, name) for name in ("train", args.split))
    reader = SentenceReader(grammar_from_text(domain_text(args.data)), remembered=40_000)
    for recognizers in (("batch",), ("live", "batch")) if "whole" in args.parts else ():
        began, workshop = time.monotonic(), Workshop(reader, turns_by(train, *recognizers))
        interpreter = trained(workshop)
        print(f"trained in {time.monotonic() - began:.0f} s, with a noisy share of {workshop.noise}")
        show(" and ".join(recognizers), [Judge(turns_by(test, *recognizers))(interpreter)])
    for recognizer in ("batch", "live") if "mixes" in args.parts else ():
        workshop, turns = (
            Workshop(reader, turns_by(train, recognizer), noise=0),
            turns_by(thinned(test, args.turns), recognizer),
        )
        for mix, noise in MIXES.items():
            for model in workshop.train(workshop.everything, noise).learned_models:
                readings = (
                    model.understand(turn.recognitions[0], turn.utterance.situation()) for turn in turns
                )
                pairs = [
                    (meaning_of(turn.utterance.frames), meaning_of(one.frames if one else ()))
                    for turn, one in zip(turns, readings, strict=True)
                ]
                print(
                    f"{recognizer}, {mix}, {model.name}: F1 {100 * concept_scores(pairs)['f1']:.1f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
