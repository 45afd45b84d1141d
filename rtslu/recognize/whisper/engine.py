"""Whisper as one open-vocabulary recognizer.

A prompt of the domain's words helps it with names, but makes it hear commands in anything. So a prompt only
suggests sentences, and each is scored without it.
"""

import os
from pathlib import Path
from typing import Any

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer

from rtslu.audio.sources import SAMPLE_RATE
from rtslu.domain.language import joined
from rtslu.domain.sample import sample_utterances
from rtslu.domain.tree import ValueList
from rtslu.errors import ModelError
from rtslu.hypotheses import Recognition
from rtslu.recognize.engine import Cancelled, Gathering, Setup
from rtslu.recognize.whisper.nearest import Nearest

_BEAM, _PROMPT_TOKENS, _PROMPT_SENTENCES, _TOKENS_PER_SECOND = 3, 160, 4, 12
# Of 10 ms. Whisper was trained on windows of 30 s, but hears as well in a shorter one that ends in silence.
_MIN_FRAMES, _MAX_FRAMES, _PADDING_FRAMES = 1200, 3000, 400
_MAX_NO_SPEECH = 0.6
_GRAMMAR_BONUS = 4.0  # Nats. With much more, a station that is not listed would become one that is.
_DEPTH = 2.0  # A sentence further behind was not said, though it may be the only one that parses.
_MIN_LENGTH = 0.9  # Of what was heard. Fewer words always score better.
_ALIGNED_FRAMES = 100  # Only the tokens' probabilities are wanted, not their times.


class WhisperEngine(Gathering):
    def __init__(self, folder: Path, threads: int | None = None) -> None:
        super().__init__()
        try:
            threads = threads or min(len(os.sched_getaffinity(0)), 4)
            self._whisper = WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads)
        except RuntimeError as error:
            raise ModelError(
                f"{folder}: the Whisper model is damaged ({error}). Delete or replace it."
            ) from None
        self._cancelled = False

    def configure(self, setup: Setup) -> list[str]:
        domain, whisper = setup.grammar.domain, self._whisper
        domain.require_speaker(whisper.supported_languages, "Whisper")
        self._language, self._nearest = domain.language, Nearest(setup.grammar)
        self._tokenizer = Tokenizer(
            whisper.hf_tokenizer, whisper.model.is_multilingual, "transcribe", domain.language.code
        )
        listed = [values.meanings for values in domain.lists.values() if isinstance(values, ValueList)]
        values = (one for meanings in listed for one in meanings.items())
        names = [
            one.value
            for said, one in values
            if isinstance(one.value, str) and self._language.spoken(one.value) == said
        ]
        self._written = {
            token.word: name[token.start : token.end]
            for name in names
            for token in self._language.tokenize(name)
        }
        primer = self._tokenizer.encode(f" {', '.join(names[:_PROMPT_TOKENS])}.")[:_PROMPT_TOKENS]
        for sample in sample_utterances(setup.grammar, _PROMPT_SENTENCES):
            primer += self._tokens_of(sample.text or "")
        self._plain = whisper.get_prompt(self._tokenizer, [], without_timestamps=True)
        self._primed = whisper.get_prompt(self._tokenizer, primer, without_timestamps=True)
        return []

    def recognize(self, quick: bool = False) -> list[Recognition]:
        self._cancelled = False
        features = self._whisper.feature_extractor(np.pad(self.audio, (0, 400)))
        frames = min(max(features.shape[1] // 2 * 2 + _PADDING_FRAMES, _MIN_FRAMES), _MAX_FRAMES)
        encoded = self._whisper.encode(pad_or_trim(features, frames))
        heard = self._transcribe(encoded, self._plain)
        heard += self._suggestions(encoded, *heard[0]) if heard else ()
        floor = max((score for _, score in heard), default=0.0) - _DEPTH
        return [Recognition.from_scores("whisper/open", (one for one in heard if one[1] > floor))]

    def cancel(self) -> None:
        self._cancelled = True

    def _suggestions(self, encoded: Any, best: str, best_score: float) -> list[tuple[str, float]]:
        said, near = self._language.spoken(best), self._nearest(best, self.context)
        if " ".join(said) in near:
            return [(best, best_score + _GRAMMAR_BONUS)]
        near += [
            one
            for text, _ in self._transcribe(encoded, self._primed)[:1]
            for one in self._nearest(text, self.context)
        ]
        turning = (self._language.cues.negators | self._language.cues.mentions).intersection(said)
        near = [
            one
            for one in dict.fromkeys(near)
            if turning.issubset(one.split()) and len(one) >= _MIN_LENGTH * len(" ".join(said))
        ]
        # Both are written alike, so that only the words are compared.
        offset = best_score - self._score(encoded, " ".join(said)) if near else 0.0
        return [(one, offset + self._score(encoded, one) + _GRAMMAR_BONUS) for one in near]

    def _transcribe(self, encoded: Any, prompt: list[int]) -> list[tuple[str, float]]:
        (found,) = self._model.generate(
            encoded,
            [prompt],
            beam_size=_BEAM,
            num_hypotheses=_BEAM,
            length_penalty=0,
            max_length=min(2 * (len(prompt) + 16 + _TOKENS_PER_SECOND * len(self.audio) // SAMPLE_RATE), 448),
            return_scores=True,
            return_no_speech_prob=True,
        )
        texts = (self._tokenizer.decode(tokens).strip(" .?!¿¡。").lower() for tokens in found.sequences_ids)
        return list(zip(texts, found.scores, strict=True)) if found.no_speech_prob < _MAX_NO_SPEECH else []

    def _score(self, encoded: Any, spoken: str) -> float:
        (aligned,) = self._model.align(encoded, self._plain[:-1], [self._tokens_of(spoken)], _ALIGNED_FRAMES)
        return float(np.log(np.array(aligned.text_token_probs) + 1e-12).sum())

    def _tokens_of(self, spoken: str) -> list[int]:
        written = joined(tuple(self._written.get(word, word) for word in spoken.split()))
        return list(self._tokenizer.encode(f" {written}."))

    @property
    def _model(self) -> Any:
        """A step cannot be stopped, but the next need not begin."""
        if self._cancelled:
            raise Cancelled
        return self._whisper.model
