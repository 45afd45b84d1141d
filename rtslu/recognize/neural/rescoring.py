"""A user's own language model, for the open-vocabulary recognizer."""

import math
from pathlib import Path

from rtslu.errors import ModelError
from rtslu.recognize.neural.searches import Rescorer

_WEIGHT = 0.5
_WORD_BONUS = 1.0  # Offsets the model's liking for short sentences.


def load_rescorer(path: Path) -> Rescorer:
    try:
        import kenlm
    except ImportError:
        raise ModelError(f"{path}: --lm needs kenlm. Run scripts/kenlm in the checkout.") from None
    config = kenlm.Config()
    config.show_progress = False
    config.arpa_complain = kenlm.ARPALoadComplain.NONE
    try:
        model = kenlm.Model(str(path), config)
    except OSError:
        raise ModelError(f"{path}: cannot be read as a language model. Give an ARPA or kenlm file.") from None
    # Many published models are in capitals.
    case = str.upper if "THE" in model and "the" not in model else str.lower
    return lambda text: _WEIGHT * math.log(10) * model.score(case(text)) + _WORD_BONUS * len(text.split())
