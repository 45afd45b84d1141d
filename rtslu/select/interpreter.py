"""A domain, its understanding models and the selector: from what was heard to a result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from rtslu.domain.grammar import Grammar
from rtslu.domain.load import load_grammar, locate
from rtslu.domain.ngram import Trigram, estimate_trigram
from rtslu.domain.sample import sample_utterances
from rtslu.domain.spoken import tokenize
from rtslu.domain.tree import ValueList
from rtslu.frames import DEFAULT_MIN_CONFIDENCE, Alternative, Context, Frame, Result, Situation
from rtslu.hypotheses import Hypothesis, Recognition
from rtslu.select.explain import explanation
from rtslu.select.folder import read_folder
from rtslu.select.selector import Contender, Selector, default_selector
from rtslu.select.slate import Slate, build_slate
from rtslu.understand.doubts import Doubter
from rtslu.understand.keyphrase import Keyphrase
from rtslu.understand.learned.models import LearnedModels
from rtslu.understand.learned.understanders import learned_understanders
from rtslu.understand.parser import EXACT, WEIGHTED, Parser, Scheme
from rtslu.understand.reading import Understander
from rtslu.understand.sentence import MAX_TOKENS, SentenceReader

_WORTH_ASKING = 0.05  # Below this, "did you mean" would nearly always be wrong.
_MAX_ALTERNATIVES = 3
_MAX_CHARACTERS = 4000


@dataclass(frozen=True, eq=False)
class Interpreter:
    reader: SentenceReader
    learned: LearnedModels
    selector: Selector
    trained_trigram: Trigram | None = None
    scheme: Scheme = "constant"

    @property
    def grammar(self) -> Grammar:
        return self.reader.grammar

    @cached_property
    def trigram(self) -> Trigram:
        return self.trained_trigram or estimate_trigram(self.grammar)

    @cached_property
    def models(self) -> list[Understander]:
        learned = learned_understanders(self.learned, self.reader)
        if not self.grammar.rules:
            return learned
        weighted = Parser("wfst", self.reader, WEIGHTED, self.scheme)
        return [Parser("fst", self.reader, EXACT), weighted, self._keyphrase, *learned]

    @cached_property
    def _keyphrase(self) -> Keyphrase:
        return Keyphrase(self.reader)

    @cached_property
    def _doubter(self) -> Doubter:
        return Doubter(self.reader)

    def with_list(self, list_name: str, values: ValueList) -> "Interpreter":
        reader = SentenceReader(self.grammar.with_list(list_name, values))
        return replace(self, reader=reader, trained_trigram=self.trigram)

    def slate(self, recognitions: Sequence[Recognition], situation: Situation) -> Slate:
        return build_slate(self._doubter, self.models, recognitions, situation)

    def decide(
        self,
        recognitions: Sequence[Recognition],
        situation: Situation,
        min_confidence: float | None = None,
        explain: bool = False,
    ) -> Result:
        texts = (one.text for recognition in recognitions for one in recognition.hypotheses)
        if any(len(text) > _MAX_CHARACTERS or len(tokenize(text)) > MAX_TOKENS for text in texts):
            return Result(status="rejected", reason="too-long", context=situation.context)
        result = self.choose(self.slate(recognitions, situation), min_confidence, explain)
        return replace(result, context=situation.context)

    def parse(self, text: str, context: Context | None = None, min_confidence: float | None = None) -> Result:
        return self.decide([Recognition.typed(text)], Situation(context or {}), min_confidence)

    def choose(self, slate: Slate, min_confidence: float | None = None, explain: bool = False) -> Result:
        scored = self.selector.score(slate)
        contenders = self.selector.merge(slate.setting, scored)
        winner = self.selector.winner(slate.setting, contenders)
        # Calibration and the concepts' chances may have changed the order.
        others = [one for one in contenders if not winner or one.meaning != winner.meaning]
        ranked = [winner, *others] if winner else others
        threshold = self.threshold(winner.reading.frames if winner else (), min_confidence)
        rejection = Result(
            status="rejected",
            reason="out-of-domain" if slate.transcript.strip() else "no-speech",
            text=slate.transcript,
            confidence=winner.confidence if winner else 0.0,
            explanation=explanation(slate, scored, ranked, threshold) if explain else None,
        )
        if winner and winner.confidence >= threshold:
            return replace(
                rejection,
                status="understood",
                reason=None,
                text=winner.reading.hypothesis.text,
                frames=self._frames(slate, contenders, winner),
                chosen=winner.backers[0].candidate.module,
            )
        alternatives = tuple(
            Alternative(self._frames(slate, contenders, one), one.confidence)
            for one in ranked[:_MAX_ALTERNATIVES]
            if one.confidence >= _WORTH_ASKING
        )
        return (
            replace(rejection, reason="low-confidence", alternatives=alternatives)
            if alternatives
            else rejection
        )

    def glance(self, text: str, situation: Situation) -> tuple[Frame, ...]:
        """The frames so far in part of a sentence, for display. They hold values, and none of the words."""
        parse = self._keyphrase.parse(Hypothesis(text), situation, whole=False)
        return tuple(self._without_words(frame) for frame in parse.frames)

    def shareable(self, result: Result) -> Result:
        """A rejected turn may be a bystander's talk, so only the domain's own values are left of it."""
        if result.status != "rejected":
            return result
        alternatives = tuple(
            replace(one, frames=tuple(map(self._without_words, one.frames))) for one in result.alternatives
        )
        return replace(result, text="", alternatives=alternatives, explanation=None)

    def warm_up(self) -> None:
        """Build now what the first turn would otherwise wait for."""
        self.trigram  # noqa: B018
        for sample in sample_utterances(self.grammar, 1):
            self.slate([Recognition.typed(f"{sample.text} please")], sample.situation())
        for outline in self.reader.outlines:
            for slot in outline.slots[:1]:
                outline.leads("", slot)

    def _without_words(self, frame: Frame) -> Frame:
        """The frame with only those values that the domain itself lists: no free text, digits or evidence."""
        listed = {slot: value for slot, value in frame.slots.items() if slot not in self._open_slots}
        return Frame(frame.intent, listed if self.grammar.rules else {})

    @cached_property
    def _open_slots(self) -> set[str]:
        lists, slots = (
            self.grammar.domain.lists,
            (arc.slot for arcs in self.grammar.slot_arcs for arc in arcs),
        )
        return {
            slot.name
            for slot in slots
            if self.grammar.is_free_text(slot.list_name)
            or getattr(lists[slot.list_name], "said_with_pauses", False)
        }

    def threshold(self, frames: tuple[Frame, ...], requested: float | None) -> float:
        """An intent's own minimum replaces the default, but never lowers one that was asked for."""
        general = DEFAULT_MIN_CONFIDENCE if requested is None else requested
        settings = (self.grammar.domain.settings.get(frame.intent) for frame in frames)
        own = (general if not one or one.min_confidence is None else one.min_confidence for one in settings)
        return max(max(own, default=general), requested or 0.0)

    def _frames(self, slate: Slate, contenders: list[Contender], chosen: Contender) -> tuple[Frame, ...]:
        def calibrated(frame: Frame, slot: str) -> float:
            own = self.selector.concept_confidence(slate.setting, contenders, frame.concept(slot))
            return max(own, chosen.confidence)

        return tuple(
            Frame(
                frame.intent,
                dict(frame.slots),
                {
                    slot: replace(found, confidence=calibrated(frame, slot))
                    for slot, found in frame.evidence.items()
                },
            )
            for frame in chosen.reading.frames
        )


def untrained_interpreter(grammar: Grammar) -> Interpreter:
    reader = SentenceReader(grammar)
    return Interpreter(reader, LearnedModels.from_grammar(reader), default_selector())


def load_interpreter(domain: str | Path) -> Interpreter:
    """`domain` is a grammar file, a trained folder or the name of a shipped example."""
    path = locate(domain)
    if path.is_dir():
        trained = read_folder(path)
        reader = SentenceReader(trained.grammar)
        return Interpreter(reader, trained.learned, trained.selector, trained.trigram, trained.scheme)
    return untrained_interpreter(load_grammar(path))
