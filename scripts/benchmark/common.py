"""What the benchmarks share."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rtslu.audio.files import read_audio
from rtslu.audio.sources import Samples
from rtslu.corpus import Utterance, read_corpus
from rtslu.frames import Frame, meaning_of
from scripts.rig.mosquitto import Mosquitto
from scripts.rig.site import Client, Json, Site

NOISES = ("kitchen", "city", "coffee-shop")


def arguments(doc: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("--split", default="test", help="train, while tuning")
    parser.add_argument("--engine", default="both")
    return parser


def clips(corpus: Path) -> list[tuple[Utterance, Samples]]:
    return [(one, read_audio(one.audio)) for one in read_corpus(corpus) if one.frames is not None]


def recorded_noise(data: Path, name: str = "kitchen") -> Samples:
    return read_audio(data / "noise" / f"{name}.flac")


def is_exact(result: Json, utterance: Utterance) -> bool:
    frames = (Frame(frame["intent"], frame["slots"]) for frame in result["frames"])
    return meaning_of(frames) == meaning_of(utterance.frames)


def percentiles(values: list[float], *ranks: int) -> str:
    return ", ".join(f"p{rank} {np.percentile(values, rank):.0f}" for rank in ranks) if values else "none"


@contextmanager
def running(*arguments: object, env: dict[str, str] | None = None) -> Iterator[tuple[Site, Client]]:
    """`rtslu listen` on a private Mosquitto, once it is listening."""
    with tempfile.TemporaryDirectory() as folder:
        broker = Mosquitto(Path(folder))
        broker.start()
        client = Client(broker.port)
        client.wait_subscribed()
        site = Site(Path(folder), *arguments, "--mqtt", broker.url, env=env)
        try:
            client.wait_status(state="listening", timeout=600)
            yield site, client
        finally:
            site.kill()
            client.close()
            broker.stop()
