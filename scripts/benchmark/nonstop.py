"""Orders one after another in a noise that never stops, as a daemon meets them and no single clip does."""

import time
from collections import Counter
from statistics import median

import numpy as np

from rtslu.audio.sources import SAMPLE_RATE
from scripts.benchmark.common import arguments, clips, is_exact, recorded_noise, running
from scripts.speech import noise, voices

LOUDEST_RMS = 0.1  # Of each order.
CLIP_SAMPLES = 8 * SAMPLE_RATE  # The noise's level is its loudest frame in a typical clip's length.
SETTINGS = "kitchen:6", "coffee-shop:6", "motor:9", "babble:15", "babble:6"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--settings", nargs="*", default=SETTINGS, help="each a noise and a level in dB")
    parser.add_argument("--count", type=int, default=186, help="of orders")
    parser.add_argument("--mistakes", action="store_true")
    args = parser.parse_args()
    gap = voices.silence(2)
    parts, orders, position = [gap], [], len(gap)
    for order, audio in clips(args.data / "barista" / f"{args.split}.jsonl")[: args.count]:
        parts += [audio * LOUDEST_RMS * (noise.LEVEL_FRAME / noise.loudest_frame(audio)) ** 0.5, gap]
        orders.append((order, *(position / SAMPLE_RATE + edge for edge in order.speech)))
        position += len(audio) + len(gap)
    for name, level in (one.split(":") for one in args.settings):
        sound = noise.NOISES[name](60, 0) if name in noise.NOISES else recorded_noise(args.data, name)
        peak = median(noise.loudest_frame(noise.random_stretch(sound, CLIP_SAMPLES, at)) for at in range(9))
        gain = LOUDEST_RMS * (noise.LEVEL_FRAME / peak) ** 0.5 / 10 ** (float(level) / 20)
        with running(args.data / "barista" / "domain.yaml", "--input", "-") as (site, client):
            site.feed(np.concatenate(parts) + gain * noise.random_stretch(sound, position))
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
        print(f"{name} at {level} dB: {dict(tally)}; {len(commands)} commands from it; {late}", flush=True)


if __name__ == "__main__":
    main()
