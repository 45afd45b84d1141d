"""Trains modules and selectors on any part of one corpus, preparing each turn only once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from rtslu.corpus import fold_indices, group_indices
from rtslu.evaluate.metrics import concept_scores
from rtslu.evaluate.turns import Tracker, Turn, untracked
from rtslu.frames import meaning_of
from rtslu.hypotheses import TYPED, Recognition, engine_of
from rtslu.select.fitting import Example, fit_selector, lift_vetoes
from rtslu.select.interpreter import Interpreter
from rtslu.select.selector import Selector, default_selector
from rtslu.select.slate import NBEST_SETTING
from rtslu.understand.learned.encoder import Encoder
from rtslu.understand.learned.lessons import Lesson, telling
from rtslu.understand.learned.models import LearnedModels, grammar_lessons
from rtslu.understand.parser import SCHEMES, WEIGHTED, Parser, Scheme
from rtslu.understand.sentence import SentenceReader

Part = tuple[int, ...]  # Indices of turns.
MAX_SELECTOR_TURNS = 4000  # Its few hundred weights have settled long before.
FOLDS, FOLDS_WHEN_LARGE, _LARGE = 5, 3, 1000
_SAMPLE_WEIGHT = 0.3  # Of a sentence sampled from the grammar, against a real one.
_SCHEME_TURNS = 500
_MIN_OTHER_SPEECH = 20
NOISE_SHARES = (0.7, 1.0, 0.0)
_MIN_NOISE_TURNS, _NOISE_TURNS = 200, 1500
_MIXED_BONUS = 0.005  # Only the mix serves both speech and typed text, so a lead within chance is not enough.


class Workshop:
    def __init__(
        self,
        reader: SentenceReader,
        turns: Sequence[Turn],
        encoder: Encoder | None = None,
        track: Tracker = untracked,
        noise: float | None = None,
    ) -> None:
        self.reader, self.turns, self.track = reader, turns, track
        self._encoder = encoder
        self._lessons = [
            Lesson(turn.utterance, reader, turn.utterance.situation(), heard=telling(turn.recognitions))
            for turn in turns
        ]
        self._samples = grammar_lessons(reader, _SAMPLE_WEIGHT)
        self._modules: dict[Part, Interpreter] = {}
        self._held_out: dict[Part, list[tuple[Part, list[Example]]]] = {}
        self._scheme = self._pick_scheme()
        self.noise = self._pick_noise() if noise is None else noise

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
            self._modules[part] = self.train(part, self.noise)
        return self._modules[part]

    def folds(self, part: Part, count: int) -> list[tuple[Part, Part]]:
        """(The rest, a fold)."""
        held = fold_indices([self.turns[at].utterance for at in part], count)
        folds = [tuple(part[at] for at in fold) for fold in held]
        return [(tuple(sorted(set(part) - set(fold))), fold) for fold in folds]

    def held_out(self, part: Part) -> list[tuple[Part, list[Example]]]:
        """Turns of each fold, and their slates from modules that have not seen it."""
        if part not in self._held_out:
            splits = self.folds(part, FOLDS if len(part) < _LARGE else FOLDS_WHEN_LARGE)
            self._held_out[part] = [
                (judged, self.examples(self.modules(rest), judged))
                for rest, fold in self.track(splits, "Training folds", len(splits))
                if (judged := tuple(thinned(fold, MAX_SELECTOR_TURNS // len(splits))))
            ]
        return self._held_out[part]

    def examples(self, modules: Interpreter, part: Iterable[int]) -> list[Example]:
        """The slates of these turns as they were heard and, where that differs, as they were transcribed."""
        examples = []
        for turn in (self.turns[at] for at in part):
            utterance, views = turn.utterance, [turn.recognitions] if turn.recognitions else []
            engines = {engine_of(one.name) for one in turn.recognitions if one.seconds}
            if len(engines) > 1:  # Either engine may come to answer alone.
                views += [
                    [one for one in turn.recognitions if engine_of(one.name) == name]
                    for name in sorted(engines)
                ]
            if utterance.text and [one.name for one in turn.recognitions] != [TYPED]:
                views.append([Recognition.typed(utterance.text)])
            truth = meaning_of(utterance.frames or ())
            examples += [Example(modules.slate(view, utterance.situation()), truth) for view in views]
        return examples

    def train(self, part: Part, noise: float) -> Interpreter:
        own = (self._lessons[at] for at in part)
        lessons = [*self._samples, *(one for one in own if one.heard or one.utterance.text is not None)]
        learned = LearnedModels.train(self.reader, lessons, self._encoder, noise)
        return Interpreter(self.reader, learned, default_selector(), scheme=self._scheme)

    def _pick_noise(self) -> float:
        """The share of the weight that goes to recognizers' output, by the learned models' held-out F1."""
        paired = tuple(at for at, one in enumerate(self._lessons) if one.heard and one.utterance.text)
        splits = self.folds(paired, 3)
        if len(paired) < _MIN_NOISE_TURNS or len(splits) < 2:
            return NOISE_SHARES[0] if paired else 0.0
        rest, held = (thinned(side, _NOISE_TURNS) for side in splits[-1])
        scores: dict[float, float] = {}
        for noise in self.track(NOISE_SHARES, "Weighing clean against noisy text", len(NOISE_SHARES)):
            models = self.train(tuple(rest), noise).learned_models
            pairs = [
                (meaning_of(lesson.frames), meaning_of(reading.frames if reading else ()))
                for lesson in (self._lessons[at] for at in held)
                for reading in (model.understand(lesson.heard[-1], lesson.situation) for model in models)
            ]
            scores[noise] = (concept_scores(pairs)["f1"] or 0.0) + _MIXED_BONUS * (noise == NOISE_SHARES[0])
        return max(scores, key=scores.__getitem__)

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
    """The engines' weights change only with speech that is no command, or they would forget how to reject."""
    others = Counter(one.slate.setting for one in examples if not one.truth)
    usable = (
        one
        for one in examples
        if one.slate.setting in (TYPED, NBEST_SETTING) or others[one.slate.setting] >= _MIN_OTHER_SPEECH
    )
    return fit_selector(lift_vetoes(default_selector(), examples), usable)


def with_selector(modules: Interpreter, examples: Sequence[Example]) -> Interpreter:
    return replace(modules, selector=train_selector(examples))


def thinned[T](items: Sequence[T], most: int) -> list[T]:
    """At most this many, evenly spread."""
    return [items[at * len(items) // most] for at in range(most)] if len(items) > most else list(items)
