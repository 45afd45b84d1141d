"""What the classifier and the taggers see. List values stand as their list, so that lists can change."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

from rtslu.domain.grammar import Span
from rtslu.domain.ngram import BEGIN, END, class_token
from rtslu.frames import Context, Situation, Value
from rtslu.hypotheses import Recognition
from rtslu.understand.sentence import Sentence, SentenceReader

Features = dict[str, float]
_MIN_POSTERIOR = 0.004
_FLATTENING = 0.4  # Recognizers are too sure of their first sentence.


class Mention(NamedTuple):
    """A list's value somewhere in an n-best list, with the likeliest sentence that has it."""

    sentence: Sentence
    span: Span
    features: Features


class View(NamedTuple):
    features: Features
    mentions: list[Mention]


def view_of(reader: SentenceReader, recognition: Recognition, situation: Situation) -> View:
    features: Features = defaultdict(float, dict.fromkeys(_context_features(situation.context), 1.0))
    mentions: dict[tuple[str, str], Mention] = {}
    masses = [posterior**_FLATTENING for posterior in recognition.posteriors]
    for rank, hypothesis in enumerate(recognition.hypotheses):
        mass = masses[rank] / sum(masses)
        if rank and mass < _MIN_POSTERIOR:
            break
        sentence = reader.read(hypothesis.text, situation.now)
        for name in _ngrams(sentence):
            features[name] += mass
        padded = (BEGIN, *sentence.words, END)
        for span in sentence.longest_spans:
            key = span.list_name, json.dumps(span.meaning.value)
            around = mentions.setdefault(key, Mention(sentence, span, defaultdict(float))).features
            for name in (
                "@",
                f"@{padded[span.start]} _",
                f"@_ {padded[span.end + 1]}",
                f"@{sentence.lead(span.start)}..",
            ):
                around[name] += mass
    heard = {key: min(mention.features["@"], 1.0) for key, mention in mentions.items()}
    for key, mass in heard.items():
        rival = max((other for name, other in heard.items() if name[0] == key[0] and name != key), default=0)
        mentions[key].features.update(
            {
                "@": 3 * mass,
                "@root": 3 * mass**0.5,
                "@absent": 1 - mass,
                "@rival": 3 * rival,
                f"@={key[1]}": 1,
            }
        )
    return View(features, list(mentions.values()))


def _context_features(context: Context) -> list[str]:
    def listed(value: Value) -> list[Value]:
        return value if isinstance(value, list) else [value]

    pairs = (f"?{key}={json.dumps(one)}" for key, value in context.items() for one in listed(value))
    return [*(f"?{key}" for key in context), *pairs]


def _ngrams(sentence: Sentence) -> set[str]:
    if "ngrams" not in sentence.memo:
        symbols = [BEGIN, *(symbol for symbol in classed(sentence) if not symbol.endswith("}+")), END]
        grams = (" ".join(symbols[at : at + n]) for n in (1, 2, 3) for at in range(len(symbols) - n + 1))
        sentence.memo["ngrams"] = {*grams, *sentence.words} - {BEGIN, END}
    found: set[str] = sentence.memo["ngrams"]
    return found


def classed(sentence: Sentence) -> list[str]:
    """The words, with `{list}` for the first word of a value and `{list}+` for the rest."""
    symbols = list(sentence.words)
    for span in reversed(sentence.longest_spans):
        token = class_token(span.list_name)
        symbols[span.start : span.end] = [token, *[token + "+"] * (span.end - span.start - 1)]
    return symbols


def token_features(sentence: Sentence) -> list[list[str]]:
    if "token features" not in sentence.memo:
        around = [BEGIN, BEGIN, *classed(sentence), END, END]
        rows = []
        for at, word in enumerate(sentence.words):
            far_left, left, own, right, far_right = around[at : at + 5]
            written = sentence.written(at, at + 1)
            shape = re.sub(
                r"(.)\1+", r"\1", re.sub(r"\d", "9", re.sub("[A-Z]", "A", re.sub("[a-z]", "a", written)))
            )
            rows.append([
                "bias", f"={word}", f"^{word[:3]}", f"${word[-2:]}", f"${word[-3:]}", f"#{shape}",
                f"-2{far_left}", f"-1{left}", f"+1{right}", f"+2{far_right}",
                f"<<{far_left} {left}", f"<{left} {own}", f">{own} {right}", f">>{right} {far_right}",
            ])  # fmt: skip
        for span in sentence.longest_spans:
            for at in range(span.start, span.end):
                rows[at].append(f"@{at == span.start}{span.list_name}")
        sentence.memo["token features"] = rows
    found: list[list[str]] = sentence.memo["token features"]
    return found
