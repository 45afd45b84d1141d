"""DSTC2's learning curve: concept F1 by the amount of training data and by its allocation."""

import gc
import json
import time
from dataclasses import replace
from pathlib import Path
from random import Random
from statistics import fmean
from typing import get_args

import yaml

from rtslu.corpus import Utterance, read_corpus
from rtslu.domain.load import grammar_from_text
from rtslu.evaluate.metrics import module_scores, summary
from rtslu.evaluate.outcomes import outcome_of
from rtslu.evaluate.turns import Turn
from rtslu.frames import Situation
from rtslu.select.interpreter import Interpreter, untrained_interpreter
from rtslu.train.allocation import DEFAULT_ALLOCATION, Allocation, train_allocated
from rtslu.train.vetting import vet_understanding
from rtslu.train.workshop import Workshop, thinned
from rtslu.understand.sentence import SentenceReader
from scripts.benchmark.common import arguments, percentiles

SIZES = (56, 104, 141, 278, 521, 1115, 2121, 11_677)


def domain_text(data: Path) -> str:
    domain = yaml.safe_load(Path(__file__).with_name("restaurants.yaml").read_text())
    values = json.loads((data / "dstc2" / "ontology.json").read_text())["informable"]
    respelt = {
        "seafood": "sea food",
        "panasian": "pan asian",
        "barbeque": "barbecue",
        "asian oriental": "asian",
    }
    others = [{"in": said, "out": value} for value, said in respelt.items()]
    domain["lists"]["food"]["values"] = [
        *values["food"],
        *others,
        {"in": "any (food|kind of)", "out": "dontcare"},
    ]
    domain["lists"]["name"]["values"] = [name for name in values["name"] if " " in name]
    return yaml.safe_dump(domain, sort_keys=False)


def read_split(data: Path, name: str) -> list[Utterance]:
    """With one time for all, so that a sentence's analysis is shared between the runs."""
    now = Situation().now
    return [replace(one, time=now) for one in read_corpus(data / "dstc2" / f"{name}.jsonl.gz")]


def draw(utterances: list[Utterance], size: int, seed: int) -> list[Turn]:
    sessions: dict[str, list[Utterance]] = {}
    for one in utterances:
        sessions.setdefault(one.session, []).append(one)
    drawn = [
        one for session in Random(seed).sample(list(sessions.values()), len(sessions)) for one in session
    ]
    return [Turn(one, one.recognitions()) for one in drawn[:size]]


class Judge:
    def __init__(self, turns: list[Turn]) -> None:
        self._turns, self._slates = turns, {}

    def __call__(self, interpreter: Interpreter) -> dict[str, float]:
        if interpreter.learned not in self._slates:  # Several allocations share their modules.
            slates = [
                interpreter.slate(turn.recognitions, turn.utterance.situation()) for turn in self._turns
            ]
            self._slates = {interpreter.learned: slates}
        pairs = zip(self._turns, self._slates[interpreter.learned], strict=True)
        outcomes = [outcome_of(interpreter, turn, slate=slate) for turn, slate in pairs]
        return summary(outcomes) | {"module": max(one["f1"] for one in module_scores(outcomes).values())}


def trained(workshop: Workshop, allocation: Allocation = DEFAULT_ALLOCATION) -> Interpreter:
    """The default as `rtslu train` gives it, and the baselines as published: with no check afterwards."""
    interpreter = train_allocated(workshop, workshop.everything, allocation).interpreter
    return (
        vet_understanding(workshop, interpreter, True)[0] if allocation == DEFAULT_ALLOCATION else interpreter
    )


def show(title: str, draws: list[dict[str, float]]) -> None:
    def spread(key: str) -> str:
        values = [100 * one[key] for one in draws]
        return f"{fmean(values):.1f} ({min(values):.1f}-{max(values):.1f})"

    figures = f"F1 {spread('concept_f1')}, best module {spread('module')}, exact {spread('exact')}"
    print(f"{title:22} {figures}, ECE in % {spread('ece')}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=SIZES)
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--turns", type=int, default=10_000, help="judge on this many, evenly spread")
    parser.add_argument("--allocations", nargs="*", default=get_args(Allocation))
    args = parser.parse_args()
    train, test = (read_split(args.data, name) for name in ("train", args.split))
    turns = [Turn(one, one.recognitions()) for one in thinned(test, args.turns)]
    judge, untrained = Judge(turns), untrained_interpreter(grammar_from_text(domain_text(args.data)))
    milliseconds = []
    for turn in turns[:500]:
        began = time.perf_counter()
        untrained.decide(turn.recognitions, turn.utterance.situation())
        milliseconds.append(1000 * (time.perf_counter() - began))
    print(f"understanding and selection, in ms: {percentiles(milliseconds, 50, 95)}")
    show("0", [judge(untrained)])
    gc.set_threshold(200_000, 50, 100)  # Or most of the time would go on walking the corpus.
    for size in args.sizes:
        figures = {allocation: [] for allocation in args.allocations}
        reader = SentenceReader(untrained.grammar, remembered=40_000)
        for seed in range(args.draws if size < len(train) else 1):
            workshop = Workshop(reader, draw(train, size, seed))
            for allocation, draws in figures.items():
                draws.append(judge(trained(workshop, allocation)))
        for allocation, draws in figures.items():
            show(f"{size} {allocation}", draws)


if __name__ == "__main__":
    main()
