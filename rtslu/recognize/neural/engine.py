"""The neural engine: an acoustic model, local or remote, and the searches over its output."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from threading import Event

from rtslu.audio.sources import Samples
from rtslu.frames import Context
from rtslu.hypotheses import Recognition
from rtslu.recognize.engine import Gathering, Setup, Unanswered
from rtslu.recognize.neural.acoustic import LANES, AcousticModel, Anticipating, Frames, HeadStart, Skimming
from rtslu.recognize.neural.rescoring import load_rescorer
from rtslu.recognize.neural.searches import Searches
from rtslu.recognize.repeats import may_hide_a_repeat


class NeuralEngine(Gathering):
    def __init__(
        self, open_model: Callable[[], AcousticModel], lm: Path | None = None, decoder_threads: int = 1
    ) -> None:
        super().__init__()
        self._decoder_threads = decoder_threads
        self._rescore = load_rescorer(lm) if lm else None
        self._model = open_model()
        self._unwanted = Event()
        self._searches: Searches | None = None
        self._lanes = ThreadPoolExecutor(LANES)
        self._foreseen: dict[tuple[bytes, bool], Future[Frames]] = {}

    def configure(self, setup: Setup) -> list[str]:
        self._setup, self._searches = setup, None
        # A remote model is known only once a worker has answered.
        return self._prepared().warnings if self._model.is_known else []

    def begin(self, context: Context) -> None:
        super().begin(context)
        self._head_start: HeadStart = {}

    def anticipate(self) -> None:
        """Do now what the next `recognize` can be spared."""
        self._model.resume()
        if isinstance(self._model, Anticipating):
            self._head_start = self._model.advance(self.audio, self._head_start)

    def foresee(self, turns: Sequence[tuple[Samples, bool]]) -> None:
        """Encode the next turns, skimmed or not, beside the searches, which would leave a core idle."""
        self._model.resume()
        earlier, self._foreseen = self._foreseen, {}
        for audio, is_skimmed in turns:
            key = audio.tobytes(), is_skimmed
            self._foreseen[key] = earlier.get(key) or self._lanes.submit(self._encode, audio, is_skimmed)

    def recognize(self, quick: bool = False, is_skimmed: bool = False) -> list[Recognition]:
        """A skim that cannot be trusted gives nothing."""
        self._model.resume()
        self._unwanted.clear()
        audio = self.audio
        if self._head_start and isinstance(self._model, Anticipating):
            frames = self._model.complete(audio, self._head_start)
            heard = self._prepared().recognize(audio, frames, self.context, quick)
            self._head_start = {}  # A second hearing is for doubts, and takes no short cut.
            if not _is_repeatable(heard):
                return heard
        try:
            encoding = self._foreseen.pop((audio.tobytes(), is_skimmed), None)
            frames = encoding.result() if encoding else self._encode(audio, is_skimmed)
            heard = self._prepared().recognize(audio, frames, self.context, quick, looks_twice=not is_skimmed)
        except Unanswered:
            return []
        return [] if is_skimmed and _is_repeatable(heard) else heard

    def cancel(self) -> None:
        self._model.cancel()
        self._unwanted.set()

    def _encode(self, audio: Samples, is_skimmed: bool) -> Frames:
        model = self._model
        return model.skim(audio) if is_skimmed and isinstance(model, Skimming) else model.listen(audio)

    def _prepared(self) -> Searches:
        if not self._searches or self._searches.card != self._model.card:
            self._searches = Searches(
                self._setup, self._model.card, self._rescore, self._unwanted, self._decoder_threads
            )
        return self._searches


def _is_repeatable(heard: Sequence[Recognition]) -> bool:
    return any(may_hide_a_repeat(one.hypotheses[0].text) for one in heard if one.hypotheses)
