"""The search that follows the grammar."""

from pocketsphinx import FsgModel

from rtslu.domain.english.sounds import HESITATION_SOUNDS, SPEECH_SOUNDS
from rtslu.domain.grammar import Grammar
from rtslu.hypotheses import UNKNOWN_WORD
from rtslu.recognize.light.decoder import (
    NATS_PER_UNIT,
    SILENCE,
    Entry,
    ModelFiles,
    Settings,
    Stream,
    Vocabulary,
)
from rtslu.recognize.light.network import HESITATION, Network, build_network, list_networks
from rtslu.recognize.light.pronounce import Lexicon, say_phrase

# Past these, building the search or running it takes too long for a light engine.
MAX_STATES, MAX_ARCS = 4000, 40_000
_CACHED_ARCS = 20_000  # Searches of past contexts are kept up to this size in all.
_LEAST_ARCS = 500  # What even the smallest search counts for.
_WEIGHT = 6.0  # Of the grammar's costs against the acoustic score.
# Nats by which the start of a sentence must beat a whole one, or noise would add a word to the end.
_WHOLE_BONUS = 30.0
_SILENCE_PROBABILITY, _NOISE_PROBABILITY = 0.05, 1e-4
SETTINGS: Settings = {
    "fsgusefiller": False,
    "fsgusealtpron": False,  # It scans every arc once for each variant.
    "beam": 1e-60,
    "pbeam": 1e-60,
    "wbeam": 1e-45,
    "maxhmmpf": 3000,
}


class GrammarSearch:
    def __init__(self, grammar: Grammar, lexicon: Lexicon, files: ModelFiles) -> None:
        self._lists = list_networks(grammar)
        self._vocabulary = Vocabulary()
        # The search gives a word one left context, so a hesitation ends in silence rather than be it.
        self._vocabulary.add(Entry(HESITATION), tuple(f"{phones} SIL" for phones in HESITATION_SOUNDS))
        self._vocabulary.add(Entry((UNKNOWN_WORD,)), SPEECH_SOUNDS)
        network = build_network(grammar, self._lists)
        self.too_large = network.states > MAX_STATES or len(network.arcs) > MAX_ARCS
        phrases = [] if self.too_large else [arc.words for arc in network.arcs]
        for phrase in dict.fromkeys([*phrases, *grammar.domain.skip_words]):
            self._vocabulary.add(Entry(phrase), say_phrase(phrase, lexicon))
        self.stream = Stream(self._vocabulary, SETTINGS, files)
        self._sizes: dict[Grammar, int] = {}  # The least recently used first.
        self.follow(grammar)

    def follow(self, grammar: Grammar) -> None:
        """Listen for this part of the grammar from now on."""
        self.stream.stop()
        self._sizes[grammar] = self._sizes.pop(grammar, 0) or self._add_search(grammar)
        self.stream.decoder.activate_search(_name(grammar))
        while sum(self._sizes.values()) - self._sizes[grammar] > _CACHED_ARCS:
            oldest = next(iter(self._sizes))
            self.stream.decoder.remove_search(_name(oldest))
            del self._sizes[oldest]

    def _add_search(self, grammar: Grammar) -> int:
        network = Network(states=1) if self.too_large else build_network(grammar, self._lists)
        self.stream.decoder.add_fsg(_name(grammar), self._model(network))
        return max(len(network.arcs), _LEAST_ARCS)

    def _model(self, network: Network) -> FsgModel:
        model = FsgModel("grammar", self.stream.decoder.logmath, _WEIGHT, network.states)
        model.set_start_state(0)
        model.set_final_state(0)  # Unused: the best path is read wherever it ends.
        bonus = [_WHOLE_BONUS * (state in network.finals) for state in range(network.states)]
        for state in network.passages:
            bonus[state] = max((bonus[target] for target in network.jumps[state]), default=0.0)
        numbers: dict[str, int] = {}
        for source, target, words, cost in network.arcs:
            score = _units(bonus[target] - bonus[source] - _WEIGHT * cost)
            for name in self._vocabulary.names(Entry(words)):
                if name not in numbers:
                    numbers[name] = model.word_add(name)
                model.trans_add(source, target, score, numbers[name])
        for source, jumps in network.jumps.items():
            for target, cost in jumps.items():
                score = _units(bonus[target] - bonus[source] - _WEIGHT * cost)
                model.null_trans_add(source, target, min(score, 0))  # A positive one ends the process.
        for state in sorted(set(range(network.states)) - network.passages):
            model.add_silence(SILENCE, state, _SILENCE_PROBABILITY)
            model.add_silence("[NOISE]", state, _NOISE_PROBABILITY)
        return model


def _name(grammar: Grammar) -> str:
    return str(id(grammar))


def _units(nats: float) -> int:
    return round(nats / NATS_PER_UNIT)
