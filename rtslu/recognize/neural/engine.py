"""The neural engine: an acoustic model, local or remote, and the searches over its output."""

from collections.abc import Callable
from pathlib import Path

from rtslu.hypotheses import Recognition
from rtslu.recognize.engine import Gathering, Setup, Unanswered
from rtslu.recognize.neural.acoustic import AcousticModel
from rtslu.recognize.neural.rescoring import load_rescorer
from rtslu.recognize.neural.searches import Searches


class NeuralEngine(Gathering):
    def __init__(self, open_model: Callable[[], AcousticModel], lm: Path | None = None) -> None:
        super().__init__()
        self._rescore = load_rescorer(lm) if lm else None
        self._model = open_model()
        self._searches: Searches | None = None

    def configure(self, setup: Setup) -> list[str]:
        self._setup, self._searches = setup, None
        # A remote model is known only once a worker has answered.
        return self._prepared().warnings if self._model.is_known else []

    def recognize(self, quick: bool = False) -> list[Recognition]:
        self._model.resume()
        try:
            audio = self.audio
            return self._prepared().recognize(audio, self._model.listen(audio), self.context, quick)
        except Unanswered:
            return []

    def cancel(self) -> None:
        self._model.cancel()

    def _prepared(self) -> Searches:
        if not self._searches or self._searches.card != self._model.card:
            self._searches = Searches(self._setup, self._model.card, self._rescore)
        return self._searches
