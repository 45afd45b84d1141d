"""Trains modules and selectors on any part of one corpus, preparing each turn only once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from rtslu.corpus import group_indices
from rtslu.evaluate.metrics import concept_scores
from rtslu.evaluate.turns import Tracker, Turn, untracked
from rtslu.frames import meaning_of
from rtslu.hypotheses import TYPED, Recognition
from rtslu.select.fitting import Example, fit_selector, lift_vetoes
from rtslu.select.interpreter import Interpreter
from rtslu.select.selector import Selector, default_selector
from rtslu.understand.learned.encoder import Encoder
from rtslu.understand.learned.lessons import lessons_of
from rtslu.understand.learned.models import LearnedModels, grammar_lessons
from rtslu.understand.parser import SCHEMES, WEIGHTED, Parser, Scheme
from rtslu.understand.sentence import SentenceReader

T = TypeVar("T")
Part = tuple[int, ...]  # Indices of turns.
MAX_SELECTOR_TURNS = 4000  # Its few hundred weights have settled long before.
_SAMPLE_WEIGHT = 0.3  # Of a sentence sampled from the grammar, against a real one.
_SCHEME_TURNS = 500


class Workshop:
    def __init__(
        self,
        reader: SentenceReader,
        turns: Sequence[Turn],
        encoder: Encoder | None = None,
        track: Tracker = untracked,
    ) -> None:
        self.reader, self.turns, self.track = reader, turns, track
        self._encoder = encoder
        self._lessons = lessons_of(reader, [turn.utterance for turn in turns])
        self._samples = grammar_lessons(reader, _SAMPLE_WEIGHT)
        self._modules: dict[Part, Interpreter] = {}
        self._scheme = self._pick_scheme()

    @property
    def everything(self) -> Part:
        return tuple(range(len(self.turns)))

    def groups(self, part: Part) -> list[Part]:
        """The sessions or speakers, which no split may divide."""
        groups = group_indices([self.turns[at].utterance for at in part])
        return [tuple(part[at] for at in group) for group in groups]

    def modules(self, part: Part) -> Interpreter:
        """Trained on these turns and the grammar, with the default selector."""
        if part not in self._modules:
            lessons = [*self._samples, *(self._lessons[at] for at in part if self._lessons[at].views)]
            learned = LearnedModels.train(self.reader, lessons, self._encoder)
            self._modules[part] = Interpreter(self.reader, learned, default_selector(), scheme=self._scheme)
        return self._modules[part]

    def examples(self, modules: Interpreter, part: Iterable[int]) -> list[Example]:
        """The slates of these turns as they were heard and, where that differs, as they were transcribed."""
        examples = []
        for turn in (self.turns[at] for at in part):
            utterance, views = turn.utterance, [turn.recognitions] if turn.recognitions else []
            if utterance.text and [one.name for one in turn.recognitions] != [TYPED]:
                views.append([Recognition.typed(utterance.text)])
            truth = meaning_of(utterance.frames or ())
            examples += [Example(modules.slate(view, utterance.situation()), truth) for view in views]
        return examples

    def _pick_scheme(self) -> Scheme:
        turns = [turn for turn in thinned(self.turns, _SCHEME_TURNS) if turn.recognitions]

        def score(scheme: Scheme) -> float:
            parser = Parser("wfst", self.reader, WEIGHTED, scheme)
            readings = (
                parser.understand(turn.recognitions[-1], turn.utterance.situation()) for turn in turns
            )
            answers = (meaning_of(reading.frames if reading else ()) for reading in readings)
            truths = (meaning_of(turn.utterance.frames or ()) for turn in turns)
            return float(concept_scores(list(zip(truths, answers, strict=True)))["f1"] or 0.0)

        return max(SCHEMES, key=score) if self.reader.outlines else SCHEMES[0]


def train_selector(examples: Sequence[Example]) -> Selector:
    return fit_selector(lift_vetoes(default_selector(), examples), examples)


def with_selector(modules: Interpreter, examples: Sequence[Example]) -> Interpreter:
    return replace(modules, selector=train_selector(examples))


def thinned(items: Sequence[T], most: int) -> list[T]:
    """At most this many, evenly spread."""
    return [items[at * len(items) // most] for at in range(most)] if len(items) > most else list(items)
