"""Which acoustic model a folder holds. onnxruntime is loaded only where one runs."""

from pathlib import Path

from rtslu.recognize.neural.acoustic import AcousticModel, ModelCard
from rtslu.recognize.neural.description import DESCRIPTION, GRAPH, describe
from rtslu.recognize.parakeet.folder import parakeet_card
from rtslu.recognize.parakeet.store import ensure_model


def is_custom(folder: Path) -> bool:
    return (folder / DESCRIPTION).exists() or (folder / GRAPH).exists()


def prepare_model(model_dir: Path | None) -> tuple[Path, ModelCard]:
    """Unless the folder holds the user's own model, Parakeet is fetched into it if need be."""
    if model_dir and is_custom(model_dir):
        return model_dir, describe(model_dir).card
    folder = ensure_model(model_dir)
    return folder, parakeet_card(folder)


def open_model(model_dir: Path | None, threads: int | None = None) -> AcousticModel:
    from rtslu.recognize.neural.custom import CustomModel
    from rtslu.recognize.parakeet.model import Parakeet

    folder, _ = prepare_model(model_dir)
    return CustomModel(folder, threads) if is_custom(folder) else Parakeet(folder, threads)
