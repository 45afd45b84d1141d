"""The acoustic model: a stateless function from audio to log-probabilities."""

import os
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from rtslu.recognize.engine import Cancelled
from rtslu.recognize.parakeet.features import HOP, SAMPLE_RATE, log_mel
from rtslu.recognize.parakeet.folder import GRAPH, damaged, read_manifest

_FRAME_SAMPLES = 8 * HOP
FRAME_SECONDS = _FRAME_SAMPLES / SAMPLE_RATE
# Beyond this a pass waits for memory, not for arithmetic.
_MAX_THREADS = 4


class AcousticModel:
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self.pieces = read_manifest(folder).pieces
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(len(os.sched_getaffinity(0)), _MAX_THREADS)
        # A spinning thread would take its core from the other engine.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A plan is kept for each input length, and no two turns have the same.
        options.enable_mem_pattern = False
        options.log_severity_level = 4  # A cancelled pass would be logged as an error.
        try:
            self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        except Exception as error:  # The runtime's errors share no other base class.
            raise damaged(folder, str(error).partition("\n")[0]) from None

    def log_probs(
        self, samples: NDArray[np.float32], run: onnxruntime.RunOptions | None = None
    ) -> NDArray[np.float32]:
        """[frames, pieces + blank] for 16 kHz audio. Setting `run.terminate` raises Cancelled."""
        if len(samples) < _FRAME_SAMPLES:
            return np.zeros((0, len(self.pieces) + 1), np.float32)
        try:
            (output,) = self._session.run(None, {"features": log_mel(samples)[None, None]}, run)
        except Exception:
            if run is not None and run.terminate:
                raise Cancelled from None
            raise
        return np.asarray(output[0])
