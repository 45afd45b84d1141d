"""A language as a graph over the model's pieces, built only where a search goes.

Pieces are followed letter by letter, so every spelling of a word in pieces is allowed, and a list costs
the same to search whatever its length.
"""

from collections.abc import Iterator, Sequence

from rtslu.domain import language as human
from rtslu.recognize.neural.figures import BEGINS_FIGURE, FIGURE_AND_WORD, MAX_FIGURE, figure_readings
from rtslu.recognize.neural.languages import ANY_WORDS, Language, Lists, Place
from rtslu.recognize.neural.spellings import WordTable

_SPACING_COST = 3.0  # Of "pm" for "p m", or "rest room" for "restroom".
# With a list of letters, a long piece can be read as many words, in exponentially many ways.
_MAX_PIECE_COST = 24.0
# Past either, the graph is forgotten between turns, so that memory stays flat.
_MAX_STEPS, _MAX_NODES = 30_000, 6_000
_IN_ANY_WORD = "*"
_PUNCTUATION = ".,:?!"
_READING_COST = 1.0  # Of any but the usual way to say a figure.


class Node:
    """A place, the letters of its word so far, and any figure that has been begun after them."""

    __slots__ = ("barred", "closed", "figure", "letters", "place", "reads", "steps", "table")

    def __init__(self, place: Place, letters: str, table: WordTable | None, figure: str) -> None:
        self.place, self.letters, self.table, self.figure = place, letters, table, figure
        self.barred = 0  # A bit for each piece that was found to lead nowhere, which is most.
        self.steps: dict[int, tuple[Step, ...]] = {}
        self.reads: dict[str, tuple[Step, ...]] = {}
        self.closed: list[Step] | None = None


Step = tuple[Node, float, str]  # Where to, the cost, and the text that it adds.


class Graph:
    def __init__(
        self, language: Language, lists: Lists | None, pieces: Sequence[str], tongue: human.Language
    ) -> None:
        self.is_spoken = bytes(any(map(str.isalnum, piece)) for piece in pieces)  # Unlike punctuation.
        self._tongue = tongue
        self._language, self._lists, self._pieces = language, lists, pieces
        self._nodes: dict[tuple[Place, str, str], Node] = {}
        self._steps = 0

    def start(self) -> list[Step]:
        if self._steps > _MAX_STEPS or len(self._nodes) > _MAX_NODES:
            for node in self._nodes.values():  # Without their cycles they go at once.
                node.steps, node.reads, node.closed = {}, {}, None
            self._nodes, self._steps = {}, 0
        return list(self._arrive(self._language.start, 0.0, ""))

    def step(self, node: Node, piece: int) -> tuple[Step, ...]:
        if steps := tuple(self._write(node, self._pieces[piece])):
            node.steps[piece] = steps
            self._steps += 1
        else:
            node.barred |= 1 << piece
        return steps

    def _write(self, node: Node, text: str) -> Iterator[Step]:
        """A figure can be read only once it has ended: "2" may go on to be "204"."""
        if text[0] == "<":
            return
        if node.figure and text[0] == " ":
            for at, cost, said in self._say_figure(node):
                yield from (
                    (target, cost + more, said + added) for target, more, added in self._write(at, text)
                )
        elif node.figure or BEGINS_FIGURE.match(text):
            if len(figure := node.figure + text.strip()) <= MAX_FIGURE:
                yield from self._lengthen(node, figure)
        else:
            yield from self._spell(node, text, _MAX_PIECE_COST)

    def _lengthen(self, node: Node, figure: str) -> Iterator[Step]:
        """Letters after digits must fit the language at once, or dead ends would fill the beam."""
        longer = node.place, node.letters, node.table, figure
        if sum(map(str.isalpha, figure)) < 2 or self._say_figure(Node(*longer)):
            yield self._node(*longer), 0.0, ""
        elif joined := FIGURE_AND_WORD.fullmatch(figure):
            yield from self._write(self._node(*longer[:3], joined["figure"]), " " + joined["word"])

    def is_stranded(self, node: Node) -> bool:
        """In a figure that the language cannot say, unless it goes on."""
        return bool(node.figure) and not self._say_figure(node)

    def _say_figure(self, node: Node) -> list[Step]:
        if node.closed is None:
            before, readings = (
                self._node(node.place, node.letters, node.table),
                figure_readings(self._tongue, node.figure),
            )
            node.closed = [
                (target, cost + _READING_COST * bool(rank), text)
                for rank, words in enumerate(readings if node.table else readings[:1])
                for target, cost, text in self._say(before, words)
            ]
        return node.closed

    def _say(self, node: Node, words: str) -> list[Step]:
        """Word by word, with only the cheapest way to each node, since a figure may be many words long."""
        steps: list[Step] = [(node, 0.0, "")]
        for word in ("", *words.split()):
            onward = [
                (target, cost + more, text + added)
                for at, cost, text in steps
                for target, more, added in self._spell(at, f"{word} ", _MAX_PIECE_COST)
                if not target.letters
            ]
            steps = list({step[0]: step for step in sorted(onward, key=lambda step: -step[1])}.values())
        return steps

    def _spell(self, node: Node, letters: str, budget: float) -> list[Step]:
        """Most pieces fail at their first letter or two, which is worked out once for all of them."""
        if not letters:
            return [(node, 0.0, "")]
        first = node.reads.get(letters[0])
        if first is None:
            first = node.reads[letters[0]] = tuple(self._read(node, letters[0]))
        steps: list[Step] = []
        for at, cost, text in first:
            if cost <= budget:
                rests = self._spell(at, letters[1:], budget - cost)
                steps += [(target, cost + more, text + added) for target, more, added in rests]
        return steps

    def endings(self, node: Node) -> Iterator[tuple[float, str, bool]]:
        """The ways to stop here: the cost, the text that it adds, and whether the sentence is whole."""
        finish = self._say_figure if node.figure else self._close
        for target, cost, text in finish(node) if node.letters or node.figure else [(node, 0.0, "")]:
            final = self._language.final_cost(target.place.state) if target.place.list_name is None else None
            yield cost + (final or 0.0), text, final is not None

    def _read(self, node: Node, letter: str) -> Iterator[Step]:
        if letter in _PUNCTUATION:
            yield node, 0.0, ""
        elif letter in " -":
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
            if place.list_name and self._lists:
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
        if known := self._nodes.get((place, "", "")):
            return known
        if place.list_name is None:
            return self._node(place, "", self._language.table(place.state))
        if place.list_name == ANY_WORDS or not self._lists:
            return self._node(place, "", None)
        return self._node(place, "", self._lists.table(place.list_name, place.list_state))

    def _node(self, place: Place, letters: str, table: WordTable | None, figure: str = "") -> Node:
        node = self._nodes.get((place, letters, figure))
        if node is None:
            node = self._nodes[place, letters, figure] = Node(place, letters, table, figure)
        return node
