"""The acoustic model and the pronouncing dictionary that come with PocketSphinx."""

from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

LANGUAGES = ("en",)
Phones = str  # Separated by spaces: "L AA T EY".


def model_folder() -> Path:
    return Path(str(files("pocketsphinx"))) / "model" / "en-us"


def read_dictionary() -> Iterator[tuple[str, Phones]]:
    """Stream every entry. A word with several pronunciations comes several times, the main one first."""
    with (model_folder() / "cmudict-en-us.dict").open(encoding="utf-8") as file:
        for line in file:
            entry, _, phones = line.rstrip().partition(" ")
            yield entry.partition("(")[0], phones
