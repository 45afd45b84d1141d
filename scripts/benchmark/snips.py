"""Slot F1 on Snips, through `rtslu train` and `rtslu eval`, with no grammar."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from rtslu.corpus import Utterance, read_corpus, to_line
from scripts.benchmark.common import arguments
from scripts.rig.site import RTSLU


def evaluate(train: list[Utterance], test: list[Utterance]) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        for name, utterances in (("train", train), ("test", test)):
            Path(folder, name).write_text("".join(to_line(one) + "\n" for one in utterances))
        began = time.monotonic()
        subprocess.run(
            [RTSLU, "train", "train", "--out", "model"], cwd=folder, capture_output=True, check=True
        )
        seconds = time.monotonic() - began
        done = subprocess.run([RTSLU, "eval", "model", "test"], cwd=folder, capture_output=True, check=True)
    return json.loads(done.stdout) | {"seconds": seconds}


def weighted_f1(reports: list[dict]) -> float:
    """Each slot's F1, weighted by its frequency, as in the published figures."""
    slots = [one for report in reports for one in report["slots"].values()]
    return 100 * sum(one["f1"] * one["count"] for one in slots) / sum(one["count"] for one in slots)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="*", default=["train-70-0", "train-70-1", "train-70-2", "train"])
    args = parser.parse_args()
    test = list(read_corpus(args.data / "snips" / "test.jsonl.gz"))
    for name in args.sets:
        train = list(read_corpus(args.data / "snips" / f"{name}.jsonl.gz"))
        intents = sorted({one.frames[0].intent for one in train})
        parts = (
            [[one for one in side if one.frames[0].intent == intent] for side in (train, test)]
            for intent in intents
        )
        given, together = weighted_f1([evaluate(*part) for part in parts]), evaluate(train, test)
        print(f"{name}: intent given {given:.1f}, not given {100 * together['slot_f1']:.1f};", end=" ")
        print(f"ECE {together['ece']:.3f}; trained in {together['seconds']:.0f} s", flush=True)


if __name__ == "__main__":
    main()
