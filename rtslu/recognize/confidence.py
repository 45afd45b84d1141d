"""Word confidences from an n-best list."""

from dataclasses import replace

from rapidfuzz.distance import Levenshtein

from rtslu.hypotheses import Recognition


def with_word_confidences(recognition: Recognition) -> Recognition:
    """A word's confidence is the posterior mass of the sentences that have it in the same place."""
    sentences = [hypothesis.text.split() for hypothesis in recognition.hypotheses]
    hypotheses = []
    for hypothesis, words in zip(recognition.hypotheses, sentences, strict=True):
        masses = [0.0] * len(words)
        for other, posterior in zip(sentences, recognition.posteriors, strict=True):
            for block in Levenshtein.editops(words, other).as_matching_blocks():
                for index in range(block.a, block.a + block.size):
                    masses[index] += posterior
        hypotheses.append(replace(hypothesis, word_confidences=tuple(min(mass, 1.0) for mass in masses)))
    return replace(recognition, hypotheses=tuple(hypotheses))
