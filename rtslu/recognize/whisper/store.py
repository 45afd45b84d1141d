"""Fetches a Whisper model from its makers, and converts it once."""

import sys
from importlib.util import find_spec
from pathlib import Path

from rtslu.errors import ModelError
from rtslu.storage import cache_dir

SIZES = ("tiny", "base", "small", "medium")
WEIGHTS = "model.bin"
_SOURCES = ("model.safetensors", "config.json", "generation_config.json", "tokenizer.json")


def is_installed() -> bool:
    return find_spec("faster_whisper") is not None


def ensure_whisper(model: str) -> Path:
    """`model` is a size, or the folder of a model in CTranslate2's format."""
    if not is_installed():
        raise ModelError("the Whisper engine needs faster-whisper. Install the extra: rtslu[whisper].")
    folder = cache_dir() / "whisper" / model if model in SIZES else Path(model)
    if model in SIZES and not (folder / WEIGHTS).exists():
        _install(f"openai/whisper-{model}", folder)
    if not all((folder / name).is_file() for name in (WEIGHTS, "tokenizer.json")):
        raise ModelError(
            f"{model}: not a Whisper model. Give --whisper-model one of {', '.join(SIZES)}, "
            f"or a folder with {WEIGHTS} and tokenizer.json."
        )
    return folder


def _install(repository: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    from rtslu.recognize.whisper.convert import convert

    print(f"Preparing {repository} in {folder}. This happens once.", file=sys.stderr)
    try:
        convert(*(Path(hf_hub_download(repository, name)) for name in _SOURCES), folder=folder)
    except Exception as error:  # Each of the hub's transports has error classes of its own.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ModelError(
            f"{folder}: {repository} cannot be prepared ({cause}). Check the network and the disk, "
            "or give --whisper-model a folder that holds a model."
        ) from None
