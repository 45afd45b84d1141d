"""Exact frames, rejection and calibration on recordings, with no training."""

from collections.abc import Sequence
from pathlib import Path

import soxr

from rtslu.audio.sources import Samples
from rtslu.corpus import Utterance
from rtslu.evaluate.metrics import summary
from rtslu.evaluate.outcomes import Outcome, outcome_of
from rtslu.evaluate.turns import Turn
from rtslu.frames import describe_frames
from rtslu.pipeline.batch import recognize_all
from rtslu.pipeline.options import Options
from rtslu.select.interpreter import load_interpreter
from scripts.benchmark.common import NOISES, arguments, clips, recorded_noise
from scripts.speech import noise, voices

FIGURES = ("exact", "wrong_frames", "false_rejects", "false_accepts", "ece", "slot_ece")


def judge(domain: Path, cases: Sequence[tuple[Utterance, Samples]], engine: str) -> list[Outcome]:
    interpreter = load_interpreter(domain)
    items = ((audio, {}) for _, audio in cases)
    heard = recognize_all(interpreter.grammar, interpreter.trigram, items, Options(engine=engine))
    turns = (Turn(case[0], one.recognitions, one.reason) for case, one in zip(cases, heard, strict=True))
    return [outcome_of(interpreter, turn) for turn in turns]


def show(title: str, outcomes: list[Outcome], mistakes: bool = False) -> None:
    figures = summary(outcomes)
    shown = (f"{name} {figures[name]:.1%}" for name in FIGURES if figures[name] is not None)
    print(f"{title} ({len(outcomes)}):", ", ".join(shown), flush=True)
    for one in outcomes if mistakes else ():
        if not one.is_exact:
            guess = f"{describe_frames(one.guess.frames)} {one.guess.confidence:.2f}"
            print(f"    {one.utterance.text} | {one.result.text} | {one.result.reason} {guess}")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--levels", type=int, nargs="*", default=[6], help="of kitchen noise, in dB")
    parser.add_argument("--noisy-only", action="store_true")
    parser.add_argument("--mistakes", action="store_true")
    args = parser.parse_args()
    barista, an4 = (args.data / name / "domain.yaml" for name in ("barista", "an4"))

    def run(title: str, domain: Path, cases: list[tuple[Utterance, Samples]]) -> list[Outcome]:
        outcomes = judge(domain, cases, args.engine)
        show(title, outcomes, args.mistakes)
        return outcomes

    orders, kitchen = clips(args.data / "barista" / f"{args.split}.jsonl"), recorded_noise(args.data)
    noisy = []
    for level in args.levels:
        mixed = [
            (one, noise.mix(audio, kitchen, level, 1000 * level + at))
            for at, (one, audio) in enumerate(orders)
        ]
        noisy += run(f"barista, kitchen at {level} dB", barista, mixed)
    show("barista, all those levels", noisy)
    if args.noisy_only:
        return
    run("barista, clean", barista, orders)
    sounds = [recorded_noise(args.data, name) for name in NOISES]
    stretches = [noise.random_stretch(sound, 64_000, seed) for sound in sounds for seed in range(40)]
    nothing = [(Utterance(frames=()), audio) for audio in (*stretches, voices.silence(3))]
    codes = clips(args.data / "an4" / "train.jsonl")
    if args.split == "test":
        codes += clips(args.data / "an4" / "test.jsonl")
    for domain in (barista, an4):
        run(f"noise and silence, {domain.parent.name} domain", domain, nothing)
        if args.split == "test":
            run(
                f"unrelated, {domain.parent.name} domain",
                domain,
                clips(args.data / "unrelated" / "test.jsonl"),
            )
    run("AN4", an4, codes)
    run("AN4 at 8 kHz", an4, [(one, soxr.resample(soxr.resample(audio, 2, 1), 1, 2)) for one, audio in codes])


if __name__ == "__main__":
    main()
