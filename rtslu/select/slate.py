"""Every module's answer to one turn, with the features that the selector judges it by."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from rtslu.frames import Concept, Frame, Situation, meaning_of
from rtslu.hypotheses import (
    GRAMMAR_RECOGNIZER,
    OPEN_RECOGNIZER,
    TYPED,
    UNKNOWN_WORD,
    Hypothesis,
    Recognition,
    engine_of,
    spoken_by,
)
from rtslu.select.logistic import logit
from rtslu.select.numbers import Ways, clear_numbers, says_all
from rtslu.understand.doubts import Doubter
from rtslu.understand.free_text import reweighed
from rtslu.understand.reading import Reading, Understander

NBEST_SETTING = "nbest"
POOLED = "pooled"
# Prefixes: of doubts about the candidate's own words, and about the transcript.
DOUBT, HEARD_DOUBT = "doubt_", "heard_doubt_"
RENUMBERED, MISFIT = f"{HEARD_DOUBT}renumbered", f"{HEARD_DOUBT}misfit"
_MISFIT_GAP = 0.7  # Nats for each letter. Noise seldom puts the right words so far behind the transcript.
_DROPPED_WORDS_NATS = 20.0  # A sentence that fits better by more than this was missed by the grammar search.

Meaning = tuple[tuple[Concept, ...], ...]
NO_COMMAND: Meaning = ()
Chances = Mapping[Concept, float]


@dataclass(frozen=True)
class Candidate:
    recognizer: str
    model: str
    reading: Reading | None  # None says that the turn holds no command.
    meaning: Meaning
    features: dict[str, float]
    # What the whole slate makes of each concept: the classifier's "belief", and the modules' "vote".
    pooled: dict[str, Chances] = field(default_factory=dict)

    @property
    def module(self) -> str:
        return f"{self.recognizer}+{self.model}"


@dataclass(frozen=True)
class Slate:
    # The kind of evidence: TYPED, NBEST_SETTING, or the engines that answered, as in "light+neural".
    setting: str
    transcript: str  # The best guess at the words, whatever the grammar.
    candidates: list[Candidate]
    # The candidates' sentences as if they had been typed, which tells a mishearing from a misreading.
    typed: dict[str, Slate] = field(default_factory=dict)


def build_slate(
    doubter: Doubter,
    models: Sequence[Understander],
    believe: Callable[[Recognition, Situation], Chances],
    recognitions: Sequence[Recognition],
    situation: Situation,
) -> Slate:
    setting = _setting(recognitions)
    recognitions = [reweighed(doubter.reader, one, situation) for one in recognitions]
    if setting == NBEST_SETTING and len(recognitions) > 1:
        recognitions = [*recognitions, _pool(recognitions)]
    heard = _transcript(recognitions)
    if heard and heard[0].name == OPEN_RECOGNIZER and not heard[1].text:
        return Slate(setting, "", [])  # The other searches would only force words onto a noise.
    numbers = clear_numbers(doubter.reader.grammar.language, recognitions)
    judge = _Judge(doubter, situation, heard[1] if heard and heard[0].seconds else None, numbers)
    candidates, beliefs = [], []
    for recognition in recognitions:
        candidates += [judge.candidate(recognition, model) for model in models]
        beliefs.append(believe(recognition, situation) if recognition.hypotheses else {})
    _defer_to_grammar(candidates)
    _add_misfits(candidates, spoken_by(OPEN_RECOGNIZER, recognitions))
    _add_agreement(candidates)
    votes = [one.reading.confidences if one.reading else {} for one in candidates]
    # The classifier has no opinion on free text.
    _add_pooled(candidates, {"belief": {**_mean(votes), **_mean(beliefs)}, "vote": _mean(votes)})
    slate = Slate(setting, heard[1].text if heard else "", candidates)
    if setting != TYPED:
        for text in dict.fromkeys(one.reading.hypothesis.text for one in candidates if one.reading):
            slate.typed[text] = build_slate(doubter, models, believe, [Recognition.typed(text)], situation)
    return slate


def _setting(recognitions: Sequence[Recognition]) -> str:
    engines = {engine_of(heard.name) for heard in recognitions if heard.seconds}
    if engines:
        return "+".join(sorted(engines))
    return TYPED if [heard.name for heard in recognitions] == [TYPED] else NBEST_SETTING


def _pool(recognitions: Sequence[Recognition]) -> Recognition:
    """Independent recognizers make different mistakes, so their lists together are one more."""
    return Recognition.from_scores(
        POOLED,
        (
            (hypothesis.text, math.log(posterior))
            for heard in recognitions
            for hypothesis, posterior in zip(heard.hypotheses, heard.posteriors, strict=True)
            if posterior
        ),
    )


def _transcript(recognitions: Sequence[Recognition]) -> tuple[Recognition, Hypothesis] | None:
    def freedom(heard: Recognition) -> tuple[bool, ...]:
        return heard.name in (OPEN_RECOGNIZER, POOLED), not heard.name.endswith("/grammar")

    freest = max(recognitions, key=freedom, default=None)
    return (freest, freest.hypotheses[0]) if freest and freest.hypotheses else None


class _Judge:
    def __init__(
        self, doubter: Doubter, situation: Situation, heard: Hypothesis | None, numbers: list[Ways]
    ) -> None:
        self._doubter = doubter
        self._situation = situation
        self._heard, self._numbers = heard, numbers
        self._shared: dict[tuple[str, Meaning], dict[str, float]] = {}

    def candidate(self, recognition: Recognition, model: Understander) -> Candidate:
        reading = model.understand(recognition, self._situation) if recognition.hypotheses else None
        if reading is None or _holds_unknown_word(reading.frames):
            return Candidate(recognition.name, model.name, None, NO_COMMAND, {"has_result": 0.0})
        meaning = meaning_of(reading.frames)
        key = (reading.hypothesis.text, meaning)
        if key not in self._shared:
            self._shared[key] = self._sentence_features(reading)
        confidences = list(reading.confidences.values()) or [reading.support]
        features = {
            **self._shared[key],
            **_acoustic_features(recognition, reading.hypothesis),
            "mean_confidence": fmean(confidences),
            "min_confidence": min(confidences),
            "support": logit(reading.support),
            "heard_off_in_noise": self._shared[key].get("heard_off", 0) * recognition.signals.get("noise", 0),
            **{_prefixed("model_", name): value for name, value in reading.signals.items()},
        }
        return Candidate(recognition.name, model.name, reading, meaning, features)

    def _sentence_features(self, reading: Reading) -> dict[str, float]:
        text = reading.hypothesis.text
        features = {
            "has_result": 1.0,
            "concepts": min(len(reading.confidences), 8),
            "yes_or_no": float(self._doubter.is_yes_or_no(text)),
            "extra_frames": min(len(reading.frames) - 1, 3),
            "words": math.log1p(min(len(text.split()), 20)),
            **self._doubts(DOUBT, text, reading.frames),
        }
        if self._heard:
            # A search held to the domain hides "without" or "smoothie"; the open transcript shows them.
            certainty = fmean(self._heard.word_confidences or [0.0])
            found = self._doubts(HEARD_DOUBT, self._heard.text, reading.frames)
            features |= found
            features["heard_doubts_when_certain"] = min(sum(found.values()), 3) * certainty**8
            heard, own = (one.replace(" ", "") for one in (self._heard.text, text))
            off = Levenshtein.distance(heard, own)
            features["heard_off"] = math.log1p(off)
            features["heard_off_share"] = off / max(len(heard), len(own), 1)
            features["heard_off_when_certain"] = math.log1p(off) * certainty**8
            features["heard_certainty"] = certainty
            if not says_all(text, self._numbers) and f"{HEARD_DOUBT}repaired" not in found:
                features[RENUMBERED] = 1.0
        return features

    def _doubts(self, prefix: str, text: str, frames: tuple[Frame, ...]) -> dict[str, float]:
        found = self._doubter(text, frames, self._situation)
        # The first sign of trouble says much more than the fifth.
        return {_prefixed(prefix, name): math.log2(1 + amount) for name, amount in found.items() if amount}


@cache
def _prefixed(prefix: str, name: str) -> str:
    return prefix + name


def _holds_unknown_word(frames: tuple[Frame, ...]) -> bool:
    return any(UNKNOWN_WORD in str(value) for frame in frames for value in frame.slots.values())


def _acoustic_features(recognition: Recognition, hypothesis: Hypothesis) -> dict[str, float]:
    features = {"not_first": float(hypothesis is not recognition.hypotheses[0])}
    if hypothesis.acoustic is not None and recognition.seconds:
        features["acoustic_rate"] = _squash(hypothesis.acoustic / recognition.seconds)
        features["seconds"] = math.log(recognition.seconds)
        features["unfinished"] = float(recognition.unfinished is not None)
        if recognition.verification is not None:
            gap = hypothesis.acoustic - recognition.verification
            features["verified_rate"] = _squash(gap / recognition.seconds)
            features["verified"] = _squash(gap)
    if hypothesis.word_confidences:
        features["weakest_word"] = min(hypothesis.word_confidences)
    return features | {_prefixed("audio_", name): value for name, value in recognition.signals.items()}


def _squash(score: float) -> float:
    """Scores of unrelated speech are far out, and would otherwise set the slope for the close cases."""
    return math.copysign(math.sqrt(1 + abs(score)) - 1, score)


def _defer_to_grammar(candidates: list[Candidate]) -> None:
    """Among the grammar's own sentences its search is the judge: in noise, the freer ones drop words."""
    judge = next(
        (one for one in candidates if one.recognizer == GRAMMAR_RECOGNIZER and one.model == "fst"), None
    )
    if not judge or not judge.reading:
        return
    floor = (judge.reading.hypothesis.acoustic or 0.0) + _DROPPED_WORDS_NATS
    for index, one in enumerate(candidates):
        is_rival = one.meaning != judge.meaning and engine_of(one.recognizer) == engine_of(judge.recognizer)
        is_exact = len(one.meaning) == 1 and not one.features.get(f"{DOUBT}inexact")
        if one.reading and is_rival and is_exact and (one.reading.hypothesis.acoustic or 0.0) < floor:
            candidates[index] = Candidate(one.recognizer, one.model, None, NO_COMMAND, {"has_result": 0.0})


def _add_misfits(candidates: list[Candidate], free: Recognition | None) -> None:
    """A lone "stock" is nearer to "stop" than to any other command, and still plainly another word."""
    if not free or free.verification is None:
        return
    fits: dict[Meaning, bool] = defaultdict(bool)
    for one in candidates:
        if one.reading and engine_of(one.recognizer) == engine_of(free.name):
            said = one.reading.hypothesis
            fits[one.meaning] |= free.verification - (said.acoustic or 0.0) <= _MISFIT_GAP * len(said.text)
    for one in candidates:
        if not fits.get(one.meaning, True):
            one.features[MISFIT] = 1.0


def _mean(opinions: Sequence[Chances]) -> Chances:
    means: dict[Concept, float] = defaultdict(float)
    for opinion in opinions:
        for concept, chance in opinion.items():
            means[concept] += chance / len(opinions)
    return dict(means)


def _add_pooled(candidates: list[Candidate], pooled: dict[str, Chances]) -> None:
    """How far each answer is from the likeliest set of concepts, in what it gives and what it leaves out."""
    known: dict[Meaning, dict[str, float]] = {}
    for candidate in candidates:
        if candidate.meaning not in known:
            given = {concept for frame in candidate.meaning for concept in frame}
            features = known[candidate.meaning] = {}
            for name, chances in pooled.items():
                features[f"{name}_given"] = _squash(sum(_log(chances.get(one, 0.0)) for one in sorted(given)))
                left = (chance for one, chance in chances.items() if one not in given)
                features[f"{name}_left"] = _squash(sum(_log(1 - chance) for chance in left))
        candidate.features.update(known[candidate.meaning])
        candidate.pooled.update(pooled)


def _log(chance: float) -> float:
    return math.log(min(max(chance, 0.01), 1))


def _add_agreement(candidates: list[Candidate]) -> None:
    votes = Counter(candidate.meaning for candidate in candidates)
    concept_votes: Counter[Concept] = Counter()
    for meaning, count in votes.items():
        concept_votes.update(dict.fromkeys((concept for frame in meaning for concept in frame), count))
    voters = {meaning: {one.recognizer for one in candidates if one.meaning == meaning} for meaning in votes}
    answering = len(candidates) - votes[NO_COMMAND]
    recognizers = len({candidate.recognizer for candidate in candidates})
    for candidate in candidates:
        features, meaning = candidate.features, candidate.meaning
        if meaning == NO_COMMAND:
            features["others_silent"] = votes[meaning] / len(candidates)
            continue
        features["agreement"] = votes[meaning] / len(candidates)
        features["dissent"] = 1 - votes[meaning] / answering
        features["concept_agreement"] = (
            min(concept_votes[one] for frame in meaning for one in frame) / answering
        )
        features["recognizer_agreement"] = len(voters[meaning]) / recognizers
        features["engine_agreement"] = float(len(set(map(engine_of, voters[meaning]))) > 1)
