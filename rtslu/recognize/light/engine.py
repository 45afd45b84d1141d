"""The light engine: PocketSphinx, which decodes while the user speaks."""

import math

import numpy as np

from rtslu.audio.sources import Samples
from rtslu.domain.progress import Progress, progress
from rtslu.frames import Context
from rtslu.hypotheses import NBEST, Hypothesis, Recognition
from rtslu.recognize.confidence import with_word_confidences
from rtslu.recognize.engine import LIGHT_MODEL, Setup
from rtslu.recognize.light.decoder import Segment, words_of
from rtslu.recognize.light.dictionary import LANGUAGES
from rtslu.recognize.light.features import FRAMES_PER_SECOND, FrontEnd, MeanRemover, Vector
from rtslu.recognize.light.grammar_search import GrammarSearch
from rtslu.recognize.light.mixtures import Mixtures, shipped_mixtures
from rtslu.recognize.light.ngram_search import NgramSearch
from rtslu.recognize.light.phone_search import phone_loop
from rtslu.recognize.light.pronounce import pronounce, pronunciation_warnings

# An adapted model keeps the shipped Gaussians too, for turns unlike those that it was adapted to.
_SHIPPED_SHARE = 0.3
_POSTERIOR_SCALE = 0.1  # Frames are not independent, so raw scores are far too sure.


class LightEngine:
    def configure(self, setup: Setup) -> list[str]:
        grammar, trigram = setup.grammar, setup.trigram
        grammar.domain.require_speaker(LANGUAGES, "the light engine")
        lexicon = pronounce(grammar.vocabulary | trigram.vocabulary, grammar.domain.pronounce)
        files = {}
        if adapted := setup.adaptations.get(LIGHT_MODEL):
            files = Mixtures.of(adapted).beside(shipped_mixtures(), _SHIPPED_SHARE).files()
        self._whole, self._sounds = grammar, phone_loop(files)
        self._grammar = GrammarSearch(grammar, lexicon, files)
        self._ngram = NgramSearch(grammar, trigram, lexicon, files)
        self._streams = (self._grammar.stream, self._ngram.stream, self._sounds)
        self.begin({})
        slow = f"{grammar.domain.source}: too large for light/grammar, so the light engine uses its n-gram."
        return pronunciation_warnings(grammar) + [slow] * self._grammar.too_large

    def begin(self, context: Context) -> None:
        for stream in self._streams:
            stream.stop()
        self._part = self._whole.within(context)
        self._grammar.follow(self._part)
        self._front_end, self._mean = FrontEnd(), MeanRemover()
        self._cepstra: list[Vector] = []

    def feed(self, samples: Samples) -> str:
        self._decode(self._mean.feed(self._front_end.feed(samples)))
        return " ".join(words_of(self._ngram.stream.best_path()))

    def recognize(self, quick: bool = False) -> list[Recognition]:
        self._decode(self._mean.flush())
        seconds = max(len(self._cepstra), 1) / FRAMES_PER_SECOND
        free = self._total(self._sounds.best_path())
        if quick:
            path = self._ngram.stream.best_path()
            best = Hypothesis(" ".join(words_of(path)), acoustic=self._total(path))
            return [Recognition("light/ngram", (best,), seconds, free)]
        return [self._by_grammar(seconds, free), self._by_ngram(seconds, free)]

    def cancel(self) -> None:
        """Its last step is too short to be worth stopping."""

    def _decode(self, cepstra: list[Vector]) -> None:
        self._cepstra += cepstra
        for stream in self._streams:
            # One that was stopped to be read hears the turn again.
            if fresh := cepstra if stream.started else self._cepstra:
                stream.feed(np.array(fresh, np.float32))

    def _by_grammar(self, seconds: float, free: float) -> Recognition:
        path = self._grammar.stream.best_path()
        text, acoustic = " ".join(words_of(path)), self._total(path)
        if not text or progress(self._part, text) in (Progress.UNFINISHED, Progress.OUTSIDE):
            return Recognition("light/grammar", (), seconds, free, unfinished=text or None)
        hypotheses = (Hypothesis(text, acoustic * _POSTERIOR_SCALE, acoustic),)
        return Recognition("light/grammar", hypotheses, seconds, free, signals=_signals(path))

    def _by_ngram(self, seconds: float, free: float) -> Recognition:
        path = self._ngram.stream.best_path()
        sentences = self._ngram.sentences()[:NBEST] if path else []
        # Lattice scores leave out a shared ending, so they count from the best path's.
        offset = self._total(path) - sentences[0].acoustic if sentences else 0.0
        hypotheses = tuple(
            Hypothesis(" ".join(one.words), one.score * _POSTERIOR_SCALE, one.acoustic + offset)
            for one in sentences
        )
        return with_word_confidences(
            Recognition("light/ngram", hypotheses, seconds, free, signals=_signals(path))
        )

    def _total(self, path: list[Segment]) -> float:
        """A path ends with its last whole word, so it is stretched to the length of the turn."""
        frames = sum(segment.frames for segment in path)
        return sum(segment.acoustic for segment in path) * len(self._cepstra) / frames if frames else 0.0


def _signals(path: list[Segment]) -> dict[str, float]:
    """Words forced onto other speech fit badly, and are squeezed or stretched."""
    spoken = [segment for segment in path if segment.words]
    if not spoken:
        return {}
    frames = sum(segment.frames for segment in spoken)
    letters = sum(len(word) for segment in spoken for word in segment.words)
    rest = [segment for segment in path if not segment.words]
    return {
        "word_fit": sum(segment.acoustic for segment in spoken) / frames,
        "worst_word_fit": min(segment.acoustic / segment.frames for segment in spoken),
        "worst_pause_fit": min((one.acoustic / max(one.frames, 20) for one in rest), default=0.0),
        "odd_pace": abs(math.log(frames / letters / 8)),
        "spoken_share": frames / sum(segment.frames for segment in path),
    }
