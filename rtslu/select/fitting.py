"""Trains the selector on labelled slates."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from rtslu.frames import Concept
from rtslu.hypotheses import TYPED
from rtslu.select.logistic import Features, Regression
from rtslu.select.selector import SIGNS, Scored, Selector, Weights, concept_features
from rtslu.select.slate import Candidate, Meaning, Slate

# The right answers that a veto must have struck, and their share of all that it struck.
_REFUTES, _REFUTES_NEGATION = (3, 0.2), (8, 0.3)
_HABIT = 8, 0.05  # Or their share of all turns, even if most modules were wrong on them.
_MIN_OUT_OF_DOMAIN = 5
_FOLDS = 3


@dataclass(frozen=True)
class Example:
    slate: Slate
    truth: Meaning


@dataclass(frozen=True)
class Recipe:
    # How firmly the modules' weights stay with those they start from, and how firmly the later stages' do.
    stiffness: float = 50.0
    later_stiffness: float = 5.0
    concept_stiffness: float = 10.0
    # The name that a module's weights are stored under. Modules that share one are trained together.
    key: Callable[[Candidate], str] = lambda candidate: candidate.module
    # If set, a recognizer's modules start from weights that are fitted to all of them together.
    pooled_stiffness: float = 0.0
    # Features that settings with `sense` leave alone.
    through_sense: frozenset[str] = frozenset()
    may_abstain: bool = True


def fit_selector(start: Selector, examples: Iterable[Example], recipe: Recipe | None = None) -> Selector:
    """Settings that have no examples keep their weights."""
    by_setting: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        by_setting[example.slate.setting].append(example)
    selector = start
    # The other settings build on the typed one.
    for setting in sorted(by_setting, key=lambda setting: setting != TYPED):
        selector = _SettingFit(selector, setting, by_setting[setting], recipe or Recipe()).fit()
    return selector


def lift_vetoes(selector: Selector, examples: Sequence[Example]) -> Selector:
    """A veto says that an answer is hardly ever right. Drop each one that these turns refute."""
    favourites = [
        (max(answers, key=lambda one: one.features["vote_given"] + one.features["vote_left"]), example.truth)
        for example in examples
        if (answers := [one for one in example.slate.candidates if one.reading])
    ]

    def holds(veto: str) -> bool:
        cases = [one.meaning == truth for one, truth in favourites if one.features.get(veto)]
        least, share = _REFUTES_NEGATION if veto.endswith("negated") else _REFUTES
        lost = sum(_strikes_the_truth(veto, example) for example in examples)
        return sum(cases) < max(least, share * len(cases)) and lost < max(
            _HABIT[0], _HABIT[1] * len(examples)
        )

    return replace(selector, vetoes=tuple(filter(holds, selector.vetoes)))


def _strikes_the_truth(veto: str, example: Example) -> bool:
    right = [one for one in example.slate.candidates if one.reading and one.meaning == example.truth]
    return bool(right) and all(one.features.get(veto) for one in right)


class _SettingFit:
    def __init__(self, selector: Selector, setting: str, examples: list[Example], recipe: Recipe) -> None:
        self._selector, self._setting, self._recipe = selector, setting, recipe
        self._start = selector.weights(setting)
        self._turns = [(selector.score(example.slate), example.truth) for example in examples]

    def fit(self) -> Selector:
        weights = self._fit_modules(self._turns)
        turns = self._held_out_scores()
        merged = [
            (contender.features, contender.meaning == truth)
            for scored, truth in turns
            for contender in self._using(weights).merge(self._setting, scored)
            if not contender.veto
        ]
        weights = replace(weights, merged=self._refit(weights.merged, merged, self._recipe.later_stiffness))
        concepts: list[tuple[Features, bool]] = []
        rankings = [(self._using(weights).merge(self._setting, scored), truth) for scored, truth in turns]
        for ranked, truth in rankings:
            wanted: set[Concept] = {concept for frame in truth for concept in frame}
            concepts += [(features, one in wanted) for one, features in concept_features(ranked).items()]
        abstains = weights.abstains or (
            self._recipe.may_abstain and sum(not truth for _, truth in turns) >= _MIN_OUT_OF_DOMAIN
        )
        fitted = self._refit(weights.concepts, concepts, self._recipe.concept_stiffness)
        weights = replace(weights, concepts=fitted, abstains=abstains)
        selector = self._using(weights)
        winners = [
            (features, one.meaning == truth)
            for ranked, truth in rankings
            for one, features in selector.finalists(ranked, selector.chances(self._setting, ranked))
        ]
        fitted = self._refit(weights.winner, winners, self._recipe.later_stiffness)
        return self._using(replace(weights, winner=fitted))

    def _using(self, weights: Weights) -> Selector:
        return replace(self._selector, settings={**self._selector.settings, self._setting: weights})

    def _held_out_scores(self) -> list[tuple[list[Scored], Meaning]]:
        """On their own training turns the modules look surer than they are, and mislead what follows."""
        turns, cuts = [], [len(self._turns) * fold // _FOLDS for fold in range(_FOLDS + 1)]
        for start, end in pairwise(cuts):
            weights = self._fit_modules(self._turns[:start] + self._turns[end:])
            turns += [
                (
                    [replace(one, logit=weights.module(one.candidate).logit(one.features)) for one in scored],
                    truth,
                )
                for scored, truth in self._turns[start:end]
            ]
        return turns

    def _fit_modules(self, turns: list[tuple[list[Scored], Meaning]]) -> Weights:
        cases: dict[str, list[tuple[Features, bool]]] = defaultdict(list)
        starts: dict[str, Regression] = {}
        for scored, truth in turns:
            for one in scored:
                key = self._recipe.key(one.candidate)
                cases[key].append((one.features, one.candidate.meaning == truth))
                if key not in starts:
                    starts[key] = self._start.module(one.candidate)
        for recognizer in {key.partition("+")[0] for key in cases} if self._recipe.pooled_stiffness else ():
            keys = [key for key in cases if key.partition("+")[0] == recognizer]
            together = [case for key in keys for case in cases[key]]
            starts |= dict.fromkeys(
                keys, self._refit(starts[keys[0]], together, self._recipe.pooled_stiffness)
            )
        modules = {key: self._refit(starts[key], own, self._recipe.stiffness) for key, own in cases.items()}
        return replace(self._start, modules=self._start.modules | modules)

    def _refit(
        self, start: Regression, cases: list[tuple[Mapping[str, float], bool]], stiffness: float
    ) -> Regression:
        frozen = self._recipe.through_sense if self._setting != TYPED else ()
        return start.refit([row for row, _ in cases], [right for _, right in cases], stiffness, SIGNS, frozen)
