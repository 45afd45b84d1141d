"""hassil's lists: values, ranges and wildcards."""

import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice, permutations, product

from hassil.expression import ListReference

from rtslu.domain.hassil_templates import TemplateReader
from rtslu.domain.spoken import say_number, tokenize
from rtslu.domain.tree import (
    AnyOrder,
    Choice,
    FreeText,
    Meaning,
    Node,
    Phrase,
    Sequence,
    Slot,
    SlotList,
    ValueList,
    Words,
)
from rtslu.domain.yaml_item import Item
from rtslu.frames import Value

MAX_LIST_VALUES = 200_000
MAX_LIST_PHRASES = 2_000_000
MAX_VALUE_CHARACTERS = 1000
MAX_TEMPLATE_PHRASES = 10_000
MAX_READINGS = 24  # Of one written value, where several numerals would multiply theirs.
_FRACTIONS = {"halves": 2, "tenths": 10}
_RANGE_KEYS = ("from", "to", "step", "multiplier", "fractions", "type", "digits", "words", "words_language")

log = logging.getLogger(__name__)


def read_values(values: Value, source: str) -> ValueList:
    """A list's new values, given as JSON in the form that they have in a domain file."""
    item = Item.of_json(values, source)
    if not isinstance(values, list):
        raise item.error('expected a list of values, such as ["latte", {"in": "flat white", "out": "flat"}].')
    return _values(item, {})


def read_list(item: Item, rules: dict[str, Item]) -> SlotList:
    fields = item.mapping(("values", "range", "wildcard"))
    wildcard = "wildcard" in fields and fields["wildcard"].flag()
    if wildcard + ("values" in fields) + ("range" in fields) > 1:
        raise item.error("a list has one of `values`, `range` and `wildcard`. Remove the others.")
    if wildcard:
        return FreeText()
    if "range" in fields:
        return _range(fields["range"])
    return _values(fields["values"], rules) if "values" in fields else ValueList({})


def number_range(item: Item, first: int, last: int, step: int, parts: int = 1, scale: float = 1) -> ValueList:
    if step < 1 or last < first:
        raise item.error("a range runs upward: make `from` at most `to`, and `step` at least 1.")
    if ((last - first) // step + 1) * parts > MAX_LIST_VALUES:
        raise item.error(f"the range has over {MAX_LIST_VALUES:,} values. Use the built-in {{number}} list.")
    numbers = [whole + part / parts for whole in range(first, last + 1, step) for part in range(parts)]
    return _collect(
        (item, Meaning(_plain(number * scale)), _number_phrases(_plain(number)))
        for number in numbers
        if number <= last
    )


def template_phrases(item: Item, rules: dict[str, Item]) -> list[Phrase]:
    """Every way to say a piece of text that may be a template, the most usual first."""
    text = item.text()
    if not set(text) & set("()[]{}<>|"):
        return _written_phrases(text)
    node = TemplateReader(rules, _refuse_slot).read(item)
    return [phrase for phrase in dict.fromkeys(_expand(node, item, {})) if phrase]


def _values(item: Item, rules: dict[str, Item]) -> ValueList:
    entries = item.sequence()
    if len(entries) > MAX_LIST_VALUES:
        raise item.error(f"the list has over {MAX_LIST_VALUES:,} values. Split it by site or context.")
    return _collect(row for entry in entries for row in _entry(entry, rules))


def _entry(entry: Item, rules: dict[str, Item]) -> Iterator[tuple[Item, Meaning, list[Phrase]]]:
    fields = entry.mapping(("in", "out", "context", "metadata")) if entry.is_mapping else {"in": entry}
    if "in" not in fields:
        raise entry.error("this value has no `in`. Add the words that are spoken for it.")
    spoken = fields["in"]
    if len(spoken.text()) > MAX_VALUE_CHARACTERS and spoken is entry:
        raise spoken.error(
            f"the value is over {MAX_VALUE_CHARACTERS:,} characters. Put one value on each line."
        )
    phrases = template_phrases(spoken, rules)
    if not phrases:
        raise spoken.error(
            f'the value "{spoken.text()}" has no words to say. Write them with `in` and `out`.'
        )
    context = (
        {key: item.value() for key, item in fields["context"].mapping().items()}
        if "context" in fields
        else {}
    )
    if "out" in fields and not fields["out"].is_empty:
        yield entry, Meaning(fields["out"].value(), context=context), phrases
    elif set(spoken.text()) & set("[|"):  # As in hassil, a template with no `out` gives what was said.
        yield from ((entry, Meaning(" ".join(phrase), context=context), [phrase]) for phrase in phrases)
    else:
        yield entry, Meaning(spoken.value(), context=context), phrases


def _collect(rows: Iterable[tuple[Item, Meaning, list[Phrase]]]) -> ValueList:
    """One value's usual phrase outranks another's rarer one; otherwise the first value wins."""
    usual: dict[Phrase, Meaning] = {}
    rarer: dict[Phrase, Meaning] = {}
    for item, meaning, (first, *others) in rows:
        if (holder := usual.setdefault(first, meaning)).value != meaning.value:
            log.warning(
                "%s: %r is said like %r, which wins. Give it its own `in`.",
                item.place,
                meaning.value,
                holder.value,
            )
        for phrase in others:
            rarer.setdefault(phrase, meaning)
        if len(usual) + len(rarer) > MAX_LIST_PHRASES:
            raise item.error(f"the list has over {MAX_LIST_PHRASES:,} phrases. Simplify its templates.")
    return ValueList(usual | {phrase: meaning for phrase, meaning in rarer.items() if phrase not in usual})


def _range(item: Item) -> ValueList:
    fields = item.mapping(_RANGE_KEYS)
    if "from" not in fields or "to" not in fields:
        raise item.error("a range needs `from` and `to`.")
    parts = _FRACTIONS.get(fields["fractions"].text()) if "fractions" in fields else 1
    if parts is None:
        raise fields["fractions"].error("`fractions` is halves or tenths.")
    step = fields["step"].integer() if "step" in fields else 1
    scale = fields["multiplier"].number() if "multiplier" in fields else 1
    return number_range(
        item, fields["from"].integer(-1e12, 1e12), fields["to"].integer(-1e12, 1e12), step, parts, scale
    )


def _plain(number: float) -> float:
    rounded = round(float(number), 9)
    return int(rounded) if rounded.is_integer() else rounded


def _number_phrases(number: float) -> list[Phrase]:
    # A room or a flight is also "two fifteen" or "one oh five".
    as_label = _written_phrases(str(number)) if 100 <= number < 10_000 else []
    return list(dict.fromkeys([*say_number(number), *as_label]))


def _written_phrases(text: str) -> list[Phrase]:
    readings = [token.readings for token in tokenize(text)]
    if not readings:
        return []
    usual = [choices[0] for choices in readings]
    # Vary one token at a time first, so that the cap drops only the rarest combinations.
    single = (
        (*usual[:at], other, *usual[at + 1 :]) for at, choices in enumerate(readings) for other in choices
    )
    combined = chain(single, islice(product(*readings), MAX_READINGS))
    return list(dict.fromkeys(sum(choice, ()) for choice in combined))[:MAX_READINGS]


def _expand(node: Node, item: Item, known: dict[int, list[Phrase]]) -> list[Phrase]:
    if id(node) not in known:
        known[id(node)] = list(islice(_phrases(node, item, known), MAX_TEMPLATE_PHRASES + 1))
    if len(known[id(node)]) > MAX_TEMPLATE_PHRASES:
        raise item.error(f"this template has over {MAX_TEMPLATE_PHRASES:,} phrases. Move it to a sentence.")
    return known[id(node)]


def _phrases(node: Node, item: Item, known: dict[int, list[Phrase]]) -> Iterator[Phrase]:
    match node:
        case Words(words):
            yield words
        case Choice(items):
            for child in items:
                yield from _expand(child, item, known)
        case Sequence(items) | AnyOrder(items):
            for order in permutations(items) if isinstance(node, AnyOrder) else [items]:
                for choice in product(*(_expand(child, item, known) for child in order)):
                    yield sum(choice, ())


def _refuse_slot(reference: ListReference, item: Item) -> Slot:
    raise item.error(f"a value cannot refer to the list {{{reference.list_name}}}. Do that in a sentence.")
