"""Converts the published checkpoint. It runs as its own process, which gives all its memory back."""

import json
import sys
from pathlib import Path

from rtslu.recognize.parakeet.builder import GraphBuilder
from rtslu.recognize.parakeet.conformer import Conformer
from rtslu.recognize.parakeet.folder import GRAPH, WEIGHTS, write_manifest
from rtslu.storage import atomic_path


def convert(checkpoint: Path, tokenizer: Path, folder: Path, revision: str) -> None:
    numbers = json.loads(tokenizer.read_bytes())["model"]["vocab"]
    with atomic_path(folder / WEIGHTS) as draft, draft.open("wb") as weights:
        model = Conformer(checkpoint, GraphBuilder(weights, WEIGHTS)).build()
    with atomic_path(folder / GRAPH) as draft:
        draft.write_bytes(model.SerializeToString())
    pieces = tuple(piece.replace("▁", " ") for piece in sorted(numbers, key=numbers.get))
    write_manifest(folder, revision, pieces)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
