"""Usage: python -m scripts.silence DATA_DIR. Rewrites models/silence.onnx, and needs torch."""

import sys
from pathlib import Path
from random import Random

import numpy as np
from joblib import Parallel, delayed

from rtslu.audio.silence import SHIPPED, Stopwatch
from rtslu.audio.silero import FRAME_SAMPLES
from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.pipeline.turns import IS_SILENT
from rtslu.storage import atomic_path
from scripts.benchmark.common import NOISES, recorded_noise
from scripts.silence.network import train
from scripts.silence.scenes import Case, Clip, corpora, scene
from scripts.speech import noise

_SCENES, _TRIAL_SCENES = 1000, 20  # For each of the jobs, and for each trial.
_JOBS = 2
_CORPORA = {"barista": 5, "AN4": 3, "synthetic": 2}  # By their share of the scenes.
_SOUNDS = {"kitchen": 8, "coffee-shop": 3, "pink": 2, "hum": 1, "motor": 2, "babble": 2}  # Not the city.
_HELD_OUT = 5  # One clip in so many.
_WAIT = 14  # Frames.


def lessons(speech: list[list[Clip]], sounds: dict[str, Samples], seed: int) -> list[Case]:
    random, cases = Random(seed), []
    for _ in range(_SCENES):
        (clips,) = random.choices(speech, _CORPORA.values())
        (name,) = random.choices(list(_SOUNDS), _SOUNDS.values())
        level = random.uniform(6, 26) if random.random() < 0.85 else random.uniform(26, 70)
        cases += scene(clips, sounds[name], level, random, is_varied=True)
    return cases


def errors_ms(clips: list[Clip], sound: Samples) -> list[float]:
    """At the end of each turn, by how much the true silence passes a usual wait when the model ends that."""
    random, errors = Random(0), []
    for case in (one for _ in range(_TRIAL_SCENES) for one in scene(clips, sound, 15, random, False)):
        end = np.flatnonzero(case.silences == 0)[-1]
        over = np.flatnonzero(Stopwatch().read(case.features)[end:, _WAIT - 1] > IS_SILENT)
        errors.append(case.silences[end + over[0] if len(over) else -1] - _WAIT)
    return [1000 * FRAME_SAMPLES / SAMPLE_RATE * one for one in errors]


def main(data: Path) -> None:
    speech = corpora(data)
    sounds = {name: recorded_noise(data, name) for name in NOISES}
    sounds |= {name: make(60, 1) for name, make in noise.NOISES.items()}
    taught = [[one for at, one in enumerate(clips) if at % _HELD_OUT] for clips in speech]
    made = Parallel(_JOBS)(delayed(lessons)(taught, sounds, seed) for seed in range(_JOBS))
    graph = train([case for cases in made for case in cases]).graph()
    with atomic_path(SHIPPED) as draft:
        draft.write_bytes(graph.SerializeToString())
    for corpus, clips in zip(_CORPORA, speech, strict=True):
        for name in NOISES:
            ranks = np.percentile(errors_ms(clips[::_HELD_OUT], sounds[name]), (5, 50, 95))
            print(f"{corpus}, held out, in {name} noise: late by {ranks.round()} ms at p5, p50 and p95")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
