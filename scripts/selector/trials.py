"""The turns that the default selector learns from. No test file and no labelled AN4 clip is among them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np

from rtslu.audio.files import read_audio
from rtslu.audio.sources import Samples
from rtslu.corpus import Utterance, read_corpus
from rtslu.domain.english.chatter import CHATTER
from rtslu.domain.load import load_grammar
from rtslu.frames import Frame
from rtslu.hypotheses import Recognition
from rtslu.select.interpreter import Interpreter
from scripts.selector.variations import Variations
from scripts.speech import noise, voices

EXAMPLES = ("coffee", "robot", "car-rental", "trains", "guidance")
SPELLING = str(Path(__file__).with_name("spelling.yaml"))
RECORDED_NOISES = ("kitchen", "city", "coffee-shop")
VOICES = ("ljspeech", "john", "ljspeech", "john", "cori", "espeak")
SPOKEN_PER_DOMAIN, TYPED_PER_DOMAIN, SPELT = 112, 840, 150
CONFIRMING = {"ask": "confirm"}
# Short words, many of them close to a command.
_WORDS = """
top|shop|step|stock|stuff|spot|stomp|start|salt|hold|hot|hall|so|snow|note|now|nose|low|though|new|none
guess|less|yet|yellow|chess|yesterday|year|collect|hello|okay|sorry|maybe|really|what|wow|hey|well|right
mummy|ouch|goodbye|cheers|never|later|lovely|anyway|listen|seven|twenty|people|morning|contain|happy
"""
NEAR_WORDS = _WORDS.replace("|", " ").split()
OTHER_TALK = (*CHATTER, *NEAR_WORDS)
ONE_WORD = {
    "yes": "confirm", "yeah": "confirm", "correct": "confirm", "no": "deny", "nope": "deny",
    "stop": "stop", "halt": "stop", "continue": "resume",
}  # fmt: skip


def true_frames(interpreter: Interpreter, utterance: Utterance) -> tuple[Frame, ...]:
    """A near miss may happen to be a command, so the grammar has the last word on its own sentences."""
    exact = interpreter.models[0].understand(Recognition.typed(utterance.text or ""), utterance.situation())
    return utterance.frames or (exact.frames if exact else ())


@dataclass(frozen=True)
class Trial:
    """A clip, and what it means in each of some domains. Frames of None are those of an exact parse."""

    audio: Samples
    meanings: list[tuple[str, Utterance]]


def barista_domain(data: Path) -> str:
    return str(data / "barista" / "domain.yaml")


def typed_trials(data: Path) -> Iterator[tuple[str, Utterance]]:
    for domain in (*EXAMPLES, barista_domain(data)):
        yield from ((domain, one) for one in Variations(load_grammar(domain), 1).mixture(TYPED_PER_DOMAIN))
        yield from ((domain, Utterance(id="chatter", text=text, frames=())) for text in OTHER_TALK)


class SpokenTrials:
    def __init__(self, data: Path) -> None:
        self._data, self._barista = data, barista_domain(data)
        self._random = Random(0)
        recorded = [read_audio(data / "noise" / f"{name}.flac") for name in RECORDED_NOISES]
        self._noises = [*recorded, *recorded, *(make(30, 0) for make in noise.NOISES.values())]

    def __iter__(self) -> Iterator[Trial]:
        for source in (
            self._orders,
            self._spelling,
            self._examples,
            self._chatter,
            self._noise_alone,
            self._one_word,
            self._orders_in_loud_noise,
            self._bursts,
        ):
            yield from source()

    def _orders(self) -> Iterator[Trial]:
        for one in read_corpus(self._data / "barista" / "train.jsonl"):
            speech, order = read_audio(one.audio), (self._barista, replace(one, id="order"))
            yield Trial(self._in_noise(speech, 12, 40), [order, self._elsewhere(EXAMPLES[1:])])
            yield Trial(self._in_noise(speech, 2, 10), [order])

    def _orders_in_loud_noise(self) -> Iterator[Trial]:
        for one in [*read_corpus(self._data / "barista" / "train.jsonl")] * 3:
            order = (self._barista, replace(one, id="loud order"))
            yield Trial(self._in_noise(read_audio(one.audio), 0, 8), [order])

    def _spelling(self) -> Iterator[Trial]:
        clips = [one for one in read_corpus(self._data / "an4" / "train.jsonl") if one.frames is None]
        for one in self._random.sample(clips, SPELT):
            meanings = [(SPELLING, replace(one, id="spelt")), self._elsewhere((*EXAMPLES, self._barista))]
            yield Trial(self._in_noise(read_audio(one.audio), 12, 50), meanings)

    def _examples(self) -> Iterator[Trial]:
        for domain in EXAMPLES:
            for one in Variations(load_grammar(domain), 0).mixture(SPOKEN_PER_DOMAIN):
                yield Trial(self._spoken(one.text), [(domain, one)])

    def _chatter(self) -> Iterator[Trial]:
        for text in OTHER_TALK:
            robot = ("robot", Utterance(id="chatter", text=text, frames=(), context=CONFIRMING))
            yield Trial(self._spoken(text), [robot, self._elsewhere(("coffee", "guidance", self._barista))])

    def _noise_alone(self) -> Iterator[Trial]:
        for seed, sound in enumerate(self._noises * 6):
            stretch = noise.random_stretch(sound, self._random.randrange(12_000, 50_000), seed)
            robot = ("robot", Utterance(id="noise", frames=(), context=CONFIRMING))
            yield Trial(stretch, [robot, self._elsewhere((SPELLING, self._barista))])

    def _bursts(self) -> Iterator[Trial]:
        """A word's length of noise in a quiet room, which a transducer is apt to take for a word."""
        quiet = voices.silence(0.5)
        for seed, sound in enumerate(self._noises * 6):
            burst = noise.random_stretch(sound, self._random.randrange(3_000, 10_000), 100 + seed)
            burst = np.concatenate([quiet, burst * np.hanning(len(burst)).astype(np.float32), quiet])
            robot = ("robot", Utterance(id="noise", frames=(), context=CONFIRMING))
            yield Trial(self._in_noise(burst, 15, 40), [robot])

    def _one_word(self) -> Iterator[Trial]:
        for text, intent in [*ONE_WORD.items()] * 15:
            answer = Utterance(id="one word", text=text, frames=(Frame(intent),), context=CONFIRMING)
            domain = self._random.choice(EXAMPLES) if intent in ("confirm", "deny") else "robot"
            yield Trial(self._spoken(text), [(domain, answer)])

    def _elsewhere(self, domains: tuple[str, ...]) -> tuple[str, Utterance]:
        return self._random.choice(domains), Utterance(id="elsewhere", frames=())

    def _spoken(self, text: str) -> Samples:
        speech = voices.speak(
            text, self._random.choice(VOICES), self._random.choice([0.9, 1.0, 1.1]), pad=0.5
        )
        if self._random.random() < 0.3:
            speech = noise.reverberate(speech, 0.4, 6, self._random.randrange(1000))
        return self._in_noise(speech, 4, 35)

    def _in_noise(self, speech: Samples, least_db: float, most_db: float) -> Samples:
        sound, level = self._random.choice(self._noises), self._random.uniform(least_db, most_db)
        return noise.mix(speech, sound, level, self._random.randrange(10**6))
