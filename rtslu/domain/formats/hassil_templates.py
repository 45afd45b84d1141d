"""hassil's sentence templates to the grammar tree."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from math import prod

from hassil import expression as hassil
from hassil.parse_expression import parse_sentence
from hassil.parser import ParseError

from rtslu.domain.formats.yaml_item import Item, suggestion
from rtslu.domain.language import SPACELESS, Language
from rtslu.domain.tree import AnyOrder, Choice, Node, Sequence, Slot, Words

MAX_TEMPLATE_CHARACTERS = 100_000
MAX_NESTING = 40  # Of brackets and rule references together.
MAX_JOINED_SPELLINGS = 5000
_WORD_PART = re.compile(f"(?![{SPACELESS}])" r"[\w'\N{RIGHT SINGLE QUOTATION MARK}-]")
_BRACKETS = {"(": ")", "[": "]", "{": "}", "<": ">"}

_Spelling = tuple[str | Node, ...]


def text_node(text: str, language: Language) -> Node:
    """Written text as a choice among the ways to say each of its tokens."""
    return Sequence(tuple(Choice(tuple(map(Words, token.readings))) for token in language.tokenize(text)))


@dataclass(frozen=True, eq=False)
class _Part:
    """Part of a template. Templates may split a word, as in light[s], so parts track their edges."""

    node: Node
    starts_in_word: bool = False
    ends_in_word: bool = False
    may_be_empty: bool = False
    spell: Callable[[], list[_Spelling]] = list

    @cached_property
    def spellings(self) -> list[_Spelling]:
        joins = self.starts_in_word or self.ends_in_word or self.may_be_empty
        return self.spell() if joins else [(self.node,)]


class TemplateReader:
    """Reads the templates of one scope: a set of expansion rules, and a way to resolve list references."""

    def __init__(
        self,
        rules: Mapping[str, Item],
        slot: Callable[[hassil.ListReference, Item], Slot],
        language: Language,
    ) -> None:
        self._language = language
        self._rules = rules
        self._slot = slot
        self._read_rules: dict[str, _Part] = {}
        self._open_rules: list[str] = []
        self._texts: dict[str, _Part] = {}

    def read(self, item: Item) -> Node:
        return self._template(item, 0).node

    def read_rule(self, name: str) -> Node:
        return self._rule(name, self._rules[name], 0).node

    def _template(self, item: Item, depth: int) -> _Part:
        _check_brackets(item)
        try:
            expression = parse_sentence(item.text()).expression
        except ParseError, AssertionError:
            raise item.error(
                f'cannot read the template "{item.text()[:80]}". Look for an empty one, or empty brackets.'
            ) from None
        return self._part(expression, item, depth)

    def _part(self, expression: hassil.Expression, item: Item, depth: int) -> _Part:
        if depth > 2 * MAX_NESTING:  # hassil nests twice for each bracket with alternatives.
            raise item.error(f"brackets and rules nest over {MAX_NESTING} deep. Flatten them.")
        if isinstance(expression, hassil.TextChunk):
            text = expression.original_text
            if text not in self._texts:
                starts, ends = bool(_WORD_PART.match(text)), bool(_WORD_PART.match(text[-1:]))
                node = text_node(text, self._language)
                self._texts[text] = _Part(node, starts, ends, not text, lambda: [(text,)])
            return self._texts[text]
        if isinstance(expression, hassil.ListReference):
            return _Part(self._slot(expression, item))
        if isinstance(expression, hassil.RuleReference):
            return self._rule(expression.rule_name, item, depth + 1)
        children = expression.items if isinstance(expression, hassil.Group) else []
        parts = [self._part(child, item, depth + 1) for child in children]
        if isinstance(expression, hassil.Permutation):
            return _Part(AnyOrder(tuple(part.node for part in parts)))
        if isinstance(expression, hassil.Alternative):
            return _alternatives(parts)
        return _sequence(parts, item, self._language)

    def _rule(self, name: str, user: Item, depth: int) -> _Part:
        if name in self._open_rules:
            circle = " -> ".join(
                f"<{rule}>" for rule in [*self._open_rules[self._open_rules.index(name) :], name]
            )
            raise user.error(f"the rule <{name}> refers to itself ({circle}). Write the repeats out.")
        if name not in self._rules:
            hint = suggestion(name, self._rules) or " Add it under `expansion_rules`."
            raise user.error(f"the rule <{name}> is not defined.{hint}")
        if name not in self._read_rules:
            self._open_rules.append(name)
            self._read_rules[name] = self._template(self._rules[name], depth)
            self._open_rules.pop()
        return self._read_rules[name]


def _alternatives(parts: list[_Part]) -> _Part:
    return _Part(
        Choice(tuple(part.node for part in parts)),
        any(part.starts_in_word for part in parts),
        any(part.ends_in_word for part in parts),
        any(part.may_be_empty for part in parts),
        lambda: [spelling for part in parts for spelling in part.spellings],
    )


def _sequence(parts: list[_Part], item: Item, language: Language) -> _Part:
    starts = [False]  # Whether what follows each gap may start inside a word.
    for part in reversed(parts):
        starts.append(part.starts_in_word or (part.may_be_empty and starts[-1]))
    starts.reverse()
    runs: list[list[_Part]] = []
    ends = False
    for part, rest_starts in zip(parts, starts, strict=False):
        if not (ends and rest_starts):
            runs.append([])
        runs[-1].append(part)
        ends = part.ends_in_word or (part.may_be_empty and ends)
    nodes = (
        run[0].node if len(run) == 1 else Choice(tuple(_node(one, language) for one in _join(run, item)))
        for run in runs
    )
    may_be_empty = all(part.may_be_empty for part in parts)
    return _Part(Sequence(tuple(nodes)), starts[0], ends, may_be_empty, lambda: _join(parts, item))


def _join(parts: list[_Part], item: Item) -> list[_Spelling]:
    if prod(len(part.spellings) for part in parts) > MAX_JOINED_SPELLINGS:
        raise item.error(
            f"parts joined into one word have over {MAX_JOINED_SPELLINGS:,} spellings. Add spaces."
        )
    return [sum(choice, ()) for choice in product(*(part.spellings for part in parts))]


def _node(spelling: _Spelling, language: Language) -> Node:
    nodes: list[Node] = []
    for is_text, pieces in groupby(spelling, lambda piece: isinstance(piece, str)):
        if is_text:
            nodes.append(text_node("".join(map(str, pieces)), language))
        else:
            nodes.extend(piece for piece in pieces if not isinstance(piece, str))
    return Sequence(tuple(nodes))


def _check_brackets(item: Item) -> None:
    """hassil reports a stray bracket in its parser's terms, or not at all."""
    text = item.text()
    if len(text) > MAX_TEMPLATE_CHARACTERS:
        raise item.error(
            f"the template is over {MAX_TEMPLATE_CHARACTERS:,} characters. Move values to a list."
        )
    opened: list[re.Match[str]] = []
    for mark in re.finditer(r"\\.|[][(){}<>]", text):
        if mark[0] in _BRACKETS:
            opened.append(mark)
            if len(opened) > MAX_NESTING:
                raise item.error(f"brackets nest over {MAX_NESTING} deep. Flatten them.")
        elif len(mark[0]) == 1:
            if not opened:
                before = text[: mark.end()][-40:]
                raise item.error(
                    f'the {mark[0]} in "{before}" closes nothing. Remove it, or write \\{mark[0]}.'
                )
            if _BRACKETS[opened[-1][0]] != mark[0]:
                break
            opened.pop()
    if opened:
        mark = opened[-1]
        after = text[mark.start() :][:40]
        raise item.error(f'the {mark[0]} in "{after}" is never closed. Add the {_BRACKETS[mark[0]]}.')
