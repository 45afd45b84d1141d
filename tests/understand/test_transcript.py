"""What the open transcript has against an answer that the searches forced into the grammar."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import rtslu
from rtslu.domain.languages import language_of
from rtslu.frames import Situation
from rtslu.hypotheses import Hypothesis, Recognition
from rtslu.select.numbers import clear_numbers, says_all
from scripts.speech import noise, voices

ENGLISH = language_of("en")
ORDER = "can i get a large latte with soy milk"


def hearing(sentence, transcript, gap, clarity=1.0):
    def heard(name, text, acoustic):
        best = Hypothesis(text, acoustic, acoustic, (clarity,) * len(text.split()))
        return Recognition(f"neural/{name}", (best,), 2.0, -3.0, signals={"noise": 1.0, "clarity": 0.8})

    forced = (heard(name, sentence, -3.0 - gap) for name in ("grammar", "ngram"))
    return [*forced, heard("open", transcript, -3.0)]


@pytest.mark.parametrize(("gap", "veto"), [(1.0, None), (6.0, "heard_doubt_misfit")])
def test_a_word_that_fits_far_worse_than_the_transcript_is_vetoed(interpreter, gap, veto):
    assert interpreter("robot").judge(hearing("stop", "stock", gap), Situation()).winner.veto == veto


@pytest.mark.parametrize("transcript", [f"she said {ORDER}", f"{ORDER} unless it rains"])
def test_clear_words_that_the_grammar_search_passed_over_count_as_said(interpreter, transcript):
    def confidence(gap, clarity):
        return interpreter("coffee").decide(hearing(ORDER, transcript, gap, clarity), Situation()).confidence

    assert confidence(9.0, 1.0) < 0.02 < min(confidence(2.0, 1.0), confidence(9.0, 0.5))
    result = interpreter("coffee").decide(hearing(ORDER, transcript, 9.0), Situation(), explain=True)
    assert f'taken to be "{transcript}"' in result.explanation["why"]


def test_harmless_words_that_it_passed_over_do_no_harm(interpreter):
    assert interpreter("coffee").decide(hearing(ORDER, f"hi there {ORDER}", 9.0), Situation()).frames


@given(st.integers(100, 1899) | st.integers(2100, 99_999))
def test_a_figure_may_be_said_in_any_of_its_ways(number):
    ways = [" ".join(way) for way in ENGLISH.tokenize(str(number))[0].readings]
    numbers = clear_numbers(ENGLISH, hearing("", f"go to rum {ways[0]}", 5.0))
    assert all(says_all(f"go to room {way}", numbers) for way in ways)
    assert not says_all(f"go to room {ways[0].split()[0]}", numbers)


@pytest.mark.parametrize(
    ("transcript", "sentence", "is_same"),
    [
        ("room seven thousand four hundred", "room seven hundred four", False),
        ("a hundred lattes", "a latte", False),
        ("one latte", "a latte", True),
        ("two three four", "two three four", True),
    ],
)
def test_a_number_must_keep_its_size(transcript, sentence, is_same):
    assert says_all(sentence, clear_numbers(ENGLISH, hearing(sentence, transcript, 5.0))) == is_same


def test_spoken_hearsay_and_conditions_are_no_orders():
    def accepted(text):
        speech = (voices.speak(text, voice, pad=0.5) for voice in voices.PIPER_VOICES)
        clips = [noise.mix(audio, noise.pink(5), 15) for audio in speech]
        return [bool(one.frames) for one in rtslu.understand_files("coffee", clips)]

    assert not any(accepted(f"she said {ORDER}") + accepted(f"{ORDER} unless it rains"))
