"""Exact frames, rejection and calibration on recordings, untrained, as `rtslu understand` gives them."""

import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import soxr

from rtslu.audio.sources import Samples
from rtslu.corpus import Utterance
from rtslu.domain.load import example_names
from rtslu.evaluate.metrics import calibration
from rtslu.frames import Result, meaning_of
from rtslu.pipeline.batch import understand_files
from rtslu.pipeline.options import Options
from scripts.benchmark.common import NOISES, arguments, clips, recorded_noise
from scripts.speech import noise, voices

LEVELS = range(6, 25, 3)
PARTS = ("kitchen", "rooms", "clean", "rejection", "an4")
Cases = Sequence[tuple[Utterance, Samples]]
Answers = list[tuple[Utterance, Result]]


def judge(domain: Path | str, cases: Cases, options: Options, title: str, mistakes: bool = False) -> Answers:
    answers, moments = [], []
    for (one, _), result in zip(
        cases, understand_files(domain, (audio for _, audio in cases), options), strict=True
    ):
        answers.append((one, result))
        moments.append(time.monotonic())
    speech = sum(one.speech[1] - one.speech[0] for one, _ in cases[1:] if one.speech)
    show(title, answers, f", {speech / (moments[-1] - moments[0]):.1f} s of speech a second" * bool(speech))
    for one, result in answers if mistakes else ():
        if meaning_of(result.frames) != meaning_of(one.frames):
            print(
                f"    {one.text} | {result.text} | {result.reason or result.chosen} {result.confidence:.2f}"
            )
    return answers


def show(title: str, answers: Answers, more: str = "") -> None:
    right = [meaning_of(result.frames) == meaning_of(one.frames) for one, result in answers]
    wrong = sum(
        bool(result.frames) and not is_right for (_, result), is_right in zip(answers, right, strict=True)
    )
    guesses = [
        (result.confidence, meaning_of(frames) == meaning_of(one.frames))
        for one, result in answers
        if one.frames and (frames := result.frames or (result.alternatives and result.alternatives[0].frames))
    ]
    figures = f"exact {fmean(right):.1%}, {wrong} wrong, {right.count(False) - wrong} rejected"
    print(f"{title} ({len(answers)}): {figures}, ECE {calibration(guesses)['ece']}{more}", flush=True)


def in_noise(cases: Cases, sound: Samples, level: int) -> Cases:
    return [(one, noise.mix(audio, sound, level, 1000 * level + at)) for at, (one, audio) in enumerate(cases)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--levels", type=int, nargs="*", default=LEVELS, help="of kitchen noise, in dB")
    parser.add_argument("--model-dir", type=Path)
    parser.add_argument("--mistakes", action="store_true")
    args = parser.parse_args()
    barista, an4 = (args.data / name / "domain.yaml" for name in ("barista", "an4"))
    orders = clips(args.data / "barista" / f"{args.split}.jsonl")

    def run(title: str, domain: Path | str, cases: Cases) -> Answers:
        return judge(
            domain, cases, Options(engine=args.engine, model_dir=args.model_dir), title, args.mistakes
        )

    if "kitchen" in args.parts:
        kitchen = recorded_noise(args.data)
        levels = (
            run(f"kitchen at {level} dB", barista, in_noise(orders, kitchen, level)) for level in args.levels
        )
        show("all those levels", [one for answers in levels for one in answers])
    if "rooms" in args.parts:
        run("coffee shop at 6 dB", barista, in_noise(orders, recorded_noise(args.data, "coffee-shop"), 6))
        run("synthetic babble at 6 dB", barista, in_noise(orders, noise.babble(60), 6))
        run(
            "room",
            barista,
            [(one, noise.reverberate(audio, seed=at)) for at, (one, audio) in enumerate(orders)],
        )
    if "clean" in args.parts:
        run("clean", barista, orders)
    if "rejection" in args.parts:
        sounds = [recorded_noise(args.data, name) for name in NOISES]
        stretches = [noise.random_stretch(sound, 64_000, seed) for sound in sounds for seed in range(40)]
        nothing = [(Utterance(frames=()), audio) for audio in (*stretches, voices.silence(3))]
        unrelated = clips(args.data / "unrelated" / "test.jsonl")
        for domain in (barista, an4):
            run(f"noise and silence, {domain.parent.name}", domain, nothing)
        for domain in (barista, an4, *example_names()):
            run(f"unrelated, {Path(domain).parent.name or domain}", domain, unrelated)
    if "an4" in args.parts:
        codes = [one for name in {"train", args.split} for one in clips(args.data / "an4" / f"{name}.jsonl")]
        run("AN4", an4, codes)
        run(
            "AN4 at 8 kHz",
            an4,
            [(one, soxr.resample(soxr.resample(audio, 2, 1), 1, 2)) for one, audio in codes],
        )


if __name__ == "__main__":
    main()
