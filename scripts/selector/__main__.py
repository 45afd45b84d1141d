"""Usage: python -m scripts.selector DATA_DIR WORK_DIR. Rewrites models/selector.json."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

from rtslu.corpus import Utterance
from rtslu.frames import meaning_of
from rtslu.hypotheses import TYPED, Hypothesis, Recognition
from rtslu.select.fitting import Example, Recipe, fit_selector
from rtslu.select.interpreter import load_interpreter
from rtslu.select.logistic import Regression
from rtslu.select.selector import ANY_RECOGNIZER, Selector, Weights
from rtslu.select.slate import DOUBT, NBEST_SETTING, Candidate
from rtslu.storage import MODELS, write_text
from rtslu.understand.doubts import DOUBTS
from scripts.selector.hearing import HeardTrial, hear_all
from scripts.selector.trials import true_frames, typed_trials

# A handful of domains cannot say how these bear on another, and through `sense` they are already counted.
TEXT_ONLY = frozenset({*(DOUBT + name for name in DOUBTS), "concepts", "extra_frames", "model_sentences"})
# Our trials say little about other systems' recognizers, so there the concepts go by a plain vote.
POOLING = Regression(0.4, {"belief": 0.2, "vote": 0.65, "holding": 0.1})
_interpreter = cache(load_interpreter)

Case = tuple[str, Utterance, Example]


def _case(domain: str, utterance: Utterance, recognitions: list[Recognition]) -> Case:
    interpreter = _interpreter(domain)
    slate = interpreter.slate(recognitions, utterance.situation())
    return domain, utterance, Example(slate, meaning_of(true_frames(interpreter, utterance)))


def _spoken_cases(heard: list[HeardTrial]) -> Iterator[Case]:
    for domain, utterance, recognitions in heard:
        for chosen in (recognitions, recognitions[:2], recognitions[2:]):
            yield _case(domain, utterance, chosen)
        # As another system's n-best list: words and scores alone.
        bare = tuple(Hypothesis(one.text, one.score) for one in recognitions[-1].hypotheses)
        if utterance.id != "loud order":
            yield _case(domain, utterance, [Recognition("other", bare)])


def _key(candidate: Candidate) -> str:
    return candidate.module if "/" in candidate.recognizer else f"{ANY_RECOGNIZER}+{candidate.model}"


def fit(cases: list[Case]) -> Selector:
    recipe = Recipe(
        stiffness=15.0, pooled_stiffness=6.0, key=_key, may_abstain=False, through_sense=TEXT_ONLY
    )
    # A doubt that these domains never raise must still count for something in another.
    wary = Regression(0.0, {DOUBT + name: -1.5 for name in DOUBTS})
    start = {f"{ANY_RECOGNIZER}+{model.name}": wary for model in _interpreter(cases[0][0]).models}
    examples = Random(0).sample([example for _, _, example in cases], len(cases))  # They come sorted by kind.
    others = [one for one in examples if one.slate.setting == NBEST_SETTING]
    selector = Selector({TYPED: Weights(start), NBEST_SETTING: Weights(concepts=POOLING, abstains=True)})
    selector = fit_selector(selector, (one for one in examples if one.slate.setting != NBEST_SETTING), recipe)
    return fit_selector(selector, others, replace(recipe, concept_stiffness=1e9))


def report(cases: list[Case], tallies: dict[tuple[str, str], Counter[str]], selector: Selector) -> None:
    for domain, utterance, example in cases:
        result = _interpreter(domain).choose(selector.judge(example.slate))
        answer = meaning_of(result.frames)
        outcome = "right" if answer == example.truth else "wrong" if answer else "rejected"
        kind = utterance.id if example.slate.setting in (TYPED, "light+neural") else bool(example.truth)
        tallies[example.slate.setting, str(kind)][outcome] += 1


def main(data: Path, work: Path) -> None:
    cases = list(_spoken_cases(hear_all(data, work)))
    for domain, utterance in typed_trials(data):
        cases.append(_case(domain, utterance, [Recognition.typed(utterance.text)]))
    write_text(MODELS / "selector.json", fit(cases).to_json())
    print("Each domain, judged by weights trained on the others:", flush=True)
    tallies: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for domain in dict.fromkeys(case[0] for case in cases):
        others = fit([case for case in cases if case[0] != domain])
        report([case for case in cases if case[0] == domain], tallies, others)
    for (setting, kind), counts in sorted(tallies.items()):
        print(
            f"{setting:14}{kind:15}", *(f"{counts[name]:5} {name}" for name in ("right", "rejected", "wrong"))
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
