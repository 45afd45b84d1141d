from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rtslu.domain.formats.hassil_lists import read_values
from rtslu.domain.languages import language_of
from rtslu.domain.load import grammar_from_text
from rtslu.domain.sample import sample_utterances
from rtslu.frames import Situation, meaning_of
from rtslu.hypotheses import Recognition
from rtslu.understand.learned.chain import constraints, decode
from rtslu.understand.learned.crf import _expectations
from rtslu.understand.learned.models import _digest


@given(st.integers(0, 1000), st.integers(1, 4))
def test_decoding_and_marginals_agree_with_enumeration(seed, length):
    random = np.random.default_rng(seed)
    scores, moves = random.normal(size=(length, 3)), random.normal(size=(4, 3)) + constraints(3)
    paths = list(product(range(3), repeat=length))
    totals = np.array(
        [scores[range(length), path].sum() + moves[(3, *path[:-1]), path].sum() for path in paths]
    )
    log_total, marginals, _ = _expectations(scores, moves, [1] * length, np.ones((length, 1)))
    assert log_total == pytest.approx(np.logaddexp.reduce(totals))
    first_is_filler = [path[0] == 0 for path in paths]
    assert marginals[0, 0] == pytest.approx(np.exp(totals - log_total)[first_is_filler].sum())
    tagging = decode(moves[-1] + scores[0], moves[:-1] + scores[1:, None], ["slot"])
    assert tagging.log_posterior == pytest.approx(totals.max() - log_total)
    assert len(tagging.segments) == paths[totals.argmax()].count(1)


@pytest.mark.parametrize("name", ["coffee", "robot", "trains"])
def test_every_model_works_with_no_data(interpreter, name):
    samples = sample_utterances(interpreter(name).grammar, 100, seed=5)
    for model in interpreter(name).models:
        readings = (model.understand(one.recognitions()[0], one.situation()) for one in samples)
        right = [
            reading and meaning_of(reading.frames) == meaning_of(one.frames)
            for reading, one in zip(readings, samples, strict=True)
        ]
        assert sum(map(bool, right)) >= 60, model.name


def test_every_model_follows_a_replaced_list(interpreter):
    changed = interpreter("coffee").with_list("drink", read_values(["matcha"], "test", language_of("en")))
    for model in changed.models:
        new, old = (
            model.understand(Recognition.typed(f"can i get a large {drink}"), Situation())
            for drink in ("matcha", "latte")
        )
        assert new.frames[0].slots == {"size": "large", "drink": "matcha"}, model.name
        assert not old or "latte" not in str(old.frames)
    assert not changed.parse("can I get a large latte").frames


def test_the_cache_tells_grammars_apart():
    def digest(text):
        return _digest(grammar_from_text(text, "a.ini"))

    text = "[A]\ngo to (1..500){floor}"
    assert digest(text) == digest(f"# A comment.\n{text}") != digest(text.replace("500", "501"))
