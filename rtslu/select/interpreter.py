"""A domain, its understanding models and the selector: from what was heard to a result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from rtslu.domain.grammar import Grammar
from rtslu.domain.load import locate
from rtslu.domain.ngram import Trigram, estimate_trigram
from rtslu.domain.sample import sample_utterances
from rtslu.domain.tree import ValueList
from rtslu.frames import DEFAULT_MIN_CONFIDENCE, Alternative, Context, Frame, Result, Situation
from rtslu.hypotheses import Hypothesis, Recognition, Rehearings, engine_of, of_last_engine
from rtslu.recognize.engine import Arrays, Setup
from rtslu.select.explain import explanation
from rtslu.select.folder import grammar_of, read_folder
from rtslu.select.omissions import with_omitted_words
from rtslu.select.selector import Judgement, Selector, default_selector
from rtslu.select.slate import Slate, build_slate
from rtslu.select.vote import is_sure, pooled, undisputed_words
from rtslu.understand.doubts import Doubter
from rtslu.understand.keyphrase import Keyphrase
from rtslu.understand.learned.models import LearnedModels
from rtslu.understand.learned.understanders import Concepts, learned_understanders
from rtslu.understand.parser import EXACT, WEIGHTED, Parser, Scheme
from rtslu.understand.reading import Understander
from rtslu.understand.sentence import MAX_TOKENS, SentenceReader

_WORTH_ASKING = 0.05  # Below this, "did you mean" would nearly always be wrong.
_MAX_ALTERNATIVES = 3
_MAX_CHARACTERS = 4000
_FEW_WORDS = 1000


@dataclass(frozen=True, eq=False)
class Interpreter:
    reader: SentenceReader
    learned: LearnedModels
    selector: Selector
    trained_trigram: Trigram | None = None
    scheme: Scheme = "constant"
    adaptations: Mapping[str, Arrays] = field(default_factory=dict)

    @property
    def grammar(self) -> Grammar:
        return self.reader.grammar

    @property
    def is_narrow(self) -> bool:
        """Whether the grammar has few words, and no free text or strings of digits."""
        return (
            bool(self.grammar.rules) and not self._open_slots and len(self.grammar.vocabulary) <= _FEW_WORDS
        )

    @cached_property
    def trigram(self) -> Trigram:
        return self.trained_trigram or estimate_trigram(self.grammar)

    @property
    def setup(self) -> Setup:
        return Setup(self.grammar, self.trigram, self.adaptations)

    @cached_property
    def models(self) -> list[Understander]:
        if not self.grammar.rules:
            return self.learned_models
        weighted = Parser("wfst", self.reader, WEIGHTED, self.scheme)
        return [Parser("fst", self.reader, EXACT), weighted, self._keyphrase, *self.learned_models]

    @cached_property
    def learned_models(self) -> list[Understander]:
        return learned_understanders(self._concepts)

    @cached_property
    def _concepts(self) -> Concepts:
        return Concepts(self.learned, self.reader)

    @cached_property
    def _keyphrase(self) -> Keyphrase:
        return Keyphrase(self.reader)

    @cached_property
    def _doubter(self) -> Doubter:
        return Doubter(self.reader)

    def with_list(self, list_name: str, values: ValueList) -> Interpreter:
        reader = SentenceReader(self.grammar.with_list(list_name, values))
        return replace(self, reader=reader, trained_trigram=self.trigram)

    def slate(self, recognitions: Sequence[Recognition], situation: Situation) -> Slate:
        return build_slate(self._doubter, self.models, self._concepts.beliefs, recognitions, situation)

    def decide(
        self,
        recognitions: Sequence[Recognition],
        situation: Situation,
        min_confidence: float | None = None,
        explain: bool = False,
        in_doubt: bool = False,
        again: Rehearings = (),
    ) -> Result:
        """`in_doubt` says that the most accurate engine alone has been judged already, and was not sure."""
        texts = (one.text for recognition in recognitions for one in recognition.hypotheses)
        if any(
            len(text) > _MAX_CHARACTERS or len(self.grammar.language.tokenize(text)) > MAX_TOKENS
            for text in texts
        ):
            return Result(status="rejected", reason="too-long", context=situation.context)
        judgement = self.judge(recognitions, situation, in_doubt, again)
        result = replace(self.choose(judgement, min_confidence), context=situation.context)
        if not explain:
            return result
        unheard = [one for one in recognitions if engine_of(one.name) not in judgement.slate.setting]
        unweighed = (
            self.selector.score(self.slate(unheard, situation)) if unheard and unheard[0].seconds else []
        )
        winner = judgement.winner
        threshold = self.threshold(winner.reading.frames if winner else (), min_confidence)
        return replace(result, explanation=explanation(judgement, unweighed, threshold, 1 + len(again)))

    def parse(self, text: str, context: Context | None = None, min_confidence: float | None = None) -> Result:
        return self.decide([Recognition.typed(text)], Situation(context or {}), min_confidence)

    def judge(
        self,
        recognitions: Sequence[Recognition],
        situation: Situation,
        in_doubt: bool = False,
        again: Rehearings = (),
        slate: Slate | None = None,
    ) -> Judgement:
        """When the most accurate engine is sure, the others are not weighed, so need not be waited for.

        `slate` is that of all the `recognitions`, if it is at hand.
        """
        if again:
            first = self.judge(recognitions, situation, in_doubt, slate=slate)
            words = undisputed_words([recognitions, *again])
            typed = self.judge([Recognition.typed(words)], situation) if words else None
            return pooled([first, *(self.judge(heard, situation) for heard in again)], typed)
        own = of_last_engine(recognitions)
        if not in_doubt and len(own) < len(recognitions) and own[0].seconds:
            alone = self._judge_hearing(own, situation)
            if is_sure(alone.confidence):
                return alone
        return self._judge_hearing(recognitions, situation, slate)

    def _judge_hearing(
        self, recognitions: Sequence[Recognition], situation: Situation, slate: Slate | None = None
    ) -> Judgement:
        judgement = self.selector.judge(slate or self.slate(recognitions, situation))
        if judgement.winner and (words := with_omitted_words(judgement.winner, recognitions)):
            return pooled([judgement], self.judge([Recognition.typed(words)], situation))
        return judgement

    def choose(self, judgement: Judgement, min_confidence: float | None = None) -> Result:
        winner, transcript = judgement.winner, judgement.slate.transcript
        if winner and winner.confidence >= self.threshold(winner.reading.frames, min_confidence):
            return Result(
                status="understood",
                text=winner.reading.hypothesis.text,
                confidence=winner.confidence,
                frames=judgement.frames(winner),
                chosen=winner.backers[0].candidate.module,
            )
        alternatives = tuple(
            Alternative(judgement.frames(one), one.confidence)
            for one in judgement.ranked[:_MAX_ALTERNATIVES]
            if one.confidence >= _WORTH_ASKING
        )
        return Result(
            status="rejected",
            reason="low-confidence"
            if alternatives
            else "out-of-domain"
            if transcript.strip()
            else "no-speech",
            text=transcript,
            confidence=judgement.confidence,
            alternatives=alternatives,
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


def untrained_interpreter(grammar: Grammar, lean: bool = False) -> Interpreter:
    reader = SentenceReader(grammar)
    return Interpreter(reader, LearnedModels.from_grammar(reader, lean), default_selector())


def load_interpreter(domain: str | Path, grammar: Grammar | None = None, lean: bool = False) -> Interpreter:
    """`domain` is a grammar file, a trained folder or an example's name; `grammar` is its own, if at hand.

    With `lean`, any training runs in another process: a little slower, and 100 MB less stays in this one.
    """
    path, grammar = locate(domain), grammar or grammar_of(domain)
    if not path.is_dir():
        return untrained_interpreter(grammar, lean)
    trained = read_folder(path, grammar)
    parts = trained.learned, trained.selector, trained.trigram, trained.scheme, trained.adaptations
    return Interpreter(SentenceReader(grammar), *parts)
