"""Keeps the trained understanding models, selector and trigram only if they hold up on held-out turns."""

import math
from collections.abc import Sequence
from dataclasses import replace

from rtslu.corpus import Utterance, fold_indices
from rtslu.domain.grammar import Grammar
from rtslu.domain.ngram import BEGIN, END, Trigram, class_tokens, estimate_trigram
from rtslu.frames import Value, meaning_of
from rtslu.hypotheses import TYPED
from rtslu.select.fitting import Example
from rtslu.select.interpreter import Interpreter
from rtslu.select.selector import Selector, default_selector
from rtslu.train.trials import Mark, Trial
from rtslu.train.workshop import Workshop, train_selector

Reports = list[dict[str, Value]]
_ENOUGH = 500  # Held-out turns.
_UNKNOWN_WORDS = 10_000  # That an unknown one might have been, so that two vocabularies compare.


def vet_understanding(
    workshop: Workshop, trained: Interpreter, has_selector: bool
) -> tuple[Interpreter, Reports]:
    if len(workshop.groups(workshop.everything)) < 2:
        return trained, []
    folds, has_grammar = workshop.held_out(workshop.everything), bool(workshop.reader.outlines)
    untrained: list[Mark] = []
    with_modules: list[Mark] = []
    with_both: list[Mark] = []

    def marks(selector: Selector, examples: Sequence[Example]) -> list[Mark]:
        results = (trained.choose(selector.judge(one.slate)) for one in examples)
        return [
            Mark(one.truth, meaning_of(result.frames)) for one, result in zip(examples, results, strict=True)
        ]

    for part, examples in workshop.track(folds, "Checking on held-out turns", len(folds)):
        if len(with_both) < _ENOUGH:
            others = [one for other, theirs in folds if other != part for one in theirs]
            with_modules += marks(default_selector(), _as_heard(examples))
            with_both += marks(train_selector(others), _as_heard(examples))
            if has_grammar:
                untrained += marks(
                    default_selector(), _as_heard(workshop.examples(workshop.modules(()), part))
                )
    selector = Trial("selector", with_modules, with_both)
    keeps_selector = has_selector and selector.is_no_worse
    whole = Trial("understanding models", untrained, with_both if keeps_selector else with_modules)
    keeps = not has_grammar or whole.is_no_worse
    reports = [whole.report(keeps)] * has_grammar + [selector.report(keeps and keeps_selector)] * has_selector
    kept = trained if keeps_selector else replace(trained, selector=default_selector())
    return kept if keeps else workshop.modules(()), reports


def _as_heard(examples: Sequence[Example]) -> list[Example]:
    """Without the transcripts, unless there is nothing else."""
    return [one for one in examples if one.slate.setting != TYPED] or list(examples)


def vet_trigram(grammar: Grammar, transcripts: Sequence[Utterance]) -> tuple[bool, Reports]:
    """By perplexity."""
    held, *others = fold_indices(transcripts, 4) or [[]]
    if not others or not grammar.rules:
        return True, []
    sentences = [class_tokens(grammar, transcripts[at]) for at in held[:_ENOUGH]]
    rest = [transcripts[at] for fold in others for at in fold]
    before, after = (_perplexity(estimate_trigram(grammar, seen), sentences) for seen in ((), rest))
    figures = {"before": {"perplexity": before}, "after": {"perplexity": after}}
    return after <= before, [{"part": "trigram", "kept": after <= before, "turns": len(sentences), **figures}]


def _perplexity(trigram: Trigram, sentences: list[list[str]]) -> float:
    scores = [
        trigram.log_prob((BEGIN, *tokens[:at]), token)
        - math.log(_UNKNOWN_WORDS) * (token not in trigram.vocabulary)
        for tokens in sentences
        for at, token in enumerate([*tokens, END])
    ]
    return round(math.exp(-sum(scores) / len(scores)), 2)
