"""From the end of the speech to an MQTT subscriber: rtslu and its peers, on the same audio, in real time."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.corpus import Utterance
from rtslu.frames import Frame
from scripts.benchmark.common import arguments, clips, is_exact, percentiles, plot, recorded_noise, running
from scripts.benchmark.peers import PEERS
from scripts.rig.browser import watching
from scripts.rig.mosquitto import free_port
from scripts.rig.site import Client, Site
from scripts.speech import noise, voices

LEAD_SECONDS, TAIL_SECONDS = 0.5, 1.5
SYSTEMS = ("rtslu", *PEERS, "commands", "console")
Cases = Sequence[tuple[Utterance, Samples]]


def staged(data: Path, cases: Cases, level: int = 15) -> Cases:
    """Each with a little of the kitchen before and after."""
    kitchen, made = recorded_noise(data), []
    for seed, (order, audio) in enumerate(cases):
        start, end = order.speech
        first = max(start - LEAD_SECONDS, 0)
        audio = np.concatenate([audio, voices.silence(TAIL_SECONDS)])
        audio = audio[round(first * SAMPLE_RATE) : round((end + TAIL_SECONDS) * SAMPLE_RATE)]
        made.append(
            (replace(order, speech=(start - first, end - first)), noise.mix(audio, kitchen, level, seed))
        )
    return made


def short_commands() -> Cases:
    """Synthetic, for the robot with a question pending."""
    said = [
        (intent, voices.speak(text, voice, pad=0.5))
        for text, intent in (("stop", "stop"), ("yes", "confirm"), ("no", "deny"))
        for voice in voices.PIPER_VOICES
    ]
    return [
        (Utterance(text=intent, frames=(Frame(intent),), speech=(0.5, len(audio) / SAMPLE_RATE - 0.5)), audio)
        for intent, audio in said * 2
    ]


def measure(title: str, site: Site, client: Client, cases: Cases) -> list[float]:
    turns, position, memory = [], 0.0, 0.0
    for order, audio in cases:
        began, (start, end) = site.feed_paced(audio), order.speech
        turns.append((order, position + start, position + end, began + end))
        position += len(audio) / SAMPLE_RATE
        memory = max(memory, site.memory_mb())
    site.feed_paced(voices.silence(1.5))
    time.sleep(0.5)
    latencies, right, wrong = [], [], 0
    for order, start, end, ended in turns:
        own = [one for one in client.messages["result"] if one["frames"] and one["speech"][0] < end]
        own = [one for one in own if start < one["speech"][1]]
        right.append(len(own) == 1 and is_exact(own[0], order))
        wrong += any(not is_exact(one, order) for one in own)
        latencies += [1000 * (one["received"] - ended) for one in own[-1:]]
    counts = f"{sum(right)} of {len(turns)} gave exactly one right result, {wrong} a wrong frame"
    print(f"{title}: {percentiles(latencies, 50, 95)} ms; {counts}; at most {memory:.0f} MB", flush=True)
    return latencies


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--systems", nargs="*", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--count", type=int, default=186, help="turns for rtslu")
    parser.add_argument("--peer-count", type=int, default=186, help="the first so many, for the others")
    parser.add_argument(
        "--peer-python", default=sys.executable, help="one that has torch and transformers too"
    )
    args = parser.parse_args()
    domain = args.data / "barista" / "domain.yaml"
    orders, times = staged(args.data, clips(args.data / "barista" / f"{args.split}.jsonl")), {}
    for name in args.systems:
        if name == "commands":
            with running("robot", "--input", "-") as (site, client):
                client.request("set", {"context": {"ask": "confirm"}})
                measure(name, site, client, staged(args.data, short_commands()))
        elif name == "console":
            port = free_port()
            with running(domain, "--input", "-", "--console", port) as (site, client), watching(port):
                measure("rtslu with the console open", site, client, orders[: args.peer_count])
        elif name == "rtslu":
            with running(domain, "--input", "-", "--engine", args.engine) as (site, client):
                times[name] = measure(name, site, client, orders[: args.count])
            print(f"  its first {args.peer_count}: {percentiles(times[name][: args.peer_count], 50, 95)} ms")
        else:
            with running(peer=[args.peer_python, "-m", "scripts.benchmark.peers", name, domain]) as (
                site,
                client,
            ):
                times[name] = measure(name, site, client, orders[: args.peer_count])
    lines = {
        name: [(min(one, 3000), 100 * rank / len(own)) for rank, one in enumerate(sorted(own), 1)]
        for name, own in times.items()
        if own
    }
    plot(args.plots / "latency.png", "ms after the speech, up to 3,000", "% of answered turns", lines)


if __name__ == "__main__":
    main()
