"""Prefix beam search through a graph, over CTC log-probabilities."""

from dataclasses import dataclass
from math import exp, inf, log1p
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rtslu.recognize.neural.graph import Graph, Node

_SENTENCES_PER_NODE = 4
_SENTENCE_BEAM = 8.0  # A sentence further behind another at the same node has no posterior to speak of.

Trail = tuple["Trail | None", int]  # The piece of each frame, last first.
_Paths = dict[tuple[Node, int, str], tuple[float, Trail | None]]  # By node, last piece and text.


@dataclass(frozen=True)
class Beam:
    width: int  # Paths kept.
    depth: float  # Nats behind the best path.
    pieces: int  # Tried in each frame.
    # In noise the model would rather say nothing, and so drops short words.
    blank_penalty: float
    # For words that the language does not spell: each piece's cost, and how far behind it may be.
    free_cost: float
    free_depth: float


class Path(NamedTuple):
    text: str
    score: float
    whole: bool
    trail: Trail | None

    def pieces(self) -> list[int]:
        pieces, trail = [], self.trail
        while trail:
            trail, piece = trail
            pieces.append(piece)
        return pieces[::-1]


def search(graph: Graph, log_probs: NDArray[np.float32], beam: Beam) -> list[Path]:
    """Distinct sentences, whole or only begun, best first."""
    blank = log_probs.shape[1] - 1
    likeliest = np.argpartition(-log_probs[:, :blank], beam.pieces, axis=1)[:, : beam.pieces]
    paths: _Paths = {(node, blank, text): (-cost, None) for node, cost, text in graph.start()}
    for row, pieces in zip(log_probs, likeliest, strict=True):
        ranked = sorted(zip(row[pieces].tolist(), pieces.tolist(), strict=True), reverse=True)
        paths = _prune(_advance(graph, paths, ranked, float(row[blank]), blank, beam), beam)
    best: dict[tuple[str, bool], Path] = {}
    for (node, _, text), (score, trail) in paths.items():
        for cost, added, whole in graph.endings(node):
            key = (text + added).strip(), whole
            if key not in best or score - cost > best[key].score:
                best[key] = Path(key[0], score - cost, whole, trail)
    return sorted(best.values(), key=lambda path: -path.score)


def _advance(
    graph: Graph, paths: _Paths, ranked: list[tuple[float, int]], blank_score: float, blank: int, beam: Beam
) -> _Paths:
    free_floor = max(ranked[0][0], blank_score) - beam.free_depth
    blank_score -= beam.blank_penalty
    scores = [score for score, _ in paths.values()]
    # A full beam stays full by blanks alone, so nothing behind its last path would be kept.
    floor = blank_score + max(max(scores) - beam.depth, min(scores) if len(scores) == beam.width else -inf)
    after: _Paths = {}
    for (node, last, text), (score, trail) in paths.items():
        if score + blank_score >= floor:
            _add(after, (node, blank, text), score + blank_score, trail)
        steps, barred = node.steps, node.barred
        for gain, piece in ranked:
            if score + gain < floor:
                break
            if piece == last:
                moves: tuple[tuple[Node, float, str], ...] = ((node, 0.0, ""),)
            elif barred[piece]:
                continue
            else:
                moves = steps.get(piece) or graph.step(node, piece)
            for target, cost, added in moves:
                total = score + gain - cost
                if target.table is None:
                    if gain < free_floor:
                        continue
                    total -= beam.free_cost
                if total >= floor:
                    _add(after, (target, piece, text + added), total, trail)
                    if total - beam.depth > floor:
                        floor = total - beam.depth
    return after


def _add(paths: _Paths, key: tuple[Node, int, str], score: float, trail: Trail | None) -> None:
    """The alignments and spellings of one sentence add up. The trail is that of the likeliest."""
    rival = paths.get(key)
    if rival is None:
        paths[key] = score, (trail, key[1])
    elif score > rival[0]:
        paths[key] = score + log1p(exp(rival[0] - score)), (trail, key[1])
    else:
        paths[key] = rival[0] + log1p(exp(score - rival[0])), rival[1]


def _prune(paths: _Paths, beam: Beam) -> _Paths:
    kept: _Paths = {}
    leaders: dict[tuple[Node, int], tuple[float, int]] = {}
    ranked = sorted(paths.items(), key=lambda item: -item[1][0])
    floor = ranked[0][1][0] - beam.depth
    for key, value in ranked:
        if value[0] < floor or len(kept) == beam.width:
            break
        best, count = leaders.get(key[:2], (value[0], 0))
        # Free words all share one node, so there every path is another sentence.
        limit = _SENTENCES_PER_NODE if key[0].place.state is not None else beam.width
        if count < limit and value[0] > best - _SENTENCE_BEAM:
            leaders[key[:2]] = best, count + 1
            kept[key] = value
    return kept
