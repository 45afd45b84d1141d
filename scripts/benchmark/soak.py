"""Hours of orders, unrelated speech and noise through one daemon."""

import time
from bisect import bisect
from collections import Counter, defaultdict
from random import Random

import numpy as np

from rtslu.audio.sources import SAMPLE_RATE
from scripts.benchmark.common import NOISES, arguments, clips, is_exact, recorded_noise, running
from scripts.speech import noise, voices

WARM_UP = 0.2  # Of the run.
NOISE_SECONDS = 20  # Between one utterance and the next.


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--hours", type=float, default=8)
    parser.add_argument("--real-time", action="store_true")
    args = parser.parse_args()
    random, sounds = Random(0), [recorded_noise(args.data, name) for name in NOISES]
    orders = clips(args.data / "barista" / f"{args.split}.jsonl")
    unrelated = clips(args.data / "unrelated" / "test.jsonl")
    starts, stretches, memory, seconds = [], [], [], 0.0
    with running(args.data / "barista" / "domain.yaml", "--input", "-", "--engine", args.engine) as (
        site,
        client,
    ):
        while seconds < args.hours * 3600:
            utterance, speech = random.choice(random.choice([orders, orders, unrelated]))
            audio = np.concatenate([speech, voices.silence(NOISE_SECONDS)])
            audio = noise.mix(audio, random.choice(sounds), random.uniform(12, 24), len(starts))
            (site.feed_paced if args.real_time else site.feed)(audio)
            starts += [seconds, seconds + len(speech) / SAMPLE_RATE]
            stretches += [utterance, None]
            seconds += len(audio) / SAMPLE_RATE
            memory.append(site.memory_mb())
        site.finish()
        time.sleep(1)
    results = client.messages["result"]
    began = Counter(one["id"] for one in client.messages["speech"] if one["event"] == "began")
    one_each = began == Counter(one["id"] for one in results)
    print(f"{len(began)} turns, {len(results)} results; one each: {one_each}")
    understood = defaultdict(list)
    for one in results:
        if one["frames"]:
            overlap = range(bisect(starts, one["speech"][0]) - 1, bisect(starts, one["speech"][1]))
            understood[next((at for at in overlap if stretches[at]), overlap[0])].append(one)
    tally = Counter()
    for at, utterance in enumerate(stretches):
        if utterance and utterance.frames:
            verdicts = [is_exact(one, utterance) for one in understood[at]]
            tally[
                "orders right" if verdicts == [True] else "orders wrong" if verdicts else "orders rejected"
            ] += 1
        else:
            tally["commands from unrelated speech" if utterance else "commands from noise"] += len(
                understood[at]
            )
    print(dict(tally), f"in {len(stretches) / 2 * NOISE_SECONDS / 3600:.1f} hours of noise alone")
    warm = memory[int(WARM_UP * len(memory)) :]
    print(f"memory after warm-up: {warm[0]:.0f} MB, at most {max(warm):.0f}, at the end {warm[-1]:.0f}")


if __name__ == "__main__":
    main()
