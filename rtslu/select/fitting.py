"""Trains the selector on labelled slates."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from rtslu.hypotheses import TYPED
from rtslu.select.logistic import Regression
from rtslu.select.selector import Scored, Selector, Weights, slot_features
from rtslu.select.slate import Candidate, Meaning, Slate

_MIN_VETO_CASES = 8


@dataclass(frozen=True)
class Example:
    slate: Slate
    truth: Meaning


@dataclass(frozen=True)
class Recipe:
    # How firmly the weights stay with those they start from. At 10, some hundred turns move them.
    stiffness: float = 10.0
    # The name that a module's weights are stored under. Modules that share one are trained together.
    key: Callable[[Candidate], str] = lambda candidate: candidate.module
    # If set, a recognizer's modules start from weights that are fitted to all of them together.
    pooled_stiffness: float = 0.0
    signs: Mapping[str, int] | None = None
    # Features that settings with `sense` leave alone.
    through_sense: frozenset[str] = frozenset()


def fit_selector(start: Selector, examples: Iterable[Example], recipe: Recipe | None = None) -> Selector:
    """Settings that have no examples keep their weights."""
    by_setting: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        by_setting[example.slate.setting].append(example)
    selector = start
    # The other settings build on the typed one.
    for setting in sorted(by_setting, key=lambda setting: setting != TYPED):
        selector = _fit_setting(selector, setting, by_setting[setting], recipe or Recipe())
    return selector


def lift_vetoes(selector: Selector, examples: Sequence[Example]) -> Selector:
    """Drop each veto that is more often wrong than right on these turns."""

    def holds(veto: str) -> bool:
        cases = [
            any(one.meaning == example.truth for one in struck)
            for example in examples
            if (struck := [one for one in example.slate.candidates if one.features.get(veto)])
        ]
        return sum(cases) < _MIN_VETO_CASES or sum(cases) < len(cases) / 2

    return replace(selector, vetoes=tuple(filter(holds, selector.vetoes)))


def _fit_setting(selector: Selector, setting: str, examples: list[Example], recipe: Recipe) -> Selector:
    def using(weights: Weights) -> Selector:
        return replace(selector, settings={**selector.settings, setting: weights})

    weights = selector.weights(setting)
    scored = [selector.score(example.slate) for example in examples]
    rows: dict[str, list[tuple[Scored, bool]]] = defaultdict(list)
    for example, turn in zip(examples, scored, strict=True):
        for one in turn:
            rows[recipe.key(one.candidate)].append((one, one.candidate.meaning == example.truth))
    frozen = recipe.through_sense if setting != TYPED else ()

    def refit_module(start: Regression, cases: list[tuple[Scored, bool]], stiffness: float) -> Regression:
        features, targets = [one.features for one, _ in cases], [right for _, right in cases]
        return start.refit(features, targets, stiffness, recipe.signs, frozen)

    starts = {key: weights.module(cases[0][0].candidate) for key, cases in rows.items()}
    for recognizer in {key.partition("+")[0] for key in rows} if recipe.pooled_stiffness else ():
        keys = [key for key in rows if key.partition("+")[0] == recognizer]
        pooled = refit_module(
            starts[keys[0]], [case for key in keys for case in rows[key]], recipe.pooled_stiffness
        )
        starts |= dict.fromkeys(keys, pooled)
    modules = {key: refit_module(starts[key], cases, recipe.stiffness) for key, cases in rows.items()}
    weights = replace(weights, modules=weights.modules | modules)
    scored = [
        [replace(one, logit=weights.module(one.candidate).logit(one.features)) for one in turn]
        for turn in scored
    ]

    def refit(regression: Regression, cases: list[tuple[Mapping[str, float], bool]]) -> Regression:
        return regression.refit(
            [row for row, _ in cases], [right for _, right in cases], recipe.stiffness, recipe.signs
        )

    merged_cases = [
        (contender.features, contender.meaning == example.truth)
        for example, turn in zip(examples, scored, strict=True)
        for contender in using(weights).merge(setting, turn)
        if not contender.veto
    ]
    weights = replace(weights, merged=refit(weights.merged, merged_cases))
    rankings = (using(weights).merge(setting, turn) for turn in scored)
    slot_cases = [
        (slot_features(ranked, ranked[0], concept), any(concept in frame for frame in example.truth))
        for example, ranked in zip(examples, rankings, strict=True)
        if ranked
        for frame in ranked[0].meaning
        for concept in frame
        if concept[1]
    ]
    return using(replace(weights, slots=refit(weights.slots, slot_cases)))
