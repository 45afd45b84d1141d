"""Who trains on what. A selector that learns from the modules' own training turns trusts them too much."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from rtslu.evaluate.metrics import summary
from rtslu.evaluate.outcomes import outcome_of
from rtslu.select.interpreter import Interpreter
from rtslu.train.convergence import MAX_TURNS, converges_at
from rtslu.train.workshop import FOLDS_WHEN_LARGE, MAX_SELECTOR_TURNS, Part, Workshop, thinned, with_selector

Allocation = Literal["out-of-fold", "automatic", "none", "half", "cross-validated"]
DEFAULT_ALLOCATION: Allocation = "out-of-fold"
_SHARES = (0.25, 0.5, 0.75)
_VALIDATION_TURNS = 300  # For each fold.


class Trained(NamedTuple):
    interpreter: Interpreter
    module_turns: int
    selector_turns: int
    why: str


def train_allocated(workshop: Workshop, part: Part, allocation: Allocation) -> Trained:
    if allocation != "none" and len(workshop.groups(part)) < 2:
        why = "One speaker or session cannot be divided, so the selector keeps its default weights."
        return Trained(workshop.modules(part), len(part), 0, why)
    return _METHODS[allocation](workshop, part)


def _out_of_fold(workshop: Workshop, part: Part) -> Trained:
    splits = workshop.held_out(part)
    examples, used = [one for _, own in splits for one in own], sum(len(judged) for judged, _ in splits)
    why = (
        f"In {len(splits)} folds, the selector judged each turn by modules that had not seen its speaker or "
        "session. It thus learns their real mistakes, and no turn is withheld from them."
    )
    (final,) = [
        with_selector(workshop.modules(one), examples) for one in workshop.track([part], "Training on all", 1)
    ]
    return Trained(final, len(part), used, why)


def _divided(workshop: Workshop, for_modules: Part, for_selector: Part, why: str) -> Trained:
    modules, judged = workshop.modules(for_modules), thinned(for_selector, MAX_SELECTOR_TURNS)
    examples = workshop.examples(modules, workshop.track(judged, "Training the selector", len(judged)))
    return Trained(with_selector(modules, examples), len(for_modules), len(judged), why)


def _split(workshop: Workshop, part: Part, for_selector: float) -> tuple[Part, Part]:
    """The modules' turns, and about so many for the selector. Each side gets at least one group."""
    *groups, last = workshop.groups(part)
    selector = groups.pop(0) if groups else ()
    while groups and len(selector) + len(groups[0]) / 2 < for_selector:
        selector += groups.pop(0)
    return tuple(sorted(at for group in (*groups, last) for at in group)), selector


def _none(workshop: Workshop, part: Part) -> Trained:
    return _divided(workshop, part, part, "As asked, both trained on the same turns.")


def _half(workshop: Workshop, part: Part) -> Trained:
    return _divided(workshop, *_split(workshop, part, len(part) / 2), "As asked, each got half of the turns.")


def _cross_validated(workshop: Workshop, part: Part) -> Trained:
    def score(share: float) -> float:
        outcomes = []
        for rest, fold in workshop.folds(part, FOLDS_WHEN_LARGE):
            trained = _divided(workshop, *_split(workshop, rest, share * len(rest)), "").interpreter
            outcomes += [outcome_of(trained, workshop.turns[at]) for at in thinned(fold, _VALIDATION_TURNS)]
        return float(summary(outcomes)["concept_accuracy"] or 0.0)

    share = max(_SHARES, key=score)
    why = f"In cross-validation, giving the selector {share:.0%} of the turns had the best concept accuracy."
    return _divided(workshop, *_split(workshop, part, share * len(part)), why)


def _automatic(workshop: Workshop, part: Part) -> Trained:
    if (undivided := converges_at(workshop, part, trained=True)) or len(part) > MAX_TURNS:
        settled = f"at {undivided}" if undivided else f"by {MAX_TURNS}"
        return _divided(
            workshop, part, part, f"The CRF's selector weights settle {settled} turns, so both used all."
        )
    if not workshop.reader.outlines:
        return _half(workshop, part)._replace(
            why="Without a grammar nothing works untrained, so each got half."
        )
    if enough := converges_at(workshop, part, trained=False):
        why = f"The FST's selector weights settled at {enough} turns, so the modules got the rest."
        return _divided(workshop, *_split(workshop, part, enough), why)
    return _divided(workshop, (), part, "The selector's weights have not settled yet, so it got every turn.")


_METHODS: dict[Allocation, Callable[[Workshop, Part], Trained]] = {
    "out-of-fold": _out_of_fold,
    "automatic": _automatic,
    "none": _none,
    "half": _half,
    "cross-validated": _cross_validated,
}
