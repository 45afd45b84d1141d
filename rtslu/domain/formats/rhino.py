"""The YAML of a Picovoice Rhino context."""

from string import ascii_uppercase, digits
from typing import Any

from rtslu.domain.formats.expressions import (
    Expression,
    Listed,
    Options,
    Reference,
    Series,
    Tagged,
    Text,
    maybe,
    parse,
    place_of,
)
from rtslu.domain.formats.files import Files, Place
from rtslu.domain.formats.lowering import Intent, build_domain
from rtslu.domain.formats.values import collect, number_range, written_phrases
from rtslu.domain.formats.yaml_item import Item, suggestion
from rtslu.domain.language import Language
from rtslu.domain.tree import Domain, Meaning, ValueList

_SYNTAX = r"""
start: series
series: (WORD | SLOT | MACRO | choice | optional)+
choice: "[" series ("," series)* "]"
optional: "(" series ("," series)* ")"
WORD: /[^\s()\[\],$@]+/
SLOT: /\$[\w.]+:\w+/
MACRO: /@\w+/
%ignore /\s+/
"""
_HINT = "Check that the brackets match, and write a slot as $type:name."
_INTEGERS = {"pv.SingleDigitInteger": 9, "pv.TwoDigitInteger": 99}
_ORDINALS = {"pv.SingleDigitOrdinal": 9, "pv.TwoDigitOrdinal": 99}
_CHARACTERS = {"pv.Alphabetic": ascii_uppercase, "pv.Alphanumeric": ascii_uppercase + digits}
_PERCENT = "pv.Percent"


def read_rhino(files: Files, root: Item) -> Domain:
    context = root.mapping(("context",))["context"]
    parts = {
        name: item.mapping() for name, item in context.mapping(("expressions", "slots", "macros")).items()
    }
    language = files.language()
    lists = {name: Listed(name, _values(item, language)) for name, item in parts.get("slots", {}).items()}

    def read(node: Any, start: Place) -> Expression:
        if not isinstance(node, str):
            items = tuple(read(child, start) for child in node.children)
            return (
                maybe(Options(items))
                if node.data == "optional"
                else Options(items)
                if node.data == "choice"
                else Series(items)
            )
        at = place_of(node, start)
        if node[0] != "$":
            return Reference(node[1:], at) if node[0] == "@" else Text(str(node))
        kind, _, slot = node[1:].partition(":")
        if kind not in lists:
            lists[kind] = Listed(kind, _built_in(kind, language, at, list(lists)))
        return Tagged(lists[kind], slot, at)

    def expressions(item: Item) -> list[Expression]:
        return [read(parse(_SYNTAX, one.text(), _start(one), _HINT), _start(one)) for one in item.sequence()]

    macros = {name: Options(tuple(expressions(item))) for name, item in parts.get("macros", {}).items()}

    def resolve(reference: Reference) -> Expression:
        if reference.name not in macros:
            hint = suggestion(reference.name, macros) or " Add it under `macros`."
            raise reference.at.error(f"the macro @{reference.name} is not defined.{hint}")
        return macros[reference.name]

    intents = [
        Intent(name, _start(item), expressions(item)) for name, item in parts.get("expressions", {}).items()
    ]
    return build_domain(root.source, language, intents, resolve)


def _start(item: Item) -> Place:
    mark, is_quoted = item.node.start_mark, getattr(item.node, "style", None) in ("'", '"')
    return Place(item.source, mark.line + 1, mark.column + 1 + is_quoted)


def _values(item: Item, language: Language) -> ValueList:
    for entry in item.sequence():
        if not language.tokenize(entry.text()):
            raise entry.error("this value has no words to say. Remove it.")
    return collect(
        (one, Meaning(one.text()), written_phrases(one.text(), language)) for one in item.sequence()
    )


def _built_in(kind: str, language: Language, at: Place, declared: list[str]) -> ValueList:
    if kind in _INTEGERS:
        return number_range(at, language, 0, _INTEGERS[kind], 1)
    if kind in _CHARACTERS:
        return collect((at, Meaning(one), written_phrases(one, language)) for one in _CHARACTERS[kind])
    if kind == _PERCENT and language.lists:
        return collect((at, Meaning(one), written_phrases(f"{one}%", language)) for one in range(101))
    if kind in _ORDINALS and language.ordinal_mark:
        ranks = range(1, _ORDINALS[kind] + 1)
        return collect(
            (at, Meaning(one), written_phrases(f"{one}{language.ordinal_mark}", language)) for one in ranks
        )
    known = [*declared, *_INTEGERS, *_ORDINALS, *_CHARACTERS, _PERCENT]
    if kind in known:
        raise at.error(f"${kind} is not supported for `{language.code}`. List its values under `slots`.")
    raise at.error(
        f"the slot type ${kind} is not defined.{suggestion(kind, known) or ' Add it under `slots`.'}"
    )
