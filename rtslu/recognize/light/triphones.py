"""A known sentence as a graph of the light model's states, from the model's table of triphones."""

import struct
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtslu.recognize.light.dictionary import Phones, model_folder
from rtslu.recognize.light.mixtures import read_sphinx_file
from rtslu.recognize.trellis import Trellis

SILENCE = "SIL"
_STATES = 3
_INSIDE, _FIRST, _LAST, _ALONE = range(4)  # A phone's place in its word.
_PHONE = np.dtype([("sequence", "<i4"), ("matrix", "<i4"), ("context", "u1", 4)])


class Chain(NamedTuple):
    trellis: Trellis
    senones: NDArray[np.intp]  # Of each state.
    phones: NDArray[np.intp]


class Triphones:
    def __init__(self) -> None:
        data = (model_folder() / "en-us" / "mdef").read_bytes()
        at = 12 + struct.unpack_from("<i", data, 8)[0]
        bases, count, _, _, _, _, sequences, _, nodes, _ = struct.unpack_from("<10i", data, at)
        self.names = [name.decode() for name in data[at + 40 :].split(b"\0", bases)[:bases]]
        at += 40 + -(-sum(len(name) + 1 for name in self.names) // 4) * 4 + 8 * nodes
        table = np.frombuffer(data, _PHONE, count, at)
        senones = np.frombuffer(data, "<u2", _STATES * sequences, at + table.nbytes + 4).reshape(-1, _STATES)
        self.senones = senones[table["sequence"]]
        self.contexts = table["context"]  # The place in the word, the phone, and its neighbours.
        self._rows = {bytes(context): row for row, context in enumerate(self.contexts) if row >= bases}
        counts = read_sphinx_file("transition_matrices", 3)[..., 0]
        self._moves = counts / counts.sum(axis=2, keepdims=True)

    def chain(self, words: Sequence[Phones], pauses: bool = True) -> Chain:
        """Silence comes before and after, and with `pauses` may come between the words."""
        silence = self.names.index(SILENCE)
        said = [[self.names.index(phone) for phone in word.split()] for word in words]
        around = [silence, *(phone for word in said for phone in word), silence]
        units, position = (
            [(silence, silence, pauses)],
            1,
        )  # The phone, its row, and whether it may be skipped.
        for number, word in enumerate(said, 1):
            for at, phone in enumerate(word):
                place = _FIRST * (at == 0) + _LAST * (at == len(word) - 1)
                units.append(
                    (phone, self._row(place, phone, around[position - 1], around[position + 1]), False)
                )
                position += 1
            units += [(silence, silence, pauses)] * (pauses or number == len(said))
        size = _STATES * len(units)
        moves = np.zeros((size + 1, size + 1))  # The last row starts, and the last column ends.
        for unit, (phone, _, _) in enumerate(units):
            first = _STATES * unit
            moves[first : first + _STATES, first : first + _STATES + 1] = self._moves[phone]
        moves[size, 0] = 1
        for unit, (_, _, optional) in enumerate(units):
            if optional:
                before = _STATES * unit - 1
                moves[before, [before + 1, before + 1 + _STATES]] = moves[before, before + 1] / 2
        phones, rows, _ = np.array(units, int).T
        trellis = Trellis(moves[size, :size], moves[:size, :size], moves[:size, size])
        return Chain(trellis, self.senones[rows].ravel().astype(np.intp), phones.repeat(_STATES))

    def _row(self, place: int, phone: int, left: int, right: int) -> int:
        places = (place, _INSIDE, _FIRST, _LAST, _ALONE)
        return next(filter(None, (self._rows.get(bytes((one, phone, left, right))) for one in places)), phone)


triphones = cache(Triphones)
