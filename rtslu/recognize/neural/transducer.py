"""A token-and-duration transducer's decoder, which weighs each frame against the pieces said so far."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rtslu.recognize.neural.acoustic import Frames, ModelCard
from rtslu.recognize.neural.beam import BLANK, Choices, Move, Upcoming
from rtslu.recognize.neural.runtime import open_session

_LEAST_DURATION = -7.0  # Log-probability.
_RECENT = 2  # Pieces: about a word.


class History:
    """Some pieces. What the decoder makes of them is worked out once, for all of a turn's searches."""

    __slots__ = ("before", "longer", "piece", "prediction", "priors", "recent", "state")

    def __init__(self, before: NDArray[np.float32], piece: int, earlier: tuple[int, ...] = ()) -> None:
        self.before, self.piece = before, piece  # The decoder's state, and what it reads next.
        self.recent = (*earlier, piece)[-_RECENT:]
        self.state = self.prediction = before[:0]
        self.longer: dict[int, History] = {}

    def learn(self, prediction: Frames, state: Frames, priors: NDArray[np.float16]) -> None:
        """`priors` are of every piece after it, by the model's own language model."""
        self.prediction, self.state, self.priors = prediction, state, priors
        # Only its dislike of repeats keeps the model from reading one "two" twice, so that must stay in.
        priors[[piece for piece in self.recent if piece < len(priors)]] = 0.0


class Transducer:
    def __init__(self, card: ModelCard, threads: int = 1) -> None:
        self._session = open_session(card.decoder, threads, is_small=True)
        self._blank = len(card.pieces)
        self._start = np.zeros(self._session.get_inputs()[1].shape[1], np.float32)

    def start(self) -> History:
        return History(self._start, self._blank)

    def weigh(self, encoded: Frames, asked: Sequence[tuple[int, History]], count: int) -> list[Choices]:
        """At each frame that is `asked` about, with the `count` likeliest pieces after its history."""
        histories = dict.fromkeys(one for _, one in asked)
        known = [one for one in histories if one.state.size]
        new = [one for one in histories if not one.state.size]
        numbers = {one: number for number, one in enumerate(known + new)}
        inputs = {
            "pieces": np.array([one.piece for one in new], np.int64),
            "states": np.array([one.before for one in new], np.float32).reshape(-1, len(self._start)),
            "predictions": np.array([one.prediction for one in known], np.float32).reshape(
                -1, len(encoded[0])
            ),
            "frames": encoded[[frame for frame, _ in asked]],
            "histories": np.array([numbers[one] for _, one in asked]),
            "count": np.array([count]),
        }
        predictions, states, priors, log_probs, pieces, blanks, durations = self._session.run(None, inputs)
        for one, *learned in zip(new, predictions, states, priors, strict=True):
            one.learn(*learned)
        rows = zip(asked, log_probs.tolist(), pieces, blanks.tolist(), durations.tolist(), strict=True)
        return [
            Choices(
                frame, one, chances, offered.tolist(), one.priors[offered].tolist(), blank, _likely(lasting)
            )
            for (frame, one), chances, offered, (blank,), lasting in rows
        ]


class TransducerReader:
    repeats = False

    def __init__(self, transducer: Transducer, encoded: Frames, count: int) -> None:
        self.frames = len(encoded)
        self._transducer, self._encoded, self._count = transducer, encoded, count
        self._start = transducer.start()
        self._weighed: dict[tuple[int, History], Choices] = {}

    def choices(self, frame: int, after: Sequence[Move | None], upcoming: Upcoming) -> list[Choices]:
        weighed, asked = self._weighed, [(frame, self._history(move)) for move in after]
        if not all(one in weighed for one in asked):
            foreseen = ((later, self._history(move)) for later, move in upcoming)
            missing = [one for one in dict.fromkeys((*asked, *foreseen)) if one not in weighed]
            found = self._transducer.weigh(self._encoded, missing, self._count)
            weighed.update(zip(missing, found, strict=True))
        return [weighed[one] for one in asked]

    def _history(self, move: Move | None) -> History:
        history: History = move.choices.history if move else self._start
        if not move or move.piece == BLANK:
            return history
        if move.piece not in history.longer:
            history.longer[move.piece] = History(history.state, move.piece, history.recent)
        return history.longer[move.piece]


def _likely(durations: list[float]) -> list[tuple[float, int]]:
    """One of a frame or more is always among them, or a search could end with no path."""
    floor = min(_LEAST_DURATION, max(durations[1:]))
    return sorted(((chance, at) for at, chance in enumerate(durations) if chance >= floor), reverse=True)


def joint_weights(card: ModelCard) -> tuple[Frames, Frames]:
    """The decoder's last layer, from its hidden values to the pieces, the blank and the durations."""
    import onnx

    graph = onnx.load_from_string(card.decoder).graph
    constants = {one.name: one for one in graph.initializer}
    last = [node for node in graph.node if node.op_type == "DynamicQuantizeMatMul"][-1]
    integers, scale, bias = (onnx.numpy_helper.to_array(constants[last.input[at]]) for at in (1, 2, 4))
    return integers * scale, bias
