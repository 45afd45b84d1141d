"""From the trained models' verdicts and tags to frames."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from rtslu.frames import Concept, Evidence, Filler, Frame, Situation, assemble, concepts_of
from rtslu.hypotheses import Hypothesis, Recognition
from rtslu.understand.learned.chain import Tagging
from rtslu.understand.learned.classifier import Verdict
from rtslu.understand.learned.crf import Crf
from rtslu.understand.learned.features import view_of
from rtslu.understand.learned.lessons import is_listed, slot_lists
from rtslu.understand.learned.models import LearnedModels, alias_key
from rtslu.understand.learned.two_level import TwoLevel
from rtslu.understand.reading import Parse, Reading, Understander, read_nbest
from rtslu.understand.sentence import Sentence, SentenceReader

_TAGGED_HYPOTHESES = 2
_LIKELY = 0.5
_WORTH_TAGGING = 0.25  # The likeliest intent is tried from here: the selector has the last word.


class _Found(NamedTuple):
    place: int  # In the sentence.
    intent: str
    filler: Filler


def learned_understanders(concepts: Concepts) -> list[Understander]:
    models = concepts.models
    return [
        _Tagger("crf", models.crfs, concepts),
        _Tagger("two-level", models.two_levels, concepts),
        concepts,
    ]


class Concepts:
    """The classifier as a model of its own. The taggers take their intents from it."""

    name = "classifier"

    def __init__(self, models: LearnedModels, reader: SentenceReader) -> None:
        self.models, self.reader, self.lists = models, reader, slot_lists(reader)
        self._last: tuple[Recognition, Situation, Verdict] | None = None
        self._intents: tuple[str, set[str]] = "", set()  # The last context, and the intents that it allows.

    def verdict(self, recognition: Recognition, situation: Situation) -> Verdict:
        last = self._last
        if not last or last[0] is not recognition or last[1] is not situation:
            verdict = self.models.classifier.judge(view_of(self.reader, recognition, situation), self.lists)
            last = self._last = recognition, situation, verdict
        return last[2]

    def beliefs(self, recognition: Recognition, situation: Situation) -> dict[Concept, float]:
        """The chance of every concept that may stand in a frame, given or not."""
        verdict, slotless = self.verdict(recognition, situation), self.models.classifier.slotless
        chances = {one: chance for one, chance in verdict.chances().items() if one[1] or one[0] in slotless}
        second = self.models.network.chances(verdict.view.features) if self.models.network else {}
        for concept, chance in second.items():
            if concept in chances:
                chances[concept] = (chances[concept] + chance) / 2
            elif chance > _WORTH_TAGGING and self.has_value(concept):
                chances[concept] = chance
        return {one: chance for one, chance in chances.items() if self._in_force(one[0], situation)}

    def has_value(self, concept: Concept) -> bool:
        """Whether a list of the slot has this value now. What was learned by heart may have been retired."""
        return any(concept[2] in self.reader.grammar.values(name) for name in self.lists.get(concept[:2], ()))

    def understand(self, recognition: Recognition, situation: Situation) -> Reading | None:
        verdict, best = self.verdict(recognition, situation), recognition.hypotheses[0]
        chances: dict[Concept, float] = {}
        found: list[_Found] = []
        for concept, chance, (sentence, span, _) in sorted(verdict.mentioned, key=lambda one: -one[1]):
            is_rival = sentence.text != best.text and any(concept[:2] == other[:2] for other in chances)
            if chance > _LIKELY and not is_rival and concept not in chances:
                chances[concept] = chance
                found.append(
                    _Found(span.start, concept[0], (concept[1], span.meaning.value, sentence.evidence(span)))
                )
        intents = [intent for intent, chance in verdict.intents.items() if chance > _LIKELY]
        frames = self.frames(verdict, self.reader.read(best.text, situation.now), intents, found, situation)
        if not frames:
            return None
        known = verdict.chances()
        support = certainty(verdict, [frame.intent for frame in frames]) * math.prod(
            max(chance, 1 - chance) for _, chance, _ in verdict.mentioned
        )
        return Reading(frames, best, support, {concept: known[concept] for concept in concepts_of(frames)})

    def frames(
        self,
        verdict: Verdict,
        sentence: Sentence,
        intents: list[str],
        found: list[_Found],
        situation: Situation,
    ) -> tuple[Frame, ...]:
        classifier = self.models.classifier
        said = {(one.intent, one.filler[0]) for one in found}
        found = found + [
            _Found(
                classifier.cue(concept, sentence.words),
                concept[0],
                (concept[1], json.loads(concept[2]), None),
            )
            for concept, chance in verdict.wordless.items()
            if chance > _LIKELY and concept[:2] not in said
        ]
        placed = []
        for intent in dict.fromkeys([*(one.intent for one in found), *intents]):
            own = sorted((one for one in found if one.intent == intent), key=lambda one: one.place)
            if (own or intent in classifier.slotless) and self._in_force(intent, situation):
                place = own[0].place if own else classifier.cue((intent, "", ""), sentence.words) - 0.5
                placed.append((place, assemble(intent, (one.filler for one in own))))
        # Intents that come together share their cue words, so their usual order outranks those.
        intents = [frames[0].intent for _, frames in placed]
        placed.sort(
            key=lambda row: (
                sum([one, row[1][0].intent] in classifier.precedences for one in intents),
                row[0],
            )
        )
        return tuple(frame for _, frames in placed for frame in frames) if sentence.words else ()

    def _in_force(self, intent: str, situation: Situation) -> bool:
        grammar = self.reader.grammar
        if self._intents[0] != situation.key:
            self._intents = situation.key, {rule.intent for rule in grammar.within(situation.context).rules}
        return not grammar.rules or intent in self._intents[1]


def certainty(verdict: Verdict, intents: list[str]) -> float:
    """The chance that exactly these intents, and the likelier of the concepts without words, were meant."""
    meant = math.prod(
        chance if intent in intents else 1 - chance for intent, chance in verdict.intents.items()
    )
    return meant * math.prod(max(chance, 1 - chance) for chance in verdict.wordless.values())


class _Tagger:
    def __init__(self, name: str, taggers: Mapping[str, Crf | TwoLevel], concepts: Concepts) -> None:
        self.name = name
        self._taggers, self._concepts = taggers, concepts

    def understand(self, recognition: Recognition, situation: Situation) -> Reading | None:
        verdict = self._concepts.verdict(recognition, situation)
        floor = min(max([_WORTH_TAGGING, *verdict.intents.values()]), _LIKELY)
        if not self._concepts.reader.outlines:  # No other model could answer.
            floor = min(floor, max(verdict.intents.values(), default=0.0))
        intents = [intent for intent, chance in verdict.intents.items() if chance >= floor]
        sure = math.log(certainty(verdict, intents) + 1e-6)

        def parse(hypothesis: Hypothesis) -> Parse:
            sentence = self._concepts.reader.read(hypothesis.text, situation.now)
            tagged = [intent for intent in intents if intent in self._taggers and sentence.words]
            taggings = {intent: self._tag(sentence, intent) for intent in tagged}
            found = [one for intent in tagged for one in self._values(sentence, intent, taggings[intent])]
            tags = max(sum(tagging.log_posterior for tagging in taggings.values()), -8.0)
            frames = self._concepts.frames(verdict, sentence, intents, found, situation)
            return Parse(frames, signals={"intents": max(sure, -8.0), "tags": tags})

        return read_nbest(replace(recognition, hypotheses=recognition.hypotheses[:_TAGGED_HYPOTHESES]), parse)

    def _tag(self, sentence: Sentence, intent: str) -> Tagging:
        tagger = self._taggers[intent]
        if tagger not in sentence.memo:
            sentence.memo[tagger] = tagger.tag(sentence, self._concepts.models.encoder)
        tagging: Tagging = sentence.memo[tagger]
        return tagging

    def _values(self, sentence: Sentence, intent: str, tagging: Tagging) -> Iterator[_Found]:
        used = set()
        for start, end, slot in tagging.segments:
            lists = self._concepts.lists.get((intent, slot), set())
            spans = [
                one
                for one in sentence.spans
                if one.list_name in lists and one.start < end and start < one.end
            ]
            span = max(
                spans,
                key=lambda one: (min(one.end, end) - max(one.start, start), one.end - one.start),
                default=None,
            )
            if span and span[:2] not in used:
                used.add(span[:2])
                yield _Found(start, intent, (slot, span.meaning.value, sentence.evidence(span)))
            elif not span:
                alias = self._concepts.models.aliases.get(alias_key(slot, sentence.words[start:end]))
                written, grammar = sentence.written(start, end), self._concepts.reader.grammar
                # A habitual mishearing stands for its value only while the list still has that.
                if not is_listed(grammar, lists) or self._concepts.has_value((intent, slot, alias or "")):
                    value = json.loads(alias) if alias else written
                    yield _Found(start, intent, (slot, value, Evidence(written)))
