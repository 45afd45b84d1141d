"""Deterministic word automata as plain data, so that using one needs no pynini."""

from collections.abc import Iterable
from dataclasses import dataclass

from rtslu.domain.tree import Phrase

START = 0


@dataclass(frozen=True, eq=False)
class Automaton:
    """Costs are negative natural logs, and zero unless the grammar has weights."""

    arcs: list[dict[str, tuple[int, float]]]  # Per state: word to (next state, cost).
    finals: dict[int, float]

    @classmethod
    def of_phrases(cls, phrases: Iterable[Phrase]) -> Automaton:
        arcs: list[dict[str, tuple[int, float]]] = [{}]
        finals = {}
        for phrase in phrases:
            state = START
            for word in phrase:
                if word not in arcs[state]:
                    arcs[state][word] = (len(arcs), 0.0)
                    arcs.append({})
                state = arcs[state][word][0]
            finals[state] = 0.0
        return cls(arcs, finals)

    def follow(self, state: int, phrase: Phrase) -> int | None:
        for word in phrase:
            arc = self.arcs[state].get(word)
            if arc is None:
                return None
            state = arc[0]
        return state

    def vocabulary(self) -> set[str]:
        return {word for arcs in self.arcs for word in arcs}
