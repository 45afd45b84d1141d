"""Orders one after another in synthetic babble that never stops, so that no silence ends a turn."""

import time
from collections import Counter
from statistics import median

import numpy as np

from rtslu.audio.sources import SAMPLE_RATE
from scripts.benchmark.common import arguments, clips, is_exact, running
from scripts.speech import noise, voices

LOUDEST_RMS = 0.1  # Of each order.
CLIP_SAMPLES = 8 * SAMPLE_RATE  # The babble's level is its loudest frame in a typical clip's length.


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--levels", type=int, nargs="*", default=(6, 15), help="in dB")
    parser.add_argument("--mistakes", action="store_true")
    args = parser.parse_args()
    gap, babble = voices.silence(2), noise.babble(60)
    parts, orders, position = [gap], [], len(gap)
    for order, audio in clips(args.data / "barista" / f"{args.split}.jsonl"):
        parts += [audio * LOUDEST_RMS * (noise.LEVEL_FRAME / noise.loudest_frame(audio)) ** 0.5, gap]
        orders.append((order, *(position / SAMPLE_RATE + edge for edge in order.speech)))
        position += len(audio) + len(gap)
    peak = median(noise.loudest_frame(noise.random_stretch(babble, CLIP_SAMPLES, seed)) for seed in range(9))
    crowd = noise.random_stretch(babble, position) * LOUDEST_RMS * (noise.LEVEL_FRAME / peak) ** 0.5
    for level in args.levels:
        with running(args.data / "barista" / "domain.yaml", "--input", "-") as (site, client):
            site.feed(np.concatenate(parts) + crowd / 10 ** (level / 20))
            site.finish()
            time.sleep(1)
        commands, tally, lates = [one for one in client.messages["result"] if one["frames"]], Counter(), []
        for order, start, end in orders:
            own = [one for one in commands if one["speech"][0] < end and start < one["speech"][1]]
            commands = [one for one in commands if one not in own]
            verdicts = [is_exact(one, order) for one in own]
            tally["right" if verdicts == [True] else "wrong" if verdicts else "missed"] += 1
            if args.mistakes and verdicts != [True]:
                print(f"    {start:.1f} to {end:.1f}: {order.text}")
                for one in client.messages["result"]:
                    if one["speech"][0] < end and start < one["speech"][1]:
                        print("       ", one["speech"], one["confidence"], one.get("reason") or one["text"])
            lates += [one["speech"][1] - end for one in own]
        late = f"the turn ends {median(lates):.1f} s after the order"
        print(f"{level} dB: {dict(tally)}; {len(commands)} commands from the babble; {late}", flush=True)


if __name__ == "__main__":
    main()
