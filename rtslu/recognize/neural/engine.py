"""The neural engine. It only gathers audio until it is asked."""

from pathlib import Path

import numpy as np
import onnxruntime

from rtslu.audio.sources import SAMPLE_RATE, Samples
from rtslu.domain.grammar import Grammar
from rtslu.domain.ngram import Trigram
from rtslu.frames import Context
from rtslu.hypotheses import Recognition
from rtslu.recognize.light.pronounce import pronunciation_warnings
from rtslu.recognize.neural.rescoring import load_rescorer
from rtslu.recognize.neural.searches import Searches
from rtslu.recognize.parakeet.model import AcousticModel


class NeuralEngine:
    def __init__(self, model_dir: Path, lm: Path | None = None) -> None:
        self._rescore = load_rescorer(lm) if lm else None
        self._model = AcousticModel(model_dir)
        self._model.log_probs(np.zeros(SAMPLE_RATE // 4, np.float32))  # The first pass pages the weights in.
        self._run = onnxruntime.RunOptions()
        self.begin({})

    def configure(self, grammar: Grammar, trigram: Trigram) -> list[str]:
        self._searches = Searches(grammar, trigram, self._model.pieces, self._rescore)
        return pronunciation_warnings(grammar)

    def begin(self, context: Context) -> None:
        self._context = context
        self._audio: list[Samples] = [np.zeros(0, np.float32)]

    def feed(self, samples: Samples) -> None:
        self._audio.append(samples)

    def recognize(self, quick: bool = False) -> list[Recognition]:
        self._run = onnxruntime.RunOptions()
        audio = np.concatenate(self._audio)
        log_probs = self._model.log_probs(audio, self._run)
        return self._searches.recognize(log_probs, len(audio) / SAMPLE_RATE, self._context, quick)

    def cancel(self) -> None:
        self._run.terminate = True
