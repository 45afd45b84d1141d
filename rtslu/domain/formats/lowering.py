"""From parsed expressions to the grammar tree: tags become lists, and right recursion becomes repetition."""

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from rtslu.domain import tree
from rtslu.domain.formats.expressions import (
    MAX_NESTING,
    Expression,
    Listed,
    Options,
    Reference,
    Repeated,
    Rewritten,
    Series,
    Tagged,
    Text,
    too_deep,
)
from rtslu.domain.formats.files import Place
from rtslu.domain.formats.hassil_templates import text_node
from rtslu.domain.formats.tags import EndlessError, Sayings, convert, read_as_said, read_constant, value_of
from rtslu.domain.formats.values import check_intent, collect
from rtslu.domain.language import Language
from rtslu.domain.tree import (
    NOTHING,
    Choice,
    Domain,
    Meaning,
    Node,
    PatternList,
    Repeat,
    Rule,
    Slot,
    SlotList,
)
from rtslu.errors import DomainError

_MAX_WAYS = 200


class _Ending(NamedTuple):
    """What, besides its words, sets one way through an expression apart."""

    constants: tuple[tuple[str, str], ...] = ()  # Slots that no word fills, with their values as JSON.
    recursion: Expression | None = None  # A rule that is still open, and follows the words.


_Ways = dict[_Ending, Node]
_PLAIN = _Ending()


class Intent(NamedTuple):
    name: str
    at: Place
    sentences: list[Expression]


def build_domain(
    source: str, language: Language, intents: Iterable[Intent], resolve: Callable[[Reference], Expression]
) -> Domain:
    lowering, rules = _Lowering(language, resolve), []
    for name, at, sentences in intents:
        check_intent(name, at)
        lowering.at = at
        by_constants: dict[_Ending, list[Node]] = {}
        for sentence in sentences:
            for ending, node in lowering.ways(sentence).items():
                by_constants.setdefault(ending, []).append(node)
        for ending in sorted(by_constants, key=lambda one: -len(one.constants)):
            slots = {slot: json.loads(value) for slot, value in ending.constants}
            rules.append(Rule(name, tuple(by_constants[ending]), slots))
    if not rules:
        raise DomainError(f"{source}: has no sentences. Add an intent, or a public rule, that can be said.")
    return Domain(source, language, tuple(rules), lowering.lists)


class _Lowering:
    at: Place  # Of the last rule that was entered, for messages.

    def __init__(self, language: Language, resolve: Callable[[Reference], Expression]) -> None:
        self.lists: dict[str, SlotList] = {}
        self._language, self._resolve = language, resolve
        self._sayings = Sayings(language, resolve)
        self._open: list[Expression] = []
        self._known: dict[Expression, _Ways] = {}
        self._names: dict[str, str] = {}  # Of the lists, by their content.

    def ways(self, expression: Expression) -> _Ways:
        if expression in self._known:
            return self._known[expression]
        ways = self._lower(expression)
        if len(ways) > _MAX_WAYS:
            raise self.at.error(f"tags without words combine in over {_MAX_WAYS} ways. Split the sentence.")
        if not any(ending.recursion for ending in ways):
            self._known[expression] = ways
        return ways

    def _lower(self, expression: Expression) -> _Ways:
        match expression:
            case Text(text):
                return {_PLAIN: text_node(text, self._language)}
            case Listed(name, values):
                self.lists[name] = values
                return {_PLAIN: Slot(name, "")}
            case Rewritten(item):
                return self.ways(item)
            case Options(items, weights):
                return _merge(zip(map(self.ways, items), weights or [1.0] * len(items), strict=True))
            case Series(items):
                return self._series([self.ways(item) for item in items])
            case Repeated(item):
                if self.ways(item).keys() - {_PLAIN}:
                    raise self.at.error(
                        "recursion or a tag without words inside * or + is not supported. Move it out."
                    )
                return {ending: Repeat(node) for ending, node in self.ways(item).items()}
            case Reference():
                return self._rule(expression)
            case Tagged():
                return self._tagged(expression)

    def _series(self, parts: list[_Ways]) -> _Ways:
        rows: dict[_Ending, list[Node]] = {_PLAIN: []}
        for part in parts:
            if any(ending.recursion for ending in rows):
                raise self.at.error(
                    "a rule may refer to itself only at its end: "
                    "left and embedded recursion are not supported. Use * or +."
                )
            if part.keys() == {_PLAIN}:
                for row in rows.values():
                    row.append(part[_PLAIN])
                continue
            longer = _merge(
                (
                    {
                        _Ending(
                            tuple(sorted(dict(first.constants + then.constants).items())), then.recursion
                        ): tree.Sequence((*row, node))
                    },
                    1.0,
                )
                for first, row in rows.items()
                for then, node in part.items()
            )
            rows = {ending: [node] for ending, node in longer.items()}
            if len(rows) > _MAX_WAYS:
                break
        return {ending: tree.Sequence(tuple(row)) for ending, row in rows.items()}

    def _rule(self, reference: Reference) -> _Ways:
        body = self._resolve(reference)
        if body in self._open:
            self.at = reference.at
            return {_Ending(recursion=body): NOTHING}
        if len(self._open) > MAX_NESTING:
            raise too_deep(reference.at)
        self._open.append(body)
        ways = dict(self.ways(body))
        self._open.pop()
        if any(ending.constants and ending.recursion is body for ending in ways):
            raise reference.at.error("a tag without words in a recursive rule is not supported. Move it out.")
        loop = ways.pop(_Ending(recursion=body), None)
        return (
            {ending: tree.Sequence((tree.optional(Repeat(loop)), node)) for ending, node in ways.items()}
            if loop
            else ways
        )

    def _tagged(self, tag: Tagged) -> _Ways:
        if isinstance(tag.item, Listed):
            self.lists[tag.item.name] = tag.item.values
            return {_PLAIN: Slot(tag.item.name, tag.slot)}
        try:
            sayings = self._sayings.of(tag.item)
        except EndlessError:
            return {_PLAIN: Slot(self._add(tag.slot, self._pattern(tag), repr(tag.at)), tag.slot)}
        by_value: dict[str, list[tree.Phrase]] = {}
        silent: list[_Ways] = []
        for phrase, parts in sayings:
            value = json.dumps(value_of(parts))
            if phrase:
                by_value.setdefault(value, []).append(phrase)
            else:
                silent.append({_Ending(((tag.slot, value),) if parts else ()): NOTHING})
        own_name = tag.item.list_name if isinstance(tag.item, Reference) else ""
        if not by_value and not own_name:
            return _merge((one, 1.0) for one in silent[:1])
        content = own_name + repr(by_value)
        rows = ((tag.at, Meaning(json.loads(value)), phrases) for value, phrases in by_value.items())
        name = self._names.get(content) or self._add(own_name or tag.slot, collect(rows), content)
        said: _Ways = {_PLAIN: Slot(name, tag.slot)}
        return _merge((one, 1.0) for one in [said, *silent[:1]])

    def _pattern(self, tag: Tagged) -> PatternList:
        ways = self.ways(tag.item)
        if ways.keys() != {_PLAIN} or _has_slot(ways[_PLAIN], set()) or tag.is_converted:
            raise tag.at.error(
                "this tag covers endless or very many phrases, and also tags, lists, converters "
                "or its own rule. That is not supported: tag the parts."
            )
        if isinstance(tag.item, Rewritten) and tag.item.text is not None:
            return PatternList(
                ways[_PLAIN], partial(read_constant, value_of(convert(tag.item, (tag.item.text,))))
            )
        return PatternList(ways[_PLAIN], read_as_said, said_with_pauses=True)

    def _add(self, name: str, values: SlotList, content: str) -> str:
        if content not in self._names:
            self._names[content] = f"{name}@{len(self.lists)}" if name in self.lists else name
            self.lists[self._names[content]] = values
        return self._names[content]


def _merge(weighted: Iterable[tuple[Mapping[_Ending, Node], float]]) -> _Ways:
    options: dict[_Ending, list[tuple[Node, float]]] = {}
    for ways, weight in weighted:
        for ending, node in ways.items() if weight else ():
            options.setdefault(ending, []).append((node, weight))
    merged = {}
    for ending, pairs in options.items():
        nodes, weights = zip(*pairs, strict=True)
        merged[ending] = (
            nodes[0] if len(nodes) == 1 else Choice(nodes, weights if len(set(weights)) > 1 else ())
        )
    return merged


def _has_slot(node: Node, seen: set[int]) -> bool:
    if id(node) in seen:
        return False
    seen.add(id(node))
    children = [node.item] if isinstance(node, Repeat) else getattr(node, "items", ())
    return isinstance(node, Slot) or any(_has_slot(child, seen) for child in children)
