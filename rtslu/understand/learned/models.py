"""The trained models of a domain, and their files."""

import hashlib
import io
import json
import zipfile
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from rtslu.children import in_child
from rtslu.corpus import to_line
from rtslu.domain.grammar import Grammar
from rtslu.domain.sample import sample_utterances
from rtslu.domain.tree import ValueList
from rtslu.storage import atomic_path, cache_dir
from rtslu.understand.learned.chain import slots_of
from rtslu.understand.learned.classifier import Classifier, train_classifier
from rtslu.understand.learned.crf import Crf, train_crf
from rtslu.understand.learned.encoder import Encoder
from rtslu.understand.learned.lessons import Lesson, Mishearing, Weighted, lessons_of, slot_lists
from rtslu.understand.learned.network import MIN_TURNS, Network, train_network
from rtslu.understand.learned.two_level import TwoLevel, train_two_level
from rtslu.understand.sentence import SentenceReader

LEARNED_VERSION = 1
_FILE = "models.npz"
_SAMPLES_PER_RULE, _MIN_SAMPLES, _MAX_SAMPLES = 30, 300, 1500
_MAX_REPEATS = 4
_HABIT = 3  # The times that words must have been misheard for a value, to stand for it.
_SAMPLE_TIME = datetime(2027, 1, 1, 12, tzinfo=UTC)  # Fixed, so that the samples are.
_CACHED_DOMAINS = 50
_DIGEST_SAMPLES = 100


@dataclass(frozen=True, eq=False)
class LearnedModels:
    classifier: Classifier
    crfs: dict[str, Crf]  # By intent.
    two_levels: dict[str, TwoLevel]
    aliases: dict[str, str]  # From "slot words" to the value as JSON, where that is not the words themselves.
    encoder: Encoder | None = None
    network: Network | None = None

    @classmethod
    def train(
        cls,
        reader: SentenceReader,
        lessons: Sequence[Lesson],
        encoder: Encoder | None = None,
        noise: float = 0.0,
    ) -> LearnedModels:
        """`noise` is the share of a lesson's weight that goes to what recognizers heard."""
        mix = [one for lesson in lessons for one in lesson.mixed(noise)]
        by_intent = defaultdict(list)
        for one in _merged(mix):
            for intent in {frame.intent for frame in one.lesson.frames}:
                by_intent[intent].append(one)
        tagged = {
            intent: own
            for intent, own in sorted(by_intent.items())
            if slots_of([one.lesson for one in own], intent)
        }
        return cls(
            train_classifier(mix, slot_lists(reader)),
            {intent: train_crf(own, intent, encoder) for intent, own in tagged.items()},
            {intent: train_two_level(own, intent) for intent, own in tagged.items()},
            _aliases([one.lesson for one in mix]),
            encoder,
            train_network(mix) if noise and sum(bool(one.heard) for one in lessons) >= MIN_TURNS else None,
        )

    @classmethod
    def from_grammar(cls, reader: SentenceReader, lean: bool = False) -> LearnedModels:
        """Trained on sampled sentences. The cache saves a second at each start, and may be unwritable.

        `lean` keeps the 100 MB of training libraries out of a process that runs for months.
        """
        path = cache_dir() / "learned" / f"{_digest(reader.grammar)[:32]}.npz"
        with suppress(OSError, ValueError, KeyError):
            return cls._read(path)
        models = (
            in_child(_trained_on_samples, reader.grammar) if lean else _trained_on_samples(reader.grammar)
        )
        with suppress(OSError):
            models._write(path)
            for old in sorted(path.parent.glob("*.npz"), key=lambda one: -one.stat().st_mtime)[
                _CACHED_DOMAINS:
            ]:
                old.unlink()
        return models

    def save(self, folder: Path) -> None:
        self._write(folder / _FILE)
        if self.encoder:
            self.encoder.save(folder)

    @classmethod
    def load(cls, folder: Path) -> LearnedModels:
        """Raises OSError, ValueError or KeyError if the files are damaged."""
        return cls._read(folder / _FILE)

    def _write(self, path: Path) -> None:
        arrays: dict[str, Any] = {}

        def described(model: Any) -> dict[str, Any]:
            values = {field.name: getattr(model, field.name) for field in fields(model)}
            for name, value in values.items():
                if isinstance(value, np.ndarray):
                    values[name] = {"array": f"array{len(arrays)}"}
                    arrays[values[name]["array"]] = value
            return values

        index = {
            "version": LEARNED_VERSION,
            "classifier": described(self.classifier),
            "crfs": {intent: described(model) for intent, model in self.crfs.items()},
            "two_levels": {intent: described(model) for intent, model in self.two_levels.items()},
            "aliases": self.aliases,
            "network": self.network and described(self.network),
            "has_encoder": self.encoder is not None,
        }
        with atomic_path(path) as draft, draft.open("wb") as file:
            np.savez(file, index=np.frombuffer(json.dumps(index).encode(), np.uint8), **arrays)

    @classmethod
    def _read(cls, path: Path) -> LearnedModels:
        try:
            arrays = dict(np.load(io.BytesIO(path.read_bytes()), allow_pickle=False))
        except (zipfile.BadZipFile, EOFError) as error:
            raise ValueError(f"{path.name}: {error}") from None
        index = json.loads(arrays["index"].tobytes())
        if index["version"] != LEARNED_VERSION:
            raise ValueError(f"{path.name} has format {index['version']}")

        def values(stored: dict[str, Any]) -> dict[str, Any]:
            return {
                name: arrays[one["array"]] if isinstance(one, dict) else one for name, one in stored.items()
            }

        return cls(
            Classifier(**values(index["classifier"])),
            {intent: Crf(**values(stored)) for intent, stored in index["crfs"].items()},
            {intent: TwoLevel(**values(stored)) for intent, stored in index["two_levels"].items()},
            index["aliases"],
            Encoder.load(path.parent) if index["has_encoder"] else None,
            Network(**values(index["network"])) if index.get("network") else None,
        )


def grammar_lessons(reader: SentenceReader, weight: float = 1.0) -> list[Lesson]:
    count = min(max(_SAMPLES_PER_RULE * len(reader.grammar.rules), _MIN_SAMPLES), _MAX_SAMPLES)
    # Intents take turns in the draw, so the repeats of "yes" must not crowd out the rich ones.
    seen: Counter[str | None] = Counter()
    samples = []
    for sample in sample_utterances(reader.grammar, 3 * count, now=_SAMPLE_TIME):
        seen[sample.text] += 1
        samples += [sample] * (seen[sample.text] <= _MAX_REPEATS)
    return lessons_of(reader, samples[:_MAX_SAMPLES], weight, _SAMPLE_TIME)


def _trained_on_samples(grammar: Grammar) -> LearnedModels:
    reader = SentenceReader(grammar)
    return LearnedModels.train(reader, grammar_lessons(reader))


def _digest(grammar: Grammar) -> str:
    """Of what the grammar says and means. A few samples stand for how sentences are drawn from it."""
    described = (
        LEARNED_VERSION,
        version("rtslu"),
        grammar.language.code,
        grammar.domain.skip_words,
        grammar.top.arcs,
        grammar.slot_arcs,
        [(one.intent, one.slots, one.requires_context, one.excludes_context) for one in grammar.rules],
        {state: [one.intent for one in rules] for state, rules in grammar.endings.items()},
        {name: automaton.arcs for name, automaton in grammar.lists.items()},
        [one.meanings for one in grammar.domain.lists.values() if isinstance(one, ValueList)],
        [to_line(one) for one in sample_utterances(grammar, _DIGEST_SAMPLES, now=_SAMPLE_TIME)],
    )
    return hashlib.sha256(repr(described).encode(errors="replace")).hexdigest()


def alias_key(slot: str, words: Sequence[str]) -> str:
    return " ".join([slot, *words])


def _merged(mix: Sequence[Weighted]) -> list[Weighted]:
    """People repeat themselves, and recognizers are often right: equal sentences are tagged once."""
    merged: dict[object, Weighted] = {}
    for lesson, weight in mix:
        if lesson.sentence.words:
            key = lesson.sentence.text, *lesson.segments, *(frame.intent for frame in lesson.frames)
            merged[key] = Weighted(lesson, weight + (merged[key].weight if key in merged else 0))
    return list(merged.values())


def _aliases(lessons: Sequence[Lesson]) -> dict[str, str]:
    values: dict[str, Counter[str | None]] = defaultdict(
        Counter
    )  # A transcript counts as _HABIT mishearings.
    for lesson in lessons:
        sentence = lesson.sentence
        for start, end, (_, slot, value) in lesson.segments:
            if not any(span[:2] == (start, end) for span in sentence.spans):
                as_said = json.loads(value) == sentence.written(start, end)
                seen = values[alias_key(slot, sentence.words[start:end])]
                seen[None if as_said else value] += 1 if isinstance(lesson, Mishearing) else _HABIT
    usual = {key: seen.most_common(1)[0] for key, seen in values.items()}
    return {key: value for key, (value, count) in usual.items() if value and count >= _HABIT}
