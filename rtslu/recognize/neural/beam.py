"""Beam search through a graph, over what a CTC model or a transducer makes of one turn."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import exp, inf, log1p
from threading import Event
from typing import Any, NamedTuple, Protocol

from rtslu.recognize.engine import Cancelled
from rtslu.recognize.neural.graph import Graph, Node

BLANK = -1
_SENTENCES_PER_NODE = 3
_SENTENCE_BEAM = 10.0  # A sentence further behind another at the same node has no posterior to speak of.
_PIECES_PER_FRAME = 3
_LONGEST_MOVE = 4  # Frames.
_STRANDED_PENALTY = 2.0  # For each frame. Such a path could else sit out the turn, ahead of all real ones.
_SLACK = 4.0  # Alignments this far outside the beam may still add up to a path that is inside.


class Choices(NamedTuple):
    """What may come at one frame after one history, in log-probabilities, the likeliest first."""

    frame: int
    history: Any
    log_probs: list[float]
    pieces: list[int]
    priors: list[float]  # Of the same pieces, by the model's own language model.
    blank: float
    durations: list[tuple[float, int]]  # Frames to move on by. A blank cannot stay.


class Move(NamedTuple):
    before: Move | None
    choices: Choices
    piece: int
    log_prob: float
    duration: int
    bias: float  # All that the score holds so far besides the model's own probabilities.


Upcoming = Iterable[tuple[int, Move | None]]  # Paths, by the frame that they read next.


class Reader(Protocol):
    """One turn."""

    frames: int
    repeats: bool  # Whether a piece in two frames running counts once, as under CTC.

    def choices(self, frame: int, after: Sequence[Move | None], upcoming: Upcoming) -> list[Choices]:
        """The `upcoming` will probably be asked about later."""


@dataclass(frozen=True)
class Beam:
    width: int  # Paths kept.
    depth: float  # Nats behind the best path.
    # In noise the model would rather say nothing, and so drops short words.
    blank_penalty: float = 0.0  # For each frame.
    piece_bonus: float = 0.0
    prior_weight: float = 0.0  # How much of the model's own language model is taken out.
    # For words that the language does not spell: each piece's cost, and how far behind it may be.
    free_cost: float = 0.0
    free_depth: float = 0.0


class Path(NamedTuple):
    text: str
    score: float
    acoustic: float
    whole: bool
    last: Move | None

    def moves(self) -> list[Move]:
        """Of its likeliest alignment."""
        moves, move = [], self.last
        while move:
            moves.append(move)
            move = move.before
        return moves[::-1]


_Key = tuple[Node, int, str]  # With the piece that may repeat, and the text.
_Paths = dict[_Key, tuple[float, Move | None]]


def search(graph: Graph, reader: Reader, beam: Beam, unwanted: Event | None = None) -> list[Path]:
    """Distinct sentences, whole or only begun, best first."""
    return search_together([(graph, beam)], reader, unwanted)[0]


def search_together(
    wanted: Sequence[tuple[Graph, Beam]], reader: Reader, unwanted: Event | None = None
) -> list[list[Path]]:
    """In step, since a transducer reads all its weights for each question, however few paths it is about."""
    searches = [_Search(graph, reader, beam) for graph, beam in wanted]
    for frame in range(reader.frames):
        if unwanted and unwanted.is_set():
            raise Cancelled
        for one in searches:
            one.reach(frame)
        for _ in range(_PIECES_PER_FRAME):
            paths = [(one, path) for one in searches for path in one.take(frame)]
            if not paths:
                break
            upcoming = (path for one in searches for path in one.upcoming(frame))
            offers = reader.choices(frame, [move for _, (_, _, move) in paths], upcoming)
            for (one, path), choices in zip(paths, offers, strict=True):
                one.extend(*path, choices)
    return [one.sentences() for one in searches]


class _Search:
    def __init__(self, graph: Graph, reader: Reader, beam: Beam) -> None:
        self._graph, self._reader, self._beam = graph, reader, beam
        # By the frame that they read next.
        self._waiting: list[_Paths] = [{} for _ in range(reader.frames + 1)]
        self._best = [-inf] * (reader.frames + 1)
        self._floor = -inf
        for node, cost, text in graph.start():
            self._add(0, (node, BLANK, text), -cost, None)

    def reach(self, frame: int) -> None:
        self._floor = self._floor_at(frame)

    def upcoming(self, frame: int) -> Iterator[tuple[int, Move | None]]:
        """The paths that are further on, and inside the beam so far."""
        floor = self._floor_at(frame)
        for later in range(frame + 1, min(frame + _LONGEST_MOVE + 1, self._reader.frames)):
            yield from ((later, path[2]) for path in _pruned(self._waiting[later], floor, self._beam.width))

    def _floor_at(self, frame: int) -> float:
        return max(self._best[frame : frame + _LONGEST_MOVE + 1]) - self._beam.depth

    def take(self, frame: int) -> list[tuple[_Key, float, Move | None]]:
        """The paths that are worth extending there."""
        paths, self._waiting[frame] = _pruned(self._waiting[frame], self._floor, self._beam.width), {}
        if len(paths) == self._beam.width:
            self._floor = paths[-1][1]
        return paths

    def sentences(self) -> list[Path]:
        best: dict[tuple[str, bool], Path] = {}
        for (node, _, text), (score, move) in self._waiting[-1].items():
            for cost, added, whole in self._graph.endings(node):
                key = (text + added).strip(), whole
                if key not in best or score - cost > best[key].score:
                    best[key] = Path(key[0], score - cost, score - (move.bias if move else 0), whole, move)
        return sorted(best.values(), key=lambda path: -path.score)

    def extend(self, key: _Key, score: float, move: Move | None, choices: Choices) -> None:
        (node, last, text), beam, graph = key, self._beam, self._graph
        frame, bias, blank = choices.frame, move.bias if move else 0.0, choices.blank
        waiting = beam.blank_penalty + _STRANDED_PENALTY * graph.is_stranded(node)
        for chance, duration in choices.durations:
            if duration:
                penalty = waiting * duration
                after = Move(move, choices, BLANK, blank, duration, bias - penalty)
                self._add(frame + duration, (node, BLANK, text), score + blank + chance - penalty, after)
        likeliest = max(choices.log_probs[0], blank)  # Every path pays at least this much.
        floor, free_floor = self._floor + likeliest - _SLACK, likeliest - beam.free_depth
        for log_prob, piece, prior in zip(choices.log_probs, choices.pieces, choices.priors, strict=True):
            if score + log_prob < floor:
                break
            if piece == last:
                steps: Sequence[tuple[Node, float, str]] = ((node, 0.0, ""),)
            elif node.barred >> piece & 1:
                continue
            else:
                steps = node.steps.get(piece) or graph.step(node, piece)
            for target, cost, added in steps:
                if graph.is_spoken[piece]:
                    cost += beam.prior_weight * prior - beam.piece_bonus
                    if target.table is None:
                        if log_prob < free_floor:
                            continue
                        cost += beam.free_cost
                total, reached = (
                    score + log_prob - cost,
                    (target, piece if self._reader.repeats else BLANK, text + added),
                )
                for chance, duration in choices.durations:
                    if total + chance < floor:
                        break
                    after = Move(move, choices, piece, log_prob, duration, bias - cost)
                    self._add(frame + duration, reached, total + chance, after)

    def _add(self, frame: int, key: _Key, score: float, move: Move | None) -> None:
        """The alignments and spellings of one sentence add up. The moves are those of the likeliest."""
        frame = min(frame, self._reader.frames)
        paths = self._waiting[frame]
        if score > self._best[frame]:
            self._best[frame] = score
        rival = paths.get(key)
        if rival is None:
            paths[key] = score, move
        elif score > rival[0]:
            paths[key] = score + log1p(exp(rival[0] - score)), move
        else:
            paths[key] = rival[0] + log1p(exp(score - rival[0])), rival[1]


def _pruned(paths: _Paths, floor: float, width: int) -> list[tuple[_Key, float, Move | None]]:
    kept: list[tuple[_Key, float, Move | None]] = []
    leaders: dict[Hashable, tuple[float, int]] = {}
    for key, (score, move) in sorted(paths.items(), key=lambda item: -item[1][0]):
        if score < floor or len(kept) == width:
            break
        best, count = leaders.get(key[:2], (score, 0))
        # Free words all share one node, so there every path is another sentence.
        limit = _SENTENCES_PER_NODE if key[0].place.state is not None else width
        if count < limit and score > best - _SENTENCE_BEAM:
            leaders[key[:2]] = best, count + 1
            kept.append((key, score, move))
    return kept
