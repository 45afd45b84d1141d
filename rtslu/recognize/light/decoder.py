"""A PocketSphinx decoder that takes cepstra and gives words and natural logs."""

import ctypes
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pocketsphinx import Decoder

from rtslu.domain.tree import Phrase
from rtslu.recognize.light.dictionary import Phones, model_folder

Settings = Mapping[str, str | float | bool]
ModelFiles = Mapping[str, bytes]  # They take the place of the shipped ones.

_LIBC = ctypes.CDLL(None)
_CLOSE_ON_EXEC = 1  # MFD_CLOEXEC

SCORE_SHIFT = 1024  # The search drops ten bits of every score.
NATS_PER_UNIT = math.log(1.0001)
SILENCE = "<sil>"
SETTINGS: Settings = {
    "loglevel": "FATAL",
    # Scores count from each frame's best computed state. With all computed, any two searches compare.
    "compallsen": True,
    # The later passes need the turn to be over, and the look-ahead would delay the last word.
    "fwdflat": False,
    "bestpath": False,
    "pl_window": 0,
    "wip": 1.0,
}


@contextmanager
def memory_file(content: str | bytes = b"") -> Iterator[Path]:
    """PocketSphinx talks through files. This one leaves no words on a disk, and works when it is full."""
    # Conda's builds of Python lack os.memfd_create.
    with os.fdopen(_LIBC.memfd_create(b"rtslu", _CLOSE_ON_EXEC), "wb") as file:
        file.write(content.encode("ascii") if isinstance(content, str) else content)
        file.flush()
        yield Path(f"/dev/fd/{file.fileno()}")


class Entry(NamedTuple):
    """A word of the decoder's dictionary. It may stand for several spoken words, or for none."""

    words: Phrase
    token: str = ""  # What the trigram calls it.
    sound: str = ""  # Tells apart the entries that stand for an unknown word.


class Segment(NamedTuple):
    words: Phrase  # Empty for silence, noise and hesitation.
    frames: int
    acoustic: float
    silent: bool


class Vocabulary:
    """Gives entries names of our own, so that no user's text is read as PocketSphinx's syntax."""

    def __init__(self) -> None:
        self._names: dict[Entry, tuple[str, ...]] = {}
        self._entries: dict[str, Entry] = {}
        self._lines: list[str] = []

    def add(self, entry: Entry, ways: tuple[Phones, ...]) -> tuple[str, ...]:
        """One name for each way to say the entry."""
        if entry not in self._names:
            base = f"w{len(self._names)}"
            names = tuple(f"{base}({index + 1})" if index else base for index in range(len(ways)))
            self._names[entry] = names
            self._entries.update(dict.fromkeys(names, entry))
            self._lines += [f"{name} {phones}\n" for name, phones in zip(names, ways, strict=True)]
        return self._names[entry]

    def names(self, entry: Entry) -> tuple[str, ...]:
        return self._names.get(entry, ())

    def entry(self, name: str) -> Entry:
        return self._entries.get(name, _FILLER)

    def dictionary(self) -> str:
        return "".join(self._lines)


_FILLER = Entry(())


class Stream:
    """A decoder that can be read in mid-turn. After `stop`, the next frames begin a new turn."""

    def __init__(self, vocabulary: Vocabulary, settings: Settings, files: ModelFiles) -> None:
        with ExitStack() as stack:
            contents: dict[str, str | bytes] = {**files, "dict": vocabulary.dictionary()}
            paths = {name: str(stack.enter_context(memory_file(one))) for name, one in contents.items()}
            model = {"hmm": str(model_folder() / "en-us"), "lm": None, **paths}
            self.decoder = Decoder(**{**SETTINGS, **settings, **model})
        self.decoder.config["cmn"] = "none"  # Only now: loading the model overwrites it.
        self.decoder.reinit_feat()
        self._vocabulary = vocabulary
        self.started = False

    def stop(self) -> None:
        if self.started:
            self.decoder.end_utt()
        self.started = False

    def feed(self, cepstra: NDArray[np.float32]) -> None:
        if not self.started:
            self.decoder.start_utt()
        self.started = True
        self.decoder.process_cep(cepstra.tobytes())

    def best_path(self) -> list[Segment]:
        """The best path to the last end of a word, whether or not a sentence may end there."""
        found = self.decoder.seg() if self.started else None
        return [
            Segment(
                self._vocabulary.entry(segment.word).words,
                segment.end_frame - segment.start_frame + 1,
                math.log(segment.ascore) * SCORE_SHIFT,
                segment.word in (SILENCE, "<s>", "</s>"),
            )
            for segment in found or ()
            if segment.word != "(NULL)"
        ]


def words_of(path: list[Segment]) -> Phrase:
    return tuple(word for segment in path for word in segment.words)
