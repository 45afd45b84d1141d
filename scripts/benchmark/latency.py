"""From the end of the speech to an MQTT subscriber, with orders in kitchen noise at real-time pace."""

import time

import numpy as np

from rtslu.audio.sources import SAMPLE_RATE
from scripts.benchmark.common import arguments, clips, is_exact, percentiles, recorded_noise, running
from scripts.speech import noise, voices

LEAD_SECONDS, TAIL_SECONDS = 0.5, 1.5


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--level", type=int, default=15)
    args = parser.parse_args()
    kitchen, domain = recorded_noise(args.data), args.data / "barista" / "domain.yaml"
    orders = clips(args.data / "barista" / f"{args.split}.jsonl")[: args.count]
    turns = []
    with running(domain, "--input", "-", "--engine", args.engine) as (site, client):
        position = 0.0
        for seed, (order, audio) in enumerate(orders):
            start, end = order.speech
            first = max(start - LEAD_SECONDS, 0)
            audio = np.concatenate([audio, voices.silence(TAIL_SECONDS)])
            audio = audio[round(first * SAMPLE_RATE) : round((end + TAIL_SECONDS) * SAMPLE_RATE)]
            began = site.feed_paced(noise.mix(audio, kitchen, args.level, seed))
            turns.append((order, position + start - first, position + end - first, began + end - first))
            position += len(audio) / SAMPLE_RATE
        memory = site.memory_mb()
        site.finish()
        time.sleep(0.5)
    latencies, right, wrong = [], 0, 0
    for order, start, end, ended in turns:
        own = [one for one in client.messages["result"] if one["frames"] and one["speech"][0] < end]
        own = [one for one in own if start < one["speech"][1]]
        right += len(own) == 1 and is_exact(own[0], order)
        wrong += any(not is_exact(one, order) for one in own)
        latencies += [1000 * (one["received"] - ended) for one in own[-1:]]
        if [is_exact(one, order) for one in own] != [True]:
            print(f"    {order.text} | {[one['text'] for one in own]}")
    print(f"{len(turns)} turns: {right} gave exactly one right result, {wrong} a wrong frame")
    print(f"latency in ms: {percentiles(latencies, 50, 95)}; memory {memory:.0f} MB")


if __name__ == "__main__":
    main()
