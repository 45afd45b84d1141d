"""The class trigram: words, and one token for each list, so that a list can change without a new model."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from random import Random

from rtslu.corpus import Utterance
from rtslu.domain.grammar import Grammar
from rtslu.domain.sample import sample_templates
from rtslu.frames import Situation
from rtslu.hypotheses import UNKNOWN_WORD

BEGIN, END = "<s>", "</s>"
_ORDER = 3
_SAMPLES = 3000
_GRAMMAR_WORTH = 300  # In transcripts: they outweigh the grammar once there are more than this.
_UNKNOWN_SHARE = 0.05
_MIN_BACKOFF = 0.05  # However many samples agree, people leave the grammar.
_LN10 = math.log(10)
_NEVER = -99 * _LN10  # ARPA's convention for the sentence start.

Ngram = tuple[str, ...]


def class_token(list_name: str) -> str:
    return "{" + "_".join(list_name.split()) + "}"  # ARPA separates tokens by spaces.


@dataclass(frozen=True, eq=False)
class Trigram:
    """A back-off model, in natural logs."""

    log_probs: dict[Ngram, float]
    backoffs: dict[Ngram, float]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(ngram[0] for ngram in self.log_probs if len(ngram) == 1)

    def log_prob(self, history: Ngram, token: str) -> float:
        """A token outside the vocabulary counts as the unknown word."""
        ngram = tuple(word if word in self.vocabulary else UNKNOWN_WORD for word in (*history[-2:], token))
        backoff = 0.0
        while ngram not in self.log_probs:
            backoff += self.backoffs.get(ngram[:-1], 0.0)
            ngram = ngram[1:]
        return backoff + self.log_probs[ngram]

    def to_arpa(self) -> str:
        orders = {
            n: sorted(ngram for ngram in self.log_probs if len(ngram) == n) for n in range(1, _ORDER + 1)
        }
        lines = ["\\data\\", *(f"ngram {n}={len(ngrams)}" for n, ngrams in orders.items())]
        for n, ngrams in orders.items():
            lines += ["", f"\\{n}-grams:"]
            for ngram in ngrams:
                backoff = f"\t{self.backoffs[ngram] / _LN10:.7f}" if ngram in self.backoffs else ""
                lines.append(f"{self.log_probs[ngram] / _LN10:.7f}\t{' '.join(ngram)}{backoff}")
        return "\n".join([*lines, "", "\\end\\", ""])

    @classmethod
    def from_arpa(cls, text: str) -> Trigram:
        """Read what `to_arpa` wrote. Raises ValueError if it is damaged."""
        log_probs, backoffs = {}, {}
        for line in text.splitlines():
            if "\t" in line:
                log_prob, words, *backoff = line.split("\t")
                log_probs[tuple(words.split())] = float(log_prob) * _LN10
                if backoff:
                    backoffs[tuple(words.split())] = float(backoff[0]) * _LN10
        if (UNKNOWN_WORD,) not in log_probs or not text.rstrip().endswith("\\end\\"):
            raise ValueError("the ARPA file is incomplete")
        return cls(log_probs, backoffs)


def estimate_trigram(grammar: Grammar, transcripts: Iterable[Utterance] = ()) -> Trigram:
    """Interpolated Witten-Bell, over the transcripts and sentences sampled from the grammar."""
    counts: dict[Ngram, dict[str, float]] = defaultdict(lambda: defaultdict(float))

    def count(tokens: list[str], weight: float) -> None:
        padded = (BEGIN, *tokens, END)
        for index in range(1, len(padded)):
            for start in range(max(0, index - _ORDER + 1), index + 1):
                counts[padded[start:index]][padded[index]] += weight

    for _, template in islice(sample_templates(grammar, Random(0)), _SAMPLES):
        tokens = [piece if isinstance(piece, str) else class_token(piece.list_name) for piece in template]
        count(tokens, _GRAMMAR_WORTH / _SAMPLES)
    for utterance in transcripts:
        if utterance.text:
            count(class_tokens(grammar, utterance), 1.0)

    called = {class_token(arc.slot.list_name) for arcs in grammar.slot_arcs for arc in arcs}
    skipped = {word for phrase in grammar.domain.skip_words for word in phrase}
    seen = counts.pop((), {})
    negators = grammar.language.cues.plain_negators
    known = (grammar.top.vocabulary() | called | skipped | negators | set(seen) | {END}) - {UNKNOWN_WORD}
    # Each known token counts once more, since the samples may have missed it.
    total = sum(seen.get(token, 0.0) + 1 for token in sorted(known))
    model = Trigram({(BEGIN,): _NEVER, (UNKNOWN_WORD,): math.log(_UNKNOWN_SHARE)}, {})
    for token in sorted(known):
        model.log_probs[token,] = math.log((1 - _UNKNOWN_SHARE) * (seen.get(token, 0.0) + 1) / total)
    for history in sorted(counts, key=len):
        followers = counts[history]
        total, kinds = sum(followers.values()), sum(min(1.0, times) for times in followers.values())
        backoff = max(_MIN_BACKOFF, kinds / (kinds + total))
        model.backoffs[history] = math.log(backoff)
        for token, times in followers.items():
            shorter = math.exp(model.log_prob(history[1:], token))
            model.log_probs[*history, token] = math.log((1 - backoff) * times / total + backoff * shorter)
    return model


def class_tokens(grammar: Grammar, utterance: Utterance) -> list[str]:
    """The transcript as spoken words, with each list value (that its label has) as the list's token."""
    tokens = grammar.language.tokenize(utterance.text or "")
    values = [value for frame in utterance.frames or () for value in frame.slots.values()]
    longest = {
        span.start: span
        for span in sorted(grammar.spans(tokens, Situation().now), key=lambda span: span.end)
        if utterance.frames is None or span.meaning.value in values
    }
    words: list[str] = []
    index = 0
    while index < len(tokens):
        span = longest.get(index)
        words += [class_token(span.list_name)] if span else tokens[index].readings[0]
        index = span.end if span else index + 1
    return words
