"""The vote among the hearings of a doubtful turn."""

import asyncio
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rtslu
from rtslu.corpus import Utterance
from rtslu.frames import Situation, describe_frames
from rtslu.hypotheses import Hypothesis, Recognition
from rtslu.pipeline.batch import understand_files
from rtslu.select.vote import needs_rehearing
from scripts.benchmark.common import write_corpus
from scripts.speech import noise, voices

LATTE, MOCHA, REFUSAL = "can I get a latte", "can I get a mocha", "I don't want a latte"


def voted(interpreter, first, *others, minimum=None):
    again = tuple((Recognition.typed(text),) for text in others)
    return interpreter("coffee").decide([Recognition.typed(first)], Situation(), minimum, again=again)


def test_two_hearings_outvote_one_and_the_confidence_shows_the_dissent(interpreter):
    result = voted(interpreter, MOCHA, LATTE, LATTE)
    assert (describe_frames(result.frames), result.text) == ('orderDrink drink="latte"', LATTE)
    assert result.confidence == pytest.approx(2 / 3, abs=0.02)


def test_hearings_that_all_differ_give_only_alternatives(interpreter):
    result = voted(interpreter, MOCHA, LATTE, "nice weather")
    assert result.reason == "low-confidence"
    assert {one.frames[0].slots["drink"] for one in result.alternatives} == {"latte", "mocha"}


def test_a_refusal_is_no_guess_however_often_it_is_heard(interpreter):
    assert not voted(interpreter, REFUSAL, REFUSAL, minimum=0).frames


@pytest.mark.parametrize(("last_word", "is_accepted"), [("pizza", False), ("piece", True)])
def test_other_words_that_every_hearing_is_sure_of_are_taken_as_said(interpreter, last_word, is_accepted):
    def hearing(word):
        signals = {"noise": 1.0, "clarity": 0.8}
        said = {"grammar": ("can i get a tea", -5.0), "ngram": ("can i get a tea", -5.0)}
        said["open"] = f"can i get a {word}", -3.0
        return tuple(
            Recognition(f"neural/{name}", (Hypothesis(text, score, score),), 2.0, -3.0, signals=signals)
            for name, (text, score) in said.items()
        )

    again = hearing("pizza"), hearing(last_word)
    assert (
        bool(interpreter("coffee").decide(hearing("pizza"), Situation(), again=again).frames) == is_accepted
    )


@given(st.floats(0, 1), st.floats(0, 1))
def test_a_third_hearing_is_skipped_only_if_it_could_not_change_the_verdict(mean, third):
    if not needs_rehearing(mean, [], ((),)):
        assert (2 * mean + third >= 1.5) == (mean >= 0.5)


def test_understand_eval_and_listen_all_hear_doubtful_turns_again(interpreter, run_rtslu, wav, tmp_path):
    text, crowd = "can I get a small mocha with soy milk", noise.babble(20)
    clips = [noise.mix(voices.speak(text, pad=0.5), crowd, level / 2, level) for level in range(2, 14)]
    order = Utterance(text=text, frames=interpreter("coffee").parse(text).frames)
    corpus = write_corpus(tmp_path, [(order, audio) for audio in clips])
    files, options = [tmp_path / f"{at}.flac" for at in range(len(clips))], rtslu.Options(explain=True)
    results = list(understand_files("coffee", files, options))
    doubtful = [at for at, one in enumerate(results) if "hearings" in (one.explanation or {}).get("why", "")]
    assert doubtful
    figures = json.loads(run_rtslu("eval", "coffee", corpus).stdout)
    rejected = sum(not one.frames for one in results) / len(results)
    assert figures["false_rejects"] == pytest.approx(rejected, abs=0.001)

    async def listen():
        async with rtslu.Listener("coffee", rtslu.open_source(str(stream)), options) as listener:
            return [one.explanation["why"] async for one in listener.results() if one.explanation]

    stream = wav(np.concatenate([part for at in doubtful for part in (clips[at], voices.silence(2))]))
    assert any("hearings" in why for why in asyncio.run(listen()))
