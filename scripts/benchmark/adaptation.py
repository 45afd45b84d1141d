"""`rtslu train` on barista's training set in noise, and each engine before and after, on other noise."""

import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from rtslu.corpus import BLOCK_LINES, read_corpus
from rtslu.evaluate.decoding import Decoder
from rtslu.evaluate.metrics import report
from rtslu.evaluate.outcomes import outcome_of
from rtslu.evaluate.turns import turns_of
from rtslu.pipeline.options import Options
from rtslu.select.interpreter import load_interpreter
from scripts.benchmark.common import arguments, clips, recorded_noise, write_corpus
from scripts.rig.site import RTSLU
from scripts.speech import noise


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "work", type=Path, help="a folder for the corpora and the model; a model there is reused"
    )
    parser.add_argument("--engines", nargs="*", default=["light", "neural"])
    parser.add_argument("--model-dir", type=Path)
    parser.add_argument("--turns", type=int, default=350)
    parser.add_argument("--level", type=int, default=6, help="of the noise, in dB")
    args = parser.parse_args()
    domain, model = args.data / "barista" / "domain.yaml", args.work / "model"
    first, second = np.array_split(recorded_noise(args.data), 2)
    if not model.exists():
        # Each order comes twice, in different noise, and both stay in one session.
        orders = [
            (replace(one, session=at // BLOCK_LINES), audio)
            for at, (one, audio) in enumerate(clips(args.data / "barista" / "train.jsonl"))
        ]
        noisy = (
            (one, noise.mix(audio, first, args.level, seed))
            for seed, (one, audio) in enumerate((orders * 2)[: args.turns])
        )
        corpus, began = write_corpus(args.work / "train", noisy), time.monotonic()
        custom = ["--engine", "neural", "--model-dir", args.model_dir] if args.model_dir else []
        subprocess.run(
            [RTSLU, "train", corpus, "--domain", domain, "--out", model, *custom],
            check=True,
            stdout=subprocess.DEVNULL,
        )
        print(f"trained on {args.turns} turns in {time.monotonic() - began:.0f} s", flush=True)
    clean = args.data / "barista" / f"{args.split}.jsonl"
    noisy = (
        (one, noise.mix(audio, second, args.level, seed)) for seed, (one, audio) in enumerate(clips(clean))
    )
    corpora = {
        f"{args.level} dB": write_corpus(args.work / "test", noisy),
        "clean": clean,
        "unrelated": args.data / "unrelated" / "test.jsonl",
    }
    for engine in args.engines:
        decoder = Decoder(Options(engine=engine, model_dir=args.model_dir), work=args.work / "passes")
        for name, corpus in corpora.items():
            for when, interpreter in (
                ("before", load_interpreter(domain)),
                ("after", load_interpreter(model)),
            ):
                turns = turns_of(interpreter.setup, list(read_corpus(corpus)), decoder)
                figures = report([outcome_of(interpreter, turn) for turn in turns])
                rates = {recognizer: one["wer"] for recognizer, one in figures["recognizers"].items()}
                shown = f"exact {figures['exact']:.1%}, wrong {figures['wrong_frames']}, WER {rates}"
                print(f"{engine}, {name}, {when}: {shown}", flush=True)


if __name__ == "__main__":
    main()
