"""A domain, its understanding models and the selector: from what was heard to a result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from rtslu.domain.grammar import Grammar
from rtslu.domain.load import load_grammar, locate
from rtslu.domain.ngram import Trigram, estimate_trigram
from rtslu.domain.tree import ValueList
from rtslu.frames import DEFAULT_MIN_CONFIDENCE, Alternative, Frame, Result, Situation
from rtslu.hypotheses import Recognition
from rtslu.select.explain import explanation
from rtslu.select.folder import read_folder
from rtslu.select.selector import Contender, Selector, default_selector
from rtslu.select.slate import Slate, build_slate
from rtslu.understand.learned.models import LearnedModels
from rtslu.understand.parser import grammar_models
from rtslu.understand.reading import Understander

_WORTH_ASKING = 0.05  # Below this, "did you mean" would nearly always be wrong.
_MAX_ALTERNATIVES = 3


@dataclass(frozen=True, eq=False)
class Interpreter:
    grammar: Grammar
    learned: LearnedModels
    selector: Selector
    trained_trigram: Trigram | None = None

    @cached_property
    def trigram(self) -> Trigram:
        return self.trained_trigram or estimate_trigram(self.grammar)

    @cached_property
    def models(self) -> list[Understander]:
        parsers = grammar_models(self.grammar) if self.grammar.rules else []
        return [*parsers, *self.learned.understanders(self.grammar)]

    def with_list(self, list_name: str, values: ValueList) -> "Interpreter":
        return replace(self, grammar=self.grammar.with_list(list_name, values), trained_trigram=self.trigram)

    def slate(self, recognitions: Sequence[Recognition], situation: Situation) -> Slate:
        return build_slate(self.grammar, self.models, recognitions, situation)

    def decide(
        self,
        recognitions: Sequence[Recognition],
        situation: Situation,
        min_confidence: float | None = None,
        explain: bool = False,
    ) -> Result:
        result = self.choose(self.slate(recognitions, situation), min_confidence, explain)
        return replace(result, context=situation.context)

    def choose(self, slate: Slate, min_confidence: float | None = None, explain: bool = False) -> Result:
        scored = self.selector.score(slate)
        contenders = self.selector.merge(slate.setting, scored)
        winner = contenders[0] if contenders else None
        threshold = self._threshold(winner.reading.frames if winner else (), min_confidence)
        rejection = Result(
            status="rejected",
            reason="out-of-domain" if slate.transcript.strip() else "no-speech",
            text=slate.transcript,
            confidence=winner.confidence if winner else 0.0,
            explanation=explanation(slate, scored, contenders, threshold) if explain else None,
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
            for one in contenders[:_MAX_ALTERNATIVES]
            if one.confidence >= _WORTH_ASKING
        )
        return (
            replace(rejection, reason="low-confidence", alternatives=alternatives)
            if alternatives
            else rejection
        )

    def glance(self, text: str, situation: Situation) -> tuple[Frame, ...]:
        """The frames so far in part of a sentence, for display. They hold values, and none of the words."""
        keyphrase = next((model for model in self.models if model.name == "keyphrase"), None)
        reading = keyphrase and keyphrase.understand(Recognition.typed(text), situation)
        return tuple(
            Frame(
                frame.intent,
                {slot: value for slot, value in frame.slots.items() if slot not in self._free_slots},
            )
            for frame in (reading.frames if reading else ())
        )

    @cached_property
    def _free_slots(self) -> set[str]:
        slots = (arc.slot for arcs in self.grammar.slot_arcs for arc in arcs)
        return {slot.name for slot in slots if self.grammar.is_free_text(slot.list_name)}

    def _threshold(self, frames: tuple[Frame, ...], requested: float | None) -> float:
        """An intent's own minimum replaces the default, but never lowers one that was asked for."""
        general = DEFAULT_MIN_CONFIDENCE if requested is None else requested
        settings = (self.grammar.domain.settings.get(frame.intent) for frame in frames)
        own = (general if not one or one.min_confidence is None else one.min_confidence for one in settings)
        return max(max(own, default=general), requested or 0.0)

    def _frames(self, slate: Slate, contenders: list[Contender], chosen: Contender) -> tuple[Frame, ...]:
        def calibrated(frame: Frame, slot: str) -> float:
            return self.selector.slot_confidence(slate.setting, contenders, chosen, frame.concept(slot))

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
    return Interpreter(grammar, LearnedModels.from_grammar(grammar), default_selector())


def load_interpreter(domain: str | Path) -> Interpreter:
    """`domain` is a grammar file, a trained folder or the name of a shipped example."""
    path = locate(domain)
    if path.is_dir():
        trained = read_folder(path)
        return Interpreter(trained.grammar, trained.learned, trained.selector, trained.trigram)
    return untrained_interpreter(load_grammar(path))
