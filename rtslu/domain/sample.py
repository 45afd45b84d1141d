"""Random sentences of a grammar, with their frames."""

import json
from collections.abc import Iterator, Mapping
from datetime import datetime
from itertools import islice
from random import Random

from rtslu.corpus import Utterance
from rtslu.domain.grammar import Grammar
from rtslu.domain.tree import (
    AnyOrder,
    Choice,
    FreeText,
    Meaning,
    Node,
    PatternList,
    Phrase,
    Repeat,
    Rule,
    Sequence,
    Slot,
    ValueList,
    Words,
)
from rtslu.frames import Situation, Value

_TRIES = 20  # Per sentence wanted: a draw fails on an empty list, an impossible date or a clash of contexts.
_REPEAT_CHANCE = 0.7


def sample_templates(grammar: Grammar, random: Random) -> Iterator[tuple[Rule, list[str | Slot]]]:
    """Endless sentences with their slots unfilled. Intents take turns, so that a few draws show them all."""
    sentences: dict[str, list[tuple[Rule, Node]]] = {}
    for rule in grammar.rules:
        sentences.setdefault(rule.intent, []).extend((rule, sentence) for sentence in rule.sentences)
    while sentences:
        for choices in sentences.values():
            rule, sentence = random.choice(choices)
            yield rule, list(_walk(sentence, random))


def sample_utterances(
    grammar: Grammar, count: int, seed: int = 0, now: datetime | None = None
) -> list[Utterance]:
    """`count` labelled sentences, or fewer if the grammar's lists are empty."""
    filler = _Filler(grammar, Random(seed), now or Situation().now)
    templates = islice(sample_templates(grammar, filler.random), count * _TRIES)
    return list(islice(filter(None, (filler.fill(*template) for template in templates)), count))


def _walk(node: Node, random: Random) -> Iterator[str | Slot]:
    match node:
        case Words(words):
            yield from words
        case Slot():
            yield node
        case Choice(items, weights):
            yield from _walk(random.choices(items, weights or None)[0], random)
        case Sequence(items) | AnyOrder(items):
            for item in random.sample(items, len(items)) if isinstance(node, AnyOrder) else items:
                yield from _walk(item, random)
        case Repeat(item):
            yield from _walk(item, random)
            while random.random() < _REPEAT_CHANCE:
                yield from _walk(item, random)


class _Filler:
    def __init__(self, grammar: Grammar, random: Random, now: datetime) -> None:
        self.random = random
        self._grammar = grammar
        self._now = now
        self._phrases: dict[str, list[list[Phrase]]] = {}

    def fill(self, rule: Rule, template: list[str | Slot]) -> Utterance | None:
        text = ""
        spans, fillers = [], []
        supplied: dict[str, Value] = {}
        for piece in template:
            if isinstance(piece, str):
                text += piece + " "
                continue
            phrase = self._phrase(piece.list_name)
            meaning: Meaning | None = (
                self._grammar.read(piece.list_name, phrase, self._now) if phrase else None
            )
            if meaning is None:
                return None
            start = len(text)
            text += " ".join(phrase) + " "
            supplied |= meaning.context
            if piece.name:
                spans.append((start, len(text) - 1, piece.name))
                fillers.append((piece.name, meaning.value, None))
        context = {
            key: self._meet(want) for key, want in rule.requires_context.items() if key not in supplied
        }
        if not text or not rule.allows(context | supplied):
            return None
        frames = rule.frames(fillers, context | supplied)
        return Utterance(text=text.rstrip(), frames=tuple(frames), spans=tuple(spans), context=context)

    def _meet(self, required: Value) -> Value:
        if isinstance(required, Mapping):
            required = required.get("value")
        if isinstance(required, list) and required:
            return self.random.choice(required)
        return True if required is None else required

    def _phrase(self, list_name: str) -> Phrase:
        match self._grammar.domain.lists[list_name]:
            case FreeText():
                return tuple(self.random.choice(self._grammar.language.sample_texts).split())
            case PatternList(pattern):
                return tuple(map(str, _walk(pattern, self.random)))
            case ValueList(meanings):
                if list_name not in self._phrases:
                    by_value: dict[str, list[Phrase]] = {}
                    for phrase, meaning in meanings.items():
                        by_value.setdefault(json.dumps(meaning.value), []).append(phrase)
                    self._phrases[list_name] = list(by_value.values()) or [[()]]
                phrases = self.random.choice(self._phrases[list_name])
                return phrases[0] if self.random.random() < 0.5 else self.random.choice(phrases)
