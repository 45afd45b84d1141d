"""Slots that take any words."""

import pytest

from rtslu.domain.load import grammar_from_text
from rtslu.frames import Situation, describe_frames
from rtslu.hypotheses import Hypothesis, Recognition
from rtslu.select.interpreter import untrained_interpreter
from rtslu.understand.doubts import Doubter
from rtslu.understand.free_text import reweighed

DOMAIN = """
intents:
  add: {data: [{sentences: ["put {item} on the {place} list"]}]}
lists:
  item: {wildcard: true}
  place: {values: [work, walk]}
"""


@pytest.fixture(scope="module")
def lists():
    return untrained_interpreter(grammar_from_text(DOMAIN))


def heard(*texts, seconds=2.0):
    hypotheses = (Hypothesis(text, -0.3 * place) for place, text in enumerate(texts))
    return Recognition("neural/grammar", tuple(hypotheses), seconds)


def test_the_language_chooses_among_spellings_and_nothing_else(lists):
    texts = ("put bred rolls on the walk list", "put bread rolls on the work list")
    recognition = heard(*texts, "put bread rolls on the walk list")
    best, second, _ = reweighed(lists.reader, recognition, Situation()).hypotheses
    assert (best.text, best.score) == ("put bread rolls on the walk list", pytest.approx(0))
    assert second == recognition.hypotheses[1]


def test_fewer_words_are_no_better(lists):
    recognition = heard("put ice cream on the work list", "put icecream on the work list", seconds=0)
    reading = lists.models[0].understand(recognition, Situation())
    assert describe_frames(reading.frames) == 'add item="ice cream" place="work"'


def test_an_opening_but_denies_nothing(lists):
    frames, doubter = lists.parse("put milk on the work list").frames, Doubter(lists.reader)
    assert "negated" not in doubter("but milk on the work list", frames, Situation())
    assert "negated" in doubter("put all but milk on the work list", frames, Situation())
