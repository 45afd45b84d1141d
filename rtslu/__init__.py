"""Offline, real-time spoken dialogue front end. docs/python-api.md describes these names."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rtslu.audio.inputs import open_source
    from rtslu.audio.sources import AudioSource, Chunk
    from rtslu.errors import RtsluError
    from rtslu.frames import Frame, Result
    from rtslu.pipeline.batch import understand_files
    from rtslu.pipeline.listener import Listener
    from rtslu.pipeline.options import Options
    from rtslu.select.interpreter import load_interpreter

# ONNX Runtime reports its use over the network, unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "AudioSource", "Chunk", "Frame", "Listener", "Options", "Result", "RtsluError",
    "load_interpreter", "open_source", "understand_files",
]  # fmt: skip
# Imported on first use: every worker process imports this package, and needs none of them.
_MODULES = (
    "errors", "frames", "audio.sources", "audio.inputs", "pipeline.options", "select.interpreter",
    "pipeline.batch", "pipeline.listener",
)  # fmt: skip


def __getattr__(name: str) -> object:
    if name in __all__:
        return next(
            vars(found)[name] for one in _MODULES if name in vars(found := import_module(f"rtslu.{one}"))
        )
    raise AttributeError(f"module 'rtslu' has no attribute {name!r}")
