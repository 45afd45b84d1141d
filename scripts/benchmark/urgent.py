"""How soon "stop" is published, in noise at 12 dB, and how often other speech sets it off."""

import time
from itertools import cycle, product

import numpy as np

from rtslu.audio.files import read_audio
from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.corpus import read_corpus
from rtslu.train.workshop import thinned
from scripts.benchmark.common import NOISES, arguments, clips, percentiles, recorded_noise, running
from scripts.rig.site import Client, Site
from scripts.speech import noise, voices

LIMIT_MS, LEVEL_DB = 400, 12
# What comes before the word, and straight after it.
SETTINGS = (("", ""), ("no wait", ""), ("", "stop stop"), ("go to the kitchen", "you will hit the door"))


def stops(data) -> list[tuple[Samples, Samples]]:
    """The audio up to the end of the word, and the rest: AN4's real ones, and synthetic ones."""
    found = []
    for one, audio in (
        clip for split in ("train", "test") for clip in clips(data / "an4" / f"{split}.jsonl")
    ):
        if one.text == "stop":
            frames = np.abs(audio[: len(audio) // 160 * 160]).reshape(-1, 160).max(axis=1)
            end = 160 * (np.flatnonzero(frames > frames.max() / 10)[-1] + 1)
            found.append((audio[:end], audio[end:]))
    for (before, after), voice, speed in product(SETTINGS, voices.PIPER_VOICES, (0.9, 1.0, 1.1, 1.2)):
        rest = voices.speak(after, voice, speed, pad=0.03) if after else voices.silence(0)
        found.append((voices.speak(f"{before} stop".strip(), voice, speed, pad=0), rest))
    return found


def stop_delays(site: Site, client: Client, cases: list[tuple[Samples, int]]) -> list[float]:
    """In ms, for those published. They go by the audio's time, as a late one arrives during the next clip."""
    spans, position = [], 0.0
    for audio, end in cases:
        ended, following = site.feed_paced(audio) + end / SAMPLE_RATE, position + len(audio) / SAMPLE_RATE
        spans.append((position, following, ended))
        position = following
    site.feed_paced(voices.silence(3))
    alarms = [one for one in client.messages["result"] if any(f["intent"] == "stop" for f in one["frames"])]
    delays = []
    for start, end, ended in spans:
        own = [one for one in alarms if start <= np.mean(one["speech"]) < end]
        delays += [1000 * (one["received"] - ended) for one in own[:1]]
    return delays


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--stops", type=int, default=100, help="at most; 0 skips the timing")
    parser.add_argument("--others", type=int, default=300, help="clips of other speech")
    args = parser.parse_args()
    sounds = cycle([noise.motor(30), *(recorded_noise(args.data, name) for name in NOISES)])
    lead, tail = voices.silence(0.5), voices.silence(1.1)
    cases = [
        (
            noise.mix(np.concatenate([lead, word, rest, tail]), next(sounds), LEVEL_DB, seed),
            len(lead) + len(word),
        )
        for seed, (word, rest) in enumerate(stops(args.data)[: args.stops])
    ]
    with running("robot", "--input", "-", "--engine", args.engine) as (site, client):
        delays = stop_delays(site, client, cases)
        in_time = sum(delay <= LIMIT_MS for delay in delays)
        print(f"{len(cases)} stops: {len(delays)} published, {in_time} within {LIMIT_MS} ms")
        print(f"delay in ms: {percentiles(delays, 50, 95, 99)}", flush=True)
        corpora = [f"barista/{args.split}", "an4/train", *["unrelated/test"] * (args.split == "test")]
        others = [one for name in corpora for one in read_corpus(args.data / f"{name}.jsonl")]
        seen, seconds = len(client.messages["frame/stop"]), 0.0
        others = thinned([one for one in others if "stop" not in (one.text or "")], args.others)
        for seed, one in enumerate(others):
            audio = noise.mix(np.concatenate([read_audio(one.audio), tail]), next(sounds), LEVEL_DB, seed)
            site.feed(audio)
            seconds += len(audio) / SAMPLE_RATE
        site.finish()
        time.sleep(0.5)
        false = len(client.messages["frame/stop"]) - seen
        print(f"{false} false in {seconds / 60:.0f} min of talk: {false * 3600 / (seconds or 1):.1f} an hour")


if __name__ == "__main__":
    main()
