"""hassil's lists: values, ranges and wildcards."""

from collections.abc import Iterator
from itertools import islice, permutations, product

from hassil.expression import ListReference

from rtslu.domain.formats.hassil_templates import TemplateReader
from rtslu.domain.formats.values import MAX_LIST_VALUES, collect, number_range, written_phrases
from rtslu.domain.formats.yaml_item import Item
from rtslu.domain.language import Language, joined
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
from rtslu.frames import Value

MAX_VALUE_CHARACTERS = 1000
MAX_TEMPLATE_PHRASES = 10_000
_FRACTIONS = {"halves": 2, "tenths": 10}
_RANGE_KEYS = ("from", "to", "step", "multiplier", "fractions", "type", "digits", "words", "words_language")


def read_values(values: Value, source: str, language: Language) -> ValueList:
    """A list's new values, given as JSON in the form that they have in a domain file."""
    item = Item.of_json(values, source)
    if not isinstance(values, list):
        raise item.error('expected a list of values, such as ["latte", {"in": "flat white", "out": "flat"}].')
    return _values(item, {}, language)


def read_list(item: Item, rules: dict[str, Item], language: Language) -> SlotList:
    fields = item.mapping(("values", "range", "wildcard"))
    wildcard = "wildcard" in fields and fields["wildcard"].flag()
    if wildcard + ("values" in fields) + ("range" in fields) > 1:
        raise item.error("a list has one of `values`, `range` and `wildcard`. Remove the others.")
    if wildcard:
        return FreeText()
    if "range" in fields:
        return _range(fields["range"], language)
    return _values(fields["values"], rules, language) if "values" in fields else ValueList({})


def template_phrases(item: Item, rules: dict[str, Item], language: Language) -> list[Phrase]:
    """Every way to say a piece of text that may be a template, the most usual first."""
    text = item.text()
    if not set(text) & set("()[]{}<>|"):
        return written_phrases(text, language)
    node = TemplateReader(rules, _refuse_slot, language).read(item)
    return [phrase for phrase in dict.fromkeys(_expand(node, item, {})) if phrase]


def _values(item: Item, rules: dict[str, Item], language: Language) -> ValueList:
    entries = item.sequence()
    if len(entries) > MAX_LIST_VALUES:
        raise item.error(f"the list has over {MAX_LIST_VALUES:,} values. Split it by site or context.")
    return collect(row for entry in entries for row in _entry(entry, rules, language))


def _entry(
    entry: Item, rules: dict[str, Item], language: Language
) -> Iterator[tuple[Item, Meaning, list[Phrase]]]:
    fields = entry.mapping(("in", "out", "context", "metadata")) if entry.is_mapping else {"in": entry}
    if "in" not in fields:
        raise entry.error("this value has no `in`. Add the words that are spoken for it.")
    spoken = fields["in"]
    if len(spoken.text()) > MAX_VALUE_CHARACTERS and spoken is entry:
        raise spoken.error(
            f"the value is over {MAX_VALUE_CHARACTERS:,} characters. Put one value on each line."
        )
    phrases = template_phrases(spoken, rules, language)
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
        yield from ((entry, Meaning(joined(phrase), context=context), [phrase]) for phrase in phrases)
    else:
        yield entry, Meaning(spoken.value(), context=context), phrases


def _range(item: Item, language: Language) -> ValueList:
    fields = item.mapping(_RANGE_KEYS)
    if "from" not in fields or "to" not in fields:
        raise item.error("a range needs `from` and `to`.")
    parts = _FRACTIONS.get(fields["fractions"].text()) if "fractions" in fields else 1
    if parts is None:
        raise fields["fractions"].error("`fractions` is halves or tenths.")
    step = fields["step"].integer() if "step" in fields else 1
    scale = fields["multiplier"].number() if "multiplier" in fields else 1
    return number_range(
        item,
        language,
        fields["from"].integer(-1e12, 1e12),
        fields["to"].integer(-1e12, 1e12),
        step,
        parts,
        scale,
    )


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
