"""The light engine's acoustic model, a phonetically tied mixture, and PocketSphinx's files for it."""

import math
import struct
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from rtslu.recognize.engine import Arrays
from rtslu.recognize.light.dictionary import model_folder

Array = NDArray[np.float32]

STREAMS, DIMENSIONS = 3, 13  # The cepstra, and their first and second differences.
VARIANCE_FLOOR = 1e-4
_NATS_PER_WEIGHT_STEP = 1024 * math.log(1.0001)
_MAX_WEIGHT_STEPS = 159  # The decoder adds weights and scores in one byte.
_END_OF_HEADER, _BYTE_ORDER = b"endhdr\n", 0x11223344


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Each phone has a codebook of Gaussians for each stream, which its senones weigh differently."""

    means: Array  # [phones, streams, Gaussians, dimensions]
    variances: Array
    weights: Array  # [senones, streams, Gaussians]

    def arrays(self) -> Arrays:
        return {"means": self.means, "variances": self.variances, "weights": self.weights.astype(np.float16)}

    @classmethod
    def of(cls, arrays: Arrays) -> Mixtures:
        return cls(arrays["means"], arrays["variances"], arrays["weights"].astype(np.float32))

    def beside(self, other: Mixtures, share: float) -> Mixtures:
        """Both models' Gaussians, with `share` of the weight for the other's."""
        return Mixtures(
            np.concatenate([self.means, other.means], axis=2),
            np.concatenate([self.variances, other.variances], axis=2),
            np.concatenate([(1 - share) * self.weights, share * other.weights], axis=2),
        )

    def files(self) -> dict[str, bytes]:
        """By the name of the decoder's setting."""
        steps = (-np.log(self.weights + 1e-30) / _NATS_PER_WEIGHT_STEP).round().clip(0, _MAX_WEIGHT_STEPS)
        notes = (
            b"rtslu\0",
            b"weights\0",
            b"cluster_count 0\0",
            b"codebook_count 1\0",
            b"feature_count 3\0",
            b"",
        )
        header = b"".join(struct.pack("<i", len(note)) + note for note in notes)
        counts = struct.pack("<ii", self.weights.shape[2], len(self.weights))
        shape = (*self.means.shape[:3], *[DIMENSIONS] * STREAMS)
        return {
            "mean": sphinx_file(self.means, shape),
            "var": sphinx_file(self.variances, shape),
            "sendump": header + counts + steps.astype(np.uint8).transpose(1, 2, 0).tobytes(),
        }


def sphinx_file(array: Array, shape: tuple[int, ...]) -> bytes:
    counts = np.array([_BYTE_ORDER, *shape, array.size], "<u4")
    return b"s3\nversion 1.0\n" + _END_OF_HEADER + counts.tobytes() + array.astype("<f4").tobytes()


def read_sphinx_file(name: str, counts: int) -> Array:
    """The array has the shape of the first three of the file's counts, and whatever is left."""
    body = (model_folder() / "en-us" / name).read_bytes().partition(_END_OF_HEADER)[2]
    _, *shape, size = np.frombuffer(body, "<u4", counts + 2).tolist()
    return np.frombuffer(body, "<f4", size, 4 * (counts + 2)).reshape(*shape[:3], -1)


@cache
def shipped_mixtures() -> Mixtures:
    dump, at = (model_folder() / "en-us" / "sendump").read_bytes(), 0
    while length := struct.unpack_from("<i", dump, at)[0]:
        at += 4 + length
    gaussians, senones = struct.unpack_from("<ii", dump, at + 4)
    steps = np.frombuffer(dump, np.uint8, offset=at + 12).reshape(STREAMS, gaussians, senones)
    weights = np.exp(-np.float32(_NATS_PER_WEIGHT_STEP) * steps.transpose(2, 0, 1))
    variances = np.maximum(read_sphinx_file("variances", 6), VARIANCE_FLOOR)
    return Mixtures(read_sphinx_file("means", 6), variances, weights / weights.sum(axis=2, keepdims=True))
