"""The search that follows the class trigram.

A PocketSphinx class holds single words. So each phrase of a list becomes one word, and a list of
patterns (a date, say) or a stretch of unknown speech becomes a class that may follow itself.
"""

import math
from collections.abc import Iterator

from rtslu.domain.english.sounds import SPEECH_SOUNDS
from rtslu.domain.grammar import Grammar
from rtslu.domain.ngram import BEGIN, END, Trigram, class_token
from rtslu.domain.tree import PatternList, Phrase, SlotList, ValueList
from rtslu.hypotheses import UNKNOWN_WORD
from rtslu.recognize.light.decoder import Entry, ModelFiles, Settings, Stream, Vocabulary, memory_file
from rtslu.recognize.light.dictionary import Phones
from rtslu.recognize.light.lattice import History, Sentence, best_sentences, read_lattice
from rtslu.recognize.light.pronounce import Lexicon, say_phrase

MAX_CLASSES = 128  # PocketSphinx's limit.
_MAX_PAUSED_PHRASES = 500  # Lists up to this size also get each phrase with a pause inside.
_WEIGHT = 6.5  # Of the trigram against the acoustic score.
_REPEAT = math.log(0.7)  # A pattern or an unknown word has about three parts.
_UNKNOWN_COST = 4.0  # Free sounds fit anything, and in noise they would take the place of real words.
SETTINGS: Settings = {
    "beam": 1e-48,
    "pbeam": 1e-48,
    "wbeam": 1e-24,
    "lponlybeam": 1e-24,
    "maxwpf": 8,
    "maxhmmpf": 2000,
    "min_endfr": 1,
    "silprob": 0.005,
}


class NgramSearch:
    def __init__(self, grammar: Grammar, trigram: Trigram, lexicon: Lexicon, files: ModelFiles) -> None:
        self._vocabulary = Vocabulary()
        self._names = {BEGIN: BEGIN, END: END}  # Each token's name in the decoder's model.
        self._classes: dict[str, list[str]] = {}
        repeating = self._add_lists(grammar, trigram, lexicon)
        for word in sorted(trigram.vocabulary & lexicon.keys()):
            self._names[word] = self._vocabulary.add(Entry((word,), word), lexicon[word])[0]
        self._trigram = _with_repeats(trigram, repeating)
        self._scores: dict[tuple[History, str], float] = {}
        with memory_file(self._arpa()) as model, memory_file("".join(self._class_lines())) as classes:
            tags = " ".join(self._names[token] for token in self._classes)
            control = f"{{ {classes} }}\n{model} domain {{ {tags} }}\n"
            with memory_file(control) as path:
                settings = {**SETTINGS, "lw": _WEIGHT, "lmctl": str(path), "lmname": "domain"}
                self.stream = Stream(self._vocabulary, settings, files)

    def sentences(self) -> list[Sentence]:
        """Their acoustic scores leave out the last word or pause, which they all share."""
        self.stream.stop()  # In mid-utterance, building a lattice reads past the end of an index.
        lattice = self.stream.decoder.get_lattice()
        if lattice is None:
            return []
        with memory_file() as path:
            lattice.write(str(path))
            text = path.read_text(encoding="ascii")
        self._scores.clear()
        return best_sentences(read_lattice(text, self._vocabulary), self._language)

    def _language(self, history: History, entry: Entry) -> float:
        key = history, entry.token
        if key not in self._scores:
            members = len(self._classes.get(entry.token, ())) or 1
            self._scores[key] = _WEIGHT * (self._trigram.log_prob(*key) - math.log(members))
        return self._scores[key]

    def _add_lists(self, grammar: Grammar, trigram: Trigram, lexicon: Lexicon) -> set[str]:
        """Make the classes, and return those that may follow themselves."""
        repeating = {UNKNOWN_WORD}
        self._add_unknown(UNKNOWN_WORD)
        for name, values in heard_lists(grammar, trigram)[: MAX_CLASSES - 1]:
            token = class_token(name)
            if isinstance(values, ValueList):
                pauses = len(values.meanings) <= _MAX_PAUSED_PHRASES
                self._add_class(token, {said: _ways(said, lexicon, pauses) for said in values.meanings})
                continue
            repeating.add(token)
            if isinstance(values, PatternList):
                words = sorted(grammar.lists[name].vocabulary())
                self._add_class(token, {(word,): lexicon.get(word, ()) for word in words})
            else:
                self._add_unknown(token)
        return repeating

    def _add_unknown(self, token: str) -> None:
        self._names[token] = f"[c{len(self._classes)}]"
        entries = (Entry((UNKNOWN_WORD,), token, sound) for sound in SPEECH_SOUNDS)
        self._classes[token] = [self._vocabulary.add(entry, (entry.sound,))[0] for entry in entries]

    def _add_class(self, token: str, members: dict[Phrase, tuple[Phones, ...]]) -> None:
        names = [
            self._vocabulary.add(Entry(said, token), ways)[0]
            for said, ways in members.items()
            if said and ways
        ]
        if names:
            self._names[token] = f"[c{len(self._classes)}]"
            self._classes[token] = names

    def _class_lines(self) -> Iterator[str]:
        for token, members in self._classes.items():
            yield f"LMCLASS {self._names[token]}\n"
            yield from (f"{member} {1 / len(members):.9f}\n" for member in members)
            yield f"END {self._names[token]}\n"

    def _arpa(self) -> str:
        def renamed(scores: dict[History, float]) -> dict[History, float]:
            heard = (ngram for ngram in scores if all(token in self._names for token in ngram))
            return {tuple(self._names[token] for token in ngram): scores[ngram] for ngram in heard}

        return Trigram(renamed(self._trigram.log_probs), renamed(self._trigram.backoffs)).to_arpa()


def heard_lists(grammar: Grammar, trigram: Trigram) -> list[tuple[str, SlotList]]:
    """The lists that the trigram has a token for, the likeliest first."""
    lists = [item for item in grammar.domain.lists.items() if class_token(item[0]) in trigram.vocabulary]
    return sorted(lists, key=lambda item: -trigram.log_prob((), class_token(item[0])))


def _ways(phrase: Phrase, lexicon: Lexicon, pauses: bool) -> tuple[Phones, ...]:
    ways = say_phrase(phrase, lexicon)
    if not (ways and pauses):
        return ways
    main = [lexicon[word][0] for word in phrase]
    return (*ways, *(" ".join([*main[:cut], "SIL", *main[cut:]]) for cut in range(1, len(main))))


def _with_repeats(trigram: Trigram, tokens: set[str]) -> Trigram:
    log_probs = dict(trigram.log_probs)
    log_probs[UNKNOWN_WORD,] -= _UNKNOWN_COST
    for token in tokens:
        log_probs[token, token] = _REPEAT
    for ngram in list(log_probs):
        if len(ngram) == 2 and ngram[1] in tokens:
            log_probs[*ngram, ngram[1]] = _REPEAT
    return Trigram(log_probs, trigram.backoffs)
