"""The neural searches, on log-probabilities written for the test."""

import numpy as np
import pytest

from rtslu.domain.load import grammar_from_text, load_grammar
from rtslu.domain.ngram import estimate_trigram
from rtslu.recognize.engine import Setup
from rtslu.recognize.neural.acoustic import ModelCard
from rtslu.recognize.neural.graph import Graph
from rtslu.recognize.neural.languages import Lists, TrigramLanguage
from rtslu.recognize.neural.searches import Searches
from rtslu.recognize.neural.spellings import other_spellings

GRAMMAR = grammar_from_text("""
intents:
  start: {data: [{sentences: ["(turn|switch) on {thing}"]}]}
  stop: {data: [{sentences: ["(turn|switch) off {thing}"]}]}
lists: {thing: {values: [heating, lighting]}}
""")
PIECES = (" turn", " switch", " on", " off", " heating", " lighting")
NOISE = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)


@pytest.mark.parametrize(
    ("heard", "passes"),
    [
        ("turn on heating", 1),
        ("turn|switch on heating", 1),
        ("turn on|off heating", 2),
        ("turn on heating|lighting", 2),
    ],
)
def test_only_a_rival_with_another_meaning_costs_a_second_pass(heard, passes):
    log_probs = np.full((3, len(PIECES) + 1), -30, np.float32)
    for frame, words in zip(log_probs, heard.split(), strict=True):
        frame[[PIECES.index(f" {word}") for word in words.split("|")]] = -np.log(words.count("|") + 1)
    asked = []

    def listen(samples):
        asked.append(samples)
        return log_probs

    searches = Searches(Setup(GRAMMAR, estimate_trigram(GRAMMAR)), ModelCard("test", PIECES, 80, ("en",)))
    by_grammar, *_ = searches.recognize(NOISE, listen, {})
    assert "turn on heating" in [one.text for one in by_grammar.hypotheses]
    assert len(asked) == passes


def test_a_long_piece_is_read_as_spelt_letters_in_a_bounded_number_of_ways():
    grammar = load_grammar("car-rental")
    lists = Lists(grammar, other_spellings(grammar.vocabulary, grammar.domain))
    graph = Graph(TrigramLanguage(grammar, estimate_trigram(grammar), lists), lists, [" information"])
    assert 0 < sum(len(graph.step(node, 0)) for node, _, _ in graph.start()) < 500
