"""Fetches and converts the acoustic model, once."""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from rtslu.children import child_command, child_options
from rtslu.recognize.parakeet.folder import MANIFEST, STEM, model_error, read_manifest
from rtslu.storage import MODELS, cache_dir


class Published(NamedTuple):
    repository: str
    revision: str

    def download(self, name: str) -> str:
        from huggingface_hub import hf_hub_download

        return hf_hub_download(self.repository, name, revision=self.revision)


def pinned_model() -> Published:
    pinned = json.loads((MODELS / "acoustic.json").read_bytes())
    return Published(pinned["repository"], pinned["revision"])


def ensure_model(model_dir: Path | None) -> Path:
    """The folder of the converted model. Once the model is there, this touches no network."""
    published = pinned_model()
    folder = model_dir or cache_dir() / "acoustic" / published.revision
    try:
        if not (folder / MANIFEST).exists():
            _install(folder, published)
    except OSError as error:
        raise model_error(folder, f"cannot be stored ({error.strerror})", "Check the folder") from None
    read_manifest(folder)
    return folder


def _install(folder: Path, published: Published) -> None:
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    print(
        f"Preparing the acoustic model {published.repository} in {folder}. This happens once.",
        file=sys.stderr,
    )
    with FileLock(folder / f".{STEM}.lock"):
        if (folder / MANIFEST).exists():
            return
        for draft in folder.glob(f".*.{STEM}.*"):  # Left by a conversion that was killed.
            draft.unlink()
        _convert(folder, _download(folder, published), published.revision)


def _download(folder: Path, published: Published) -> list[str]:
    try:
        return [published.download(name) for name in ("model.safetensors", "tokenizer.json")]
    except Exception as error:  # Each of the hub's transports has error classes of its own.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise model_error(
            folder, f"cannot be downloaded ({cause})", "Check the network and that 3.3 GB of disk are free"
        ) from None


def _convert(folder: Path, sources: list[str], revision: str) -> None:
    print("Converting it to 8-bit weights...", file=sys.stderr)
    command = [*child_command("rtslu.recognize.parakeet.convert"), *sources, str(folder), revision]
    # With one BLAS thread whoever calls, since the rounding depends on their number.
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, text=True, env=child_options()["env"]
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise model_error(
            folder,
            f"cannot be converted ({cause})",
            f"Check that 0.8 GB of disk are free there and that {sources[0]} is whole",
        )
