"""Distinct best sentences from a PocketSphinx word lattice.

PocketSphinx's own n-best list repeats a sentence once for each timing, and scores pauses as words.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from rtslu.domain.ngram import BEGIN, END
from rtslu.domain.tree import Phrase
from rtslu.hypotheses import UNKNOWN_WORD
from rtslu.recognize.light.decoder import NATS_PER_UNIT, Entry, Vocabulary

History = tuple[str, ...]
Language = Callable[[History, Entry], float]  # The weighted log probability of an entry.

_PATHS_PER_NODE = 10
_BEAM = 50.0  # Nats behind a node's best path.


class Lattice(NamedTuple):
    entries: list[Entry]  # By node.
    order: list[int]  # The nodes by starting time.
    start: int
    end: int
    edges: dict[int, list[tuple[int, float]]]  # From a node: the next, and this one's acoustic score.


class Sentence(NamedTuple):
    score: float
    acoustic: float
    words: Phrase
    history: History


def read_lattice(text: str, vocabulary: Vocabulary) -> Lattice:
    _, _, nodes, ends, _, links = (part.splitlines() for part in text.split("#\n"))
    rows = [line.split() for line in nodes[1:]]
    edges = defaultdict(list)
    for line in links[1:-1]:
        source, target, units = line.split()
        edges[int(source)].append((int(target), int(units) * NATS_PER_UNIT))
    start, end = (int(line.split()[1]) for line in ends)
    order = sorted(range(len(rows)), key=lambda node: int(rows[node][2]))
    return Lattice([vocabulary.entry(row[1]) for row in rows], order, start, end, edges)


def best_sentences(lattice: Lattice, language: Language) -> list[Sentence]:
    """The best path of each sentence, best first."""
    arriving: dict[int, list[tuple[list[Sentence], float]]] = defaultdict(list)
    arriving[lattice.start].append(([Sentence(0.0, 0.0, (), (BEGIN,))], 0.0))
    for node in lattice.order:
        sentences = _extend(_merge(arriving.pop(node, [])), lattice.entries[node], language)
        if node == lattice.end:
            return _extend(sentences, Entry((), END), language)
        for target, acoustic in lattice.edges[node] if sentences else ():
            arriving[target].append((sentences, acoustic))
    return []


def join(words: Phrase, more: Phrase) -> Phrase:
    """A run of unknown sounds is one unknown word."""
    return words if more == (UNKNOWN_WORD,) == words[-1:] else words + more


def _merge(arrivals: list[tuple[list[Sentence], float]]) -> list[Sentence]:
    floor = max((sentences[0].score + gain for sentences, gain in arrivals), default=0.0) - _BEAM
    best: dict[Phrase, Sentence] = {}
    for sentences, gain in arrivals:
        for score, acoustic, words, history in sentences:
            if score + gain < floor:
                break
            if words not in best or score + gain > best[words].score:
                best[words] = Sentence(score + gain, acoustic + gain, words, history)
    return sorted(best.values(), reverse=True)[:_PATHS_PER_NODE]


def _extend(sentences: list[Sentence], entry: Entry, language: Language) -> list[Sentence]:
    if not entry.token:
        return sentences
    longer = [
        Sentence(
            score + language(history, entry), acoustic, join(words, entry.words), (history[-1], entry.token)
        )
        for score, acoustic, words, history in sentences
    ]
    return sorted(longer, reverse=True)
