"""Converts the published checkpoint. It runs as its own process, which gives all its memory back."""

import json
import sys
from pathlib import Path

from rtslu.onnx_builder import GraphBuilder
from rtslu.recognize.parakeet.checkpoint import Checkpoint
from rtslu.recognize.parakeet.conformer import Conformer
from rtslu.recognize.parakeet.decoder import build_decoder
from rtslu.recognize.parakeet.folder import DECODER, LOWER, UPPER, WEIGHTS, write_manifest
from rtslu.recognize.parakeet.units import read_live_units
from rtslu.storage import atomic_path


def english_pieces(vocabulary: dict[str, int]) -> dict[int, str]:
    """What each token spells, by its number. The model would otherwise be free to hear 24 other languages."""
    texts = {number: token.replace("▁", " ").lower() for token, number in vocabulary.items()}
    return {number: text for number, text in sorted(texts.items()) if text.isascii() and text[0] != "<"}


def convert(source: Path, tokenizer: Path, folder: Path, revision: str) -> None:
    checkpoint, live = Checkpoint(source), read_live_units()
    pieces = english_pieces(json.loads(tokenizer.read_bytes())["model"]["vocab"])
    with atomic_path(folder / WEIGHTS) as draft, draft.open("wb") as weights:
        lower = Conformer(checkpoint, live, GraphBuilder(weights, WEIGHTS)).lower()
        upper = Conformer(checkpoint, live, GraphBuilder(weights, WEIGHTS)).upper()
    for name, model in ((LOWER, lower), (UPPER, upper), (DECODER, build_decoder(checkpoint, list(pieces)))):
        with atomic_path(folder / name) as draft:
            draft.write_bytes(model.SerializeToString())
    write_manifest(folder, revision, tuple(pieces.values()))


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
