"""Whisper as one open-vocabulary recognizer, primed with the domain's words."""

import os
from pathlib import Path

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer

from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.domain.sample import sample_utterances
from rtslu.domain.tree import ValueList
from rtslu.errors import ModelError
from rtslu.hypotheses import Recognition
from rtslu.recognize.engine import Cancelled, Gathering, Setup

_BEAM, _PROMPT_TOKENS, _PROMPT_SENTENCES, _TOKENS_PER_SECOND = 4, 160, 4, 12
# Whisper makes up words for noise, and the prompt would make them the domain's.
_MAX_NO_SPEECH, _MIN_TOKEN_LOG_PROB = 0.6, -1.0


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
        self._tokenizer = Tokenizer(
            whisper.hf_tokenizer, whisper.model.is_multilingual, "transcribe", domain.language.code
        )
        listed = (values for values in domain.lists.values() if isinstance(values, ValueList))
        names = dict.fromkeys(
            one.value
            if isinstance(one.value, str) and domain.language.spoken(one.value) == phrase
            else " ".join(phrase)
            for values in listed
            for phrase, one in list(values.meanings.items())[:_PROMPT_TOKENS]
            if not isinstance(one.value, int | float)
        )
        sentences = "".join(f" {one.text}." for one in sample_utterances(setup.grammar, _PROMPT_SENTENCES))
        primer = self._tokenizer.encode(f" {', '.join(names)}.")[:_PROMPT_TOKENS] + self._tokenizer.encode(
            sentences
        )
        self._prompt = whisper.get_prompt(self._tokenizer, primer, without_timestamps=True)
        return []

    def recognize(self, quick: bool = False) -> list[Recognition]:
        self._cancelled = False
        return [Recognition.from_scores("whisper/open", self._transcribe(self.audio))]

    def cancel(self) -> None:
        self._cancelled = True

    def _transcribe(self, audio: Samples) -> list[tuple[str, float]]:
        encoded = self._whisper.encode(pad_or_trim(self._whisper.feature_extractor(np.pad(audio, (0, 400)))))
        if self._cancelled:
            raise Cancelled
        (found,) = self._whisper.model.generate(
            encoded,
            [self._prompt],
            beam_size=_BEAM,
            num_hypotheses=_BEAM,
            length_penalty=0,
            max_length=min(len(self._prompt) + 16 + _TOKENS_PER_SECOND * len(audio) // SAMPLE_RATE, 448),
            return_scores=True,
            return_no_speech_prob=True,
        )
        return [
            (self._tokenizer.decode(tokens).strip(" .?!¿¡。").lower(), score)
            for tokens, score in zip(found.sequences_ids, found.scores, strict=True)
            if found.no_speech_prob < _MAX_NO_SPEECH and score > _MIN_TOKEN_LOG_PROB * (len(tokens) + 1)
        ]
