"""A language as a graph over the model's pieces, built only where a search goes.

Pieces are followed letter by letter, so every spelling of a word in pieces is allowed, and a list costs
the same to search whatever its length.
"""

from collections.abc import Iterator, Sequence

from rtslu.recognize.neural.languages import ANY_WORDS, Language, Lists, Place
from rtslu.recognize.neural.spellings import WordTable

_SPACING_COST = 3.0  # Of "pm" for "p m", or "rest room" for "restroom".
# With a list of letters, a long piece can be read as many words, in exponentially many ways.
_MAX_PIECE_COST = 24.0
# Past either, the graph is forgotten between turns, so that memory stays flat.
_MAX_STEPS, _MAX_NODES = 30_000, 6_000
_IN_ANY_WORD = "*"


class Node:
    """A place, and the letters of its word so far."""

    __slots__ = ("barred", "closed", "letters", "place", "reads", "steps", "table")

    def __init__(self, place: Place, letters: str, table: WordTable | None, pieces: int) -> None:
        self.place, self.letters, self.table = place, letters, table
        self.barred = bytearray(pieces)  # Those found to lead nowhere, which is most.
        self.steps: dict[int, tuple[Step, ...]] = {}
        self.reads: dict[str, tuple[Step, ...]] = {}
        self.closed: list[Step] | None = None


Step = tuple[Node, float, str]  # Where to, the cost, and the text that it adds.


class Graph:
    def __init__(self, language: Language, lists: Lists, pieces: Sequence[str]) -> None:
        self._language, self._lists, self._pieces = language, lists, pieces
        self._nodes: dict[tuple[Place, str], Node] = {}
        self._steps = 0

    def start(self) -> list[Step]:
        if self._steps > _MAX_STEPS or len(self._nodes) > _MAX_NODES:
            for node in self._nodes.values():  # Without their cycles they go at once.
                node.steps, node.reads, node.closed = {}, {}, None
            self._nodes, self._steps = {}, 0
        return list(self._arrive(self._language.start, 0.0, ""))

    def step(self, node: Node, piece: int) -> tuple[Step, ...]:
        text = self._pieces[piece]
        if steps := () if text[0] == "<" else tuple(self._spell(node, text, _MAX_PIECE_COST)):
            node.steps[piece] = steps
            self._steps += 1
        else:
            node.barred[piece] = True
        return steps

    def _spell(self, node: Node, letters: str, budget: float) -> list[Step]:
        """Most pieces fail at their first letter or two, which is worked out once for all of them."""
        first = node.reads.get(letters[0])
        if first is None:
            first = node.reads[letters[0]] = tuple(self._read(node, letters[0]))
        steps: list[Step] = []
        for at, cost, text in first:
            if cost <= budget:
                rests = self._spell(at, letters[1:], budget - cost) if letters[1:] else [(at, 0.0, "")]
                steps += [(target, cost + more, text + added) for target, more, added in rests]
        return steps

    def endings(self, node: Node) -> Iterator[tuple[float, str, bool]]:
        """The ways to stop here: the cost, the text that it adds, and whether the sentence is whole."""
        for target, cost, text in self._close(node) if node.letters else [(node, 0.0, "")]:
            final = self._language.final_cost(target.place.state) if target.place.list_name is None else None
            yield cost + (final or 0.0), text, final is not None

    def _read(self, node: Node, letter: str) -> Iterator[Step]:
        if letter == " ":
            if not node.letters:
                yield node, 0.0, ""
                return
            yield from self._close(node)
            if node.table:
                yield node, _SPACING_COST, ""
        elif node.table is None:
            yield self._node(node.place, _IN_ANY_WORD, None), 0.0, letter
        elif letter == "'":
            yield node, 0.0, ""
        else:
            if node.table.has_prefix(node.letters + letter):
                yield self._node(node.place, node.letters + letter, node.table), 0.0, ""
            for target, cost, text in self._close(node) if node.letters else ():
                if target.table and target.table.has_prefix(letter):
                    yield self._node(target.place, letter, target.table), cost + _SPACING_COST, text

    def _close(self, node: Node) -> list[Step]:
        if node.closed is None:
            node.closed = list(self._finish_word(node))
        return node.closed

    def _finish_word(self, node: Node) -> Iterator[Step]:
        place = node.place
        if node.table is None:
            yield self._node(place, "", None), 0.0, " "
            yield from (step for step in self._arrive(Place(place.state), 0.0, " ") if step[0].place != place)
            return
        for word, spelling_cost in node.table.spelt.get(node.letters, {}).items():
            if place.list_name:
                moves = self._lists.follow(place.list_name, place, word)
            else:
                moves = ((Place(state), cost) for state, cost in self._language.follow(place.state, word))
            for target, cost in moves:
                yield from self._arrive(target, spelling_cost + cost, word + " ")

    def _arrive(self, place: Place, cost: float, text: str) -> Iterator[Step]:
        yield self._boundary(place), cost, text
        if place.list_name is None:
            for inside, more in self._language.calls(place.state):
                yield self._boundary(inside), cost + more, text

    def _boundary(self, place: Place) -> Node:
        if known := self._nodes.get((place, "")):
            return known
        if place.list_name is None:
            return self._node(place, "", self._language.table(place.state))
        is_free = place.list_name == ANY_WORDS
        return self._node(
            place, "", None if is_free else self._lists.table(place.list_name, place.list_state)
        )

    def _node(self, place: Place, letters: str, table: WordTable | None) -> Node:
        node = self._nodes.get((place, letters))
        if node is None:
            node = self._nodes[place, letters] = Node(place, letters, table, len(self._pieces))
        return node
