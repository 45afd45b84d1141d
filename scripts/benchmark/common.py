"""What the benchmarks share."""

import argparse
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from rtslu.audio.files import read_audio
from rtslu.audio.sources import Samples
from rtslu.corpus import RECORDING, Utterance, read_corpus, to_line
from rtslu.frames import Frame, meaning_of
from scripts.rig.mosquitto import Mosquitto
from scripts.rig.site import Client, Json, Site
from scripts.speech.voices import write_audio

NOISES = ("kitchen", "city", "coffee-shop")


def arguments(doc: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("--split", default="test", help="train, while tuning")
    parser.add_argument("--engine", default="both")
    parser.add_argument("--plots", type=Path, default=Path(), help="the folder for any plots")
    return parser


def clips(corpus: Path) -> list[tuple[Utterance, Samples]]:
    return [(one, read_audio(one.audio)) for one in read_corpus(corpus) if one.frames is not None]


def recorded_noise(data: Path, name: str = "kitchen") -> Samples:
    return read_audio(data / "noise" / f"{name}.flac")


def write_corpus(folder: Path, cases: Iterable[tuple[Utterance, Samples]]) -> Path:
    if not (corpus := folder / RECORDING).exists():
        folder.mkdir(parents=True, exist_ok=True)
        lines = [
            replace(one, audio=Path(write_audio(folder / f"{at}.flac", audio).name))
            for at, (one, audio) in enumerate(cases)
        ]
        corpus.write_text("".join(to_line(one) + "\n" for one in lines))
    return corpus


def plot(path: Path, across: str, up: str, lines: dict[str, list[tuple[float, float]]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, points in lines.items():
        axes.plot(*zip(*points, strict=True), marker="o", markersize=3, label=name)
    axes.set(xlabel=across, ylabel=up)
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    figure.savefig(path, dpi=110, metadata={"Software": None})


def is_exact(result: Json, utterance: Utterance) -> bool:
    frames = (Frame(frame["intent"], frame["slots"]) for frame in result["frames"])
    return meaning_of(frames) == meaning_of(utterance.frames)


def percentiles(values: list[float], *ranks: int) -> str:
    return ", ".join(f"p{rank} {np.percentile(values, rank):.0f}" for rank in ranks) if values else "none"


@contextmanager
def running(
    *arguments: object, env: dict[str, str] | None = None, peer: Sequence[object] = ()
) -> Iterator[tuple[Site, Client]]:
    """`rtslu listen`, or a peer's command, on a private Mosquitto, once it is listening."""
    with tempfile.TemporaryDirectory() as folder:
        broker = Mosquitto(Path(folder))
        broker.start()
        client = Client(broker.port)
        client.wait_subscribed()
        if peer:
            site = Site(Path(folder), broker.port, command=peer)
        else:
            site = Site(Path(folder), *arguments, "--mqtt", broker.url, env=env)
        try:
            client.wait_status(state="listening", timeout=120)
            yield site, client
        finally:
            site.kill()
            client.close()
            broker.stop()
