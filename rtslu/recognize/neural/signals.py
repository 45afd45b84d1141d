"""Where and how a path had to leave what the model heard."""

import math
import re

import numpy as np

from rtslu.recognize.neural.beam import BLANK, Choices, Path

_FILLER = re.compile(r"(?:(?:yeah|okay|thank you|oh my god|oh|so|mm hmm|uh huh) ?)+")


def is_filler(text: str) -> bool:
    """Whether it is what Parakeet says of a sound that it cannot make out."""
    return bool(_FILLER.fullmatch(text))


def signals(path: Path, is_spoken: bytes, noise: float) -> dict[str, float]:
    moves = path.moves()
    if not moves:
        return {}
    likeliest = np.array([_likeliest_spoken(move.choices, is_spoken) for move in moves])
    best = np.maximum(likeliest, [move.choices.blank for move in moves])
    heard = likeliest == best
    said = np.array([move.piece != BLANK and is_spoken[move.piece] for move in moves], bool)
    gaps = np.maximum(best - [move.log_prob for move in moves], 0)
    strain = {
        "ignored": math.log1p(gaps[heard & ~said].sum()),
        "invented": math.log1p(gaps[~heard & said].sum()),
        "replaced": math.log1p(gaps[heard & said].sum()),
        "worst": math.log1p(np.convolve(gaps, np.ones(3)).max()),
        "per_letter": math.log1p(4 * gaps.sum() / max(len(path.text), 1)),
    }
    # In noise the model mishears, so the same strain says less against the path.
    excused = {f"{name}_in_noise": noise * strain[name] for name in ("invented", "replaced", "worst")}
    clarity = float(np.exp(best[heard]).mean()) if heard.any() else 0.0
    filler = float(is_filler(path.text))
    fillers = {"filler": filler, "filler_in_noise": filler * noise, "filler_unclear": filler * (1 - clarity)}
    return {**strain, **excused, **fillers, "clarity": clarity, "noise": noise}


def _likeliest_spoken(choices: Choices, is_spoken: bytes) -> float:
    pairs = zip(choices.log_probs, choices.pieces, strict=True)
    return next((log_prob for log_prob, piece in pairs if is_spoken[piece]), -math.inf)
