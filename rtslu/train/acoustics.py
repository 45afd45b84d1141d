"""Training on audio: adapts the engines, and hears each turn through models that have not learned from it."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from rtslu.corpus import Utterance, fold_indices
from rtslu.domain.grammar import Grammar
from rtslu.domain.ngram import estimate_trigram
from rtslu.domain.tree import ValueList
from rtslu.evaluate.decoding import Decoder
from rtslu.evaluate.hearing import Heard
from rtslu.evaluate.turns import Tracker, Turn
from rtslu.frames import Value, concepts_of, meaning_of
from rtslu.recognize.engine import LIGHT_MODEL, Arrays, Setup
from rtslu.select.interpreter import Interpreter
from rtslu.train.adapters import Halves, adapt_light, adapt_neural
from rtslu.train.trials import Mark, Trial
from rtslu.train.workshop import thinned
from rtslu.understand.sentence import SentenceReader

LM_FOLDS = 10
_TRIAL_TURNS, _DECOYS = 35, 10  # From each half.
_BACKUP_TURNS = 10  # From each fold. The backup engine's few weights need no more, and it is slow.
_MAX_UNSUPERVISED, _CONFIDENT = 1000, 0.95
_ADAPTERS = {"light": adapt_light, "neural": adapt_neural}


class Acoustics:
    """`spoken` has audio, and a transcript or a label. The folds take turns to make up two halves."""

    def __init__(
        self,
        untrained: Interpreter,
        spoken: Sequence[Utterance],
        transcripts: Sequence[Utterance],
        decoder: Decoder,
        track: Tracker,
    ) -> None:
        self.adaptations: dict[str, Arrays] = {}
        self.reports: list[dict[str, Value]] = []
        self._untrained, self._grammar = untrained, untrained.grammar
        self._transcripts, self._decoder, self._track = transcripts, decoder, track
        self._engines = decoder.engines(self._grammar.domain)
        self._folds = [[spoken[at] for at in fold] for fold in fold_indices(spoken, LM_FOLDS)]
        self._halves = [[one for fold in self._folds[side::2] for one in fold] for side in (0, 1)]
        self._by_half: list[dict[str, Arrays]] = [{}, {}]  # For hearing each half: from the other.

    def adapt(self, unlabelled: Sequence[Utterance]) -> None:
        """With a single speaker or session nothing could be checked, so nothing is adapted."""
        if not all(any(one.text for one in half) for half in self._halves):
            return
        everything = [one for half in self._halves for one in half]
        passes = self._decoder.hear(
            None, everything, tuple(name for name in self._engines if name == "neural")
        )
        silent = {
            one.place for one, heard in self._track(passes, "Listening", len(everything)) if heard.reason
        }
        taught = [[one for one in half if one.text and one.place not in silent] for half in self._halves]
        guessed = self._confident(unlabelled)
        for engine in (name for name in self._engines if name in _ADAPTERS):
            self._adapt(engine, taught, guessed)

    def turns(self) -> list[Turn]:
        """The labelled ones, each by a trigram that has not seen its fold."""
        turns = []
        for number, fold in self._track(enumerate(self._folds), "Recognizing folds", len(self._folds)):
            labelled = [one for one in fold if one.frames is not None]
            setup = self._setup(self._grammar, fold, self._by_half[number % 2])
            by_backup = thinned(labelled, _BACKUP_TURNS) if self._engines[1:] else []
            backups = {
                one.place: heard for one, heard in self._decoder.hear(setup, by_backup, self._engines[:-1])
            }
            for one, heard in self._decoder.hear(setup, labelled, self._engines[-1:]):
                turns.append(
                    Turn(one, backups.get(one.place, Heard()).recognitions + heard.recognitions, heard.reason)
                )
        return turns

    def _adapt(self, engine: str, taught: Halves, guessed: list[Utterance]) -> None:
        model = LIGHT_MODEL if engine == "light" else self._decoder.card.identity
        before, trials = self._marks(engine, [{}, {}]), []
        ways = [
            ("", taught),
            *([(", with confident turns", self._dealt(taught, guessed))] if guessed else []),
        ]
        for suffix, halves in self._track(ways, f"Adapting the {engine} engine", len(ways)):
            for adapted in _ADAPTERS[engine](self._decoder, self._grammar.domain, halves):
                by_half = [{model: arrays} if arrays else {} for arrays in reversed(adapted.halves)]
                trial = Trial(
                    f"{engine} engine, by {adapted.method}{suffix}", before, self._marks(engine, by_half)
                )
                trials.append((trial, adapted, by_half))
                if trial.is_better:
                    break
        best = max((one for one in trials if one[0].is_better), key=lambda one: one[0].gain, default=None)
        if best and (whole := best[1].whole()):
            self.adaptations[model] = whole
            self._by_half = [old | new for old, new in zip(self._by_half, best[2], strict=True)]
        self.reports += [one[0].report(one is best and model in self.adaptations) for one in trials]

    def _dealt(self, taught: Halves, guessed: list[Utterance]) -> Halves:
        """A turn may teach a half only if it has no speaker or session of the other."""
        halves, names = [list(half) for half in taught], [_names(half) for half in self._halves]
        for one in guessed:
            allowed = (
                half
                for half, others in zip(halves, reversed(names), strict=True)
                if not _shares_names(one, others)
            )
            min(allowed, key=len, default=[]).append(one)
        return halves

    def _confident(self, unlabelled: Sequence[Utterance]) -> list[Utterance]:
        """With the words that were surely heard as their transcripts."""
        chosen = thinned(unlabelled, _MAX_UNSUPERVISED)
        if not chosen:
            return []
        results = self._decoder.hear(
            self._setup(self._grammar, [], {}), chosen, self._engines[-1:], on_error=lambda _: None
        )
        found = []
        for one, heard in self._track(results, "Listening to unlabelled turns", len(chosen)):
            result = self._untrained.decide(heard.recognitions, one.situation())
            found += [replace(one, text=result.text)] * (result.confidence >= _CONFIDENT)
        return found

    def _setup(self, grammar: Grammar, unseen: Sequence[Utterance], adaptations: dict[str, Arrays]) -> Setup:
        places, names = {one.place for one in unseen}, _names(unseen)
        seen = [one for one in self._transcripts if one.place not in places and not _shares_names(one, names)]
        return Setup(grammar, estimate_trigram(self._grammar, seen), adaptations)

    def _marks(self, engine: str, by_half: list[dict[str, Arrays]]) -> list[Mark]:
        marks = []
        for half, adaptations in zip(self._halves, by_half, strict=True):
            setup = self._setup(self._grammar, half, adaptations)
            results = self._decoder.hear(setup, thinned(half, _TRIAL_TURNS), (engine,))
            marks += [_mark(self._untrained, one, heard) for one, heard in results]
            narrowed, decoys = self._decoys(half)
            results = self._decoder.hear(replace(setup, grammar=narrowed.grammar), decoys, (engine,))
            marks += [_mark(narrowed, one, heard)._replace(is_decoy=True) for one, heard in results]
        return marks

    def _decoys(self, half: Sequence[Utterance]) -> tuple[Interpreter, list[Utterance]]:
        """Speech that is nearly a command: the domain without some values, and turns that ask for them."""
        grammar, retired = self._grammar, set[str]()
        for name, values in grammar.domain.lists.items():
            if isinstance(values, ValueList) and len(listed := sorted(grammar.values(name))) > 1:
                retired.update(listed[::2])
                kept = {said: one for said, one in values.meanings.items() if one.written not in retired}
                grammar = grammar.with_list(name, ValueList(kept))
        asking = [one for one in half if any(value in retired for *_, value in concepts_of(one.frames or ()))]
        decoys = [replace(one, frames=(), text=None) for one in thinned(asking, _DECOYS)]
        return replace(self._untrained, reader=SentenceReader(grammar)), decoys


def _mark(interpreter: Interpreter, utterance: Utterance, heard: Heard) -> Mark:
    answer = interpreter.decide(heard.recognitions, utterance.situation()).frames
    freest = [one.text for recognition in heard.recognitions[-1:] for one in recognition.hypotheses[:1]]
    said, written = (
        interpreter.grammar.language.spoken(text) for text in (utterance.text or "", "".join(freest))
    )
    truth = None if utterance.frames is None else meaning_of(utterance.frames)
    return Mark(truth, meaning_of(answer), Levenshtein.distance(said, written) if said else 0, len(said))


def _names(utterances: Sequence[Utterance]) -> set[tuple[str, object]]:
    return {name for one in utterances for name in one.names}


def _shares_names(utterance: Utterance, names: set[tuple[str, object]]) -> bool:
    return not names.isdisjoint(utterance.names)
