"""How likely a sentence is, by the general trigram that comes with PocketSphinx."""

from functools import cache
from typing import Any

from rtslu.domain.language import Phrase
from rtslu.domain.ngram import BEGIN, END

_UNKNOWN_WORD = -18.0  # Nats: about as likely as the model's rarest words.


def log_likelihood(phrase: Phrase) -> float:
    model, log_math = _model()
    backwards = [END, *reversed(phrase), BEGIN]
    scores = (model.prob(backwards[at : at + 3]) for at in range(len(phrase) + 1))
    return float(sum(max(log_math.log_to_ln(score), _UNKNOWN_WORD) for score in scores))


@cache
def _model() -> tuple[Any, Any]:
    from pocketsphinx import Config, LogMath, NGramModel

    config, log_math = Config(), LogMath()
    return NGramModel(config, log_math, config["lm"]), log_math
