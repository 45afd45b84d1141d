"""The files of a converted model. The manifest is written last, so a folder that has one is complete."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from rtslu.errors import ModelError
from rtslu.recognize.neural.acoustic import ModelCard
from rtslu.storage import write_text

MEL_BINS, ENCODING = 128, 640
FORMAT_VERSION = 6
# The version is in the names, so that two releases of rtslu can share a folder.
STEM = f"parakeet-v{FORMAT_VERSION}"
MANIFEST = f"{STEM}.json"
LOWER, UPPER = f"{STEM}.lower.onnx", f"{STEM}.upper.onnx"
WEIGHTS = f"{STEM}.weights"
DECODER = f"{STEM}.decoder.onnx"
FILES = (LOWER, UPPER, WEIGHTS, DECODER)


@dataclass(frozen=True)
class Manifest:
    version: int
    revision: str
    sizes: dict[str, int]  # Bytes in each file.
    pieces: tuple[str, ...]  # What each output of the model spells. The blank comes after them.


_ADAPTER = TypeAdapter(Manifest)


def model_error(folder: Path, problem: str, remedy: str) -> ModelError:
    return ModelError(
        f"{folder}: the acoustic model {problem}. {remedy}, or pass `--model-dir` with a folder that holds "
        "the model, or use `--engine light`, which needs no download."
    )


def damaged(folder: Path, cause: str) -> ModelError:
    return model_error(folder, f"is damaged ({cause})", f"Delete {MANIFEST} there to have it made again")


def write_manifest(folder: Path, revision: str, pieces: tuple[str, ...]) -> None:
    sizes = {name: (folder / name).stat().st_size for name in FILES}
    write_text(
        folder / MANIFEST, _ADAPTER.dump_json(Manifest(FORMAT_VERSION, revision, sizes, pieces)).decode()
    )


def read_manifest(folder: Path) -> Manifest:
    """Also checks that the files are whole."""
    try:
        manifest = _ADAPTER.validate_json((folder / MANIFEST).read_bytes())
        sizes = {name: (folder / name).stat().st_size for name in FILES}
    except OSError as error:
        raise damaged(folder, f"{error.filename}: {error.strerror}") from None
    except ValidationError:
        raise damaged(folder, f"{MANIFEST} is not a manifest") from None
    for name, size in sizes.items():
        if size != manifest.sizes.get(name):
            raise damaged(folder, f"{name} has the wrong size")
    return manifest


def parakeet_card(folder: Path) -> ModelCard:
    manifest = read_manifest(folder)
    return ModelCard(
        f"parakeet-{manifest.revision[:12]}",
        manifest.pieces,
        80,
        ("en",),
        ENCODING,
        (folder / DECODER).read_bytes(),
    )
