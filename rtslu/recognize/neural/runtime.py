"""An acoustic model under onnxruntime."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.errors import ModelError
from rtslu.recognize.engine import Cancelled
from rtslu.recognize.neural.acoustic import MAX_THREADS, Frames, ModelCard, from_pcm, to_pcm

_MIN_SAMPLES = SAMPLE_RATE * 80 // 1000
_FLOOR = -1000.0  # Half floats overflow, and a masked output may be minus infinity.


def open_session(
    graph: Path | bytes, threads: int | None, is_small: bool = False
) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = min(threads or MAX_THREADS, len(os.sched_getaffinity(0)))
    # Spinning takes a core from the other engine, but a small graph's steps end before a thread wakes.
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(is_small)))
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # A plan is kept for each input length, and no two turns have the same.
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False  # It holds on to all that the longest turn needed.
    options.log_severity_level = 4  # A cancelled pass would be logged as an error.
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class OnnxModel(ABC):
    is_known = True

    def __init__(self, card: ModelCard, graphs: Sequence[Path], threads: int | None) -> None:
        self.card = card
        self.resume()
        try:
            self._sessions = [open_session(graph, threads) for graph in graphs]
            self.listen(np.zeros(SAMPLE_RATE // 4, np.float32))  # The first pass pages the weights in.
        except ModelError:
            raise
        except Exception as error:  # The runtime's errors share no other base class.
            raise self._unusable(str(error).partition("\n")[0]) from None

    def listen(self, samples: Samples) -> Frames:
        if len(samples) < _MIN_SAMPLES:
            return np.zeros((0, self.card.columns), np.float32)
        output = self._frames(from_pcm(to_pcm(samples)))
        return np.maximum(output, _FLOOR).astype(np.float16).astype(np.float32)

    def cancel(self) -> None:
        self._options.terminate = True

    def resume(self) -> None:
        self._options = onnxruntime.RunOptions()

    def _run(self, session: onnxruntime.InferenceSession, inputs: Mapping[str, NDArray[Any]]) -> list[Frames]:
        options = self._options  # Another thread may resume meanwhile.
        try:
            return list(session.run(None, inputs, options))
        except Exception:
            if options.terminate:
                raise Cancelled from None
            raise

    @abstractmethod
    def _frames(self, samples: Samples) -> Frames: ...

    @abstractmethod
    def _unusable(self, cause: str) -> ModelError: ...
