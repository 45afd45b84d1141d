"""The wake phrase, alone or in the same breath as the command."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz.fuzz import ratio

from rtslu.domain.grammar import Grammar
from rtslu.domain.language import Language
from rtslu.errors import RtsluError
from rtslu.hypotheses import Hypothesis, Recognition, of_last_engine

AWAKE_SECONDS = 8  # After the phrase alone.
_ALIKE = 80  # Percent of the letters. A name is seldom spelt as its owner spells it.
_WORDS_BEFORE = 2


class WakePhrase:
    def __init__(self, text: str, language: Language) -> None:
        self._words = language.spoken(text)
        if not self._words:
            raise RtsluError(f"the wake phrase {text!r} has no words. Give one such as 'hey kiosk'.")

    def added_to(self, grammar: Grammar) -> Grammar:
        """As a skip phrase, so that every recognizer can hear it."""
        domain = replace(grammar.domain, skip_words=(*grammar.domain.skip_words, self._words))
        return replace(grammar, domain=domain)

    def remove(self, recognitions: Sequence[Recognition]) -> tuple[bool, list[Recognition]]:
        """Whether the most accurate engine heard it; and the recognitions without it."""
        own = of_last_engine(recognitions)
        hits = sum(self._length_in(one.hypotheses[0]) > 0 for one in own if one.hypotheses)
        heard = 2 * hits >= len(own)
        return heard, [
            replace(one, hypotheses=tuple(map(self._rest, one.hypotheses))) for one in recognitions
        ]

    def _rest(self, hypothesis: Hypothesis) -> Hypothesis:
        length = self._length_in(hypothesis)
        text = " ".join(hypothesis.text.split()[length:])
        return replace(hypothesis, text=text, word_confidences=hypothesis.word_confidences[length:])

    def _length_in(self, hypothesis: Hypothesis) -> int:
        words, wanted = hypothesis.text.split(), "".join(self._words)
        likeness, length = max(
            (ratio("".join(words[start:end]), wanted), -end)
            for start in range(_WORDS_BEFORE + 1)
            for end in range(start + 1, start + len(self._words) + 2)
        )
        return -length if likeness >= _ALIKE else 0
