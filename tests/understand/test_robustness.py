"""With no training data, every example domain is right or silent."""

import pytest

from rtslu.corpus import read_corpus
from rtslu.domain.formats.hassil_lists import read_values
from rtslu.domain.load import example_names, grammar_from_text
from rtslu.frames import describe_frames, meaning_of
from rtslu.hypotheses import Recognition
from rtslu.select.interpreter import untrained_interpreter
from rtslu.storage import GRAMMARS
from scripts.selector.variations import MEANT, Variations

UNSEEN_SEED = 7
ENGLISH = [name for name in example_names() if name != "trenes"]


def answer(interpreter, utterance):
    return meaning_of(interpreter.decide(utterance.recognitions(), utterance.situation()).frames)


@pytest.mark.parametrize("name", ENGLISH)
def test_fillers_politeness_reordering_and_corrections(interpreter, name):
    variations = Variations(interpreter(name).grammar, UNSEEN_SEED)
    cases = [one for kind in ("exact", *MEANT) for one in variations.of_kind(kind, 25)]
    answers = [(one, answer(interpreter(name), one)) for one in cases]
    assert [one.text for one, found in answers if found not in ((), meaning_of(one.frames))] == []
    assert [one.text for one, found in answers if one.id == "exact" and not found] == []
    assert sum(bool(found) for _, found in answers) >= 0.9 * len(cases)


@pytest.mark.parametrize("name", ENGLISH)
def test_a_mention_is_no_command(interpreter, name):
    variations = Variations(interpreter(name).grammar, UNSEEN_SEED)
    cases = [
        one for kind in ("question", "story", "refusal", "disowned") for one in variations.of_kind(kind, 25)
    ]
    answers = {one.text: answer(interpreter(name), one) for one in cases}
    # There, refusing an extra is a command of its own.
    assert [text for text, found in answers.items() if found and found[0][0][0] != "removeExtra"] == []


@pytest.mark.parametrize("name", example_names())
def test_the_shipped_corpus(interpreter, name):
    corpus = read_corpus(GRAMMARS / f"{name}.test.jsonl")
    assert [one.text for one in corpus if answer(interpreter(name), one) != meaning_of(one.frames)] == []


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("a latte without milk and sugar", 'orderDrink drink="latte"'),
        ("a latte with milk but no sugar", 'orderDrink drink="latte" milk="milk"'),
        ("a latte with sugar no honey", 'orderDrink drink="latte" sweetener="sugar"'),
        ("a latte, hold the cream", 'orderDrink drink="latte"'),
        ("a large, not a small, latte", 'orderDrink size="large" drink="latte"'),
        ("a mocha instead of a latte", 'orderDrink drink="mocha"'),
        ("a sugar free latte", 'orderDrink drink="latte"'),
        ("no, not a latte", ""),
        ("I have a large latte", ""),
        ("thank you for the latte", ""),
        ("my latte", ""),
        ("with oat milk and sugar", ""),
        ("anything but a latte", ""),
        ("can I get a latte or a mocha", ""),
        ("can I get a latte, sorry, a smoothie", ""),
        ("can I get a latte I mean pizza", ""),
        ("can I get a latte actually know", ""),
    ],
)
def test_a_negated_value_is_never_returned(interpreter, text, allowed):
    assert describe_frames(interpreter("coffee").parse(text).frames) in ("", allowed)


def test_an_nbest_list_is_searched_and_weighs_the_slots(interpreter):
    def decide(*scored):
        heard = Recognition.from_scores("other", scored)
        return interpreter("coffee").decide(
            [heard], next(read_corpus(GRAMMARS / "coffee.test.jsonl")).situation(), 0.1
        )

    assert decide(("can i get a lot day", -1.0), ("can i get a latte", -1.1)).frames[0].slots == {
        "drink": "latte"
    }
    evidence = decide(("a large latte", -1.0), ("a small latte", -1.2)).frames[0].evidence
    assert evidence["size"].confidence < evidence["drink"].confidence


def test_not_even_a_minimum_of_zero_returns_a_negated_value(interpreter):
    assert not interpreter("coffee").parse("I don't want a latte", min_confidence=0).frames


def test_a_list_that_starts_empty_is_filled_later():
    text = 'intents: {call: {data: [{sentences: ["call {name}"]}]}}\nlists: {name: {values: []}}'
    empty = untrained_interpreter(grammar_from_text(text))
    assert not empty.parse("call Ann").frames
    filled = empty.with_list("name", read_values(["Ann"], "test", empty.grammar.language))
    assert describe_frames(filled.parse("please call Ann").frames) == 'call name="Ann"'


def test_limits_and_empty_text(interpreter):
    reasons = [
        interpreter("coffee").parse(text).reason for text in ("", "a latte " * 500, "\x00 ☕ <unk> {drink}")
    ]
    assert reasons == ["no-speech", "too-long", "out-of-domain"]


def test_a_rejection_shares_no_free_text(interpreter):
    result = interpreter("car-rental").parse("my name is Maria Lopez", min_confidence=1)
    assert result.alternatives and "Maria" not in str(interpreter("car-rental").shareable(result).to_json())
