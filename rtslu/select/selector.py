"""Ranks a slate: regressions judge each module, each distinct answer, each concept, and the winner."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from statistics import fmean

from rtslu.frames import Concept, Frame, meaning_of
from rtslu.select.consensus import reshaped
from rtslu.select.logistic import Features, Regression, logit, sigmoid
from rtslu.select.slate import (
    DOUBT,
    HEARD_DOUBT,
    MISFIT,
    NO_COMMAND,
    RENUMBERED,
    Candidate,
    Chances,
    Meaning,
    Slate,
)
from rtslu.storage import MODELS
from rtslu.understand.doubts import DOUBTS
from rtslu.understand.reading import Reading

SELECTOR_VERSION = 1
ANY_RECOGNIZER = "*"
# No weight of other evidence may outvote these. A corpus that shows one to be mistaken lifts it.
VETOES = (
    *(DOUBT + name for name in ("negated", "mentioned", "misplaced", "incomplete", "adrift")),
    f"{HEARD_DOUBT}negated",
    RENUMBERED,
    MISFIT,
)
_POOLED = ("belief_given", "belief_left", "vote_given", "vote_left")
# The side of zero that a weight must keep, whatever a small or lopsided corpus suggests.
SIGNS = {
    **{prefix + name: -1 for prefix in (DOUBT, HEARD_DOUBT) for name in DOUBTS},
    **dict.fromkeys((RENUMBERED, MISFIT), -1),
    **dict.fromkeys(("heard_off", "heard_off_share", "heard_off_when_certain"), -1),
    **dict.fromkeys(
        ("heard_doubts_when_certain", "no_command", "dissent", "model_cost", "rival", "outscored"), -1
    ),
    **dict.fromkeys(
        ("audio_ignored", "audio_invented", "audio_replaced", "audio_worst", "audio_per_letter"), -1
    ),
    **dict.fromkeys(
        ("sense", "support", "verified", "verified_rate", "agreement", "best", "result", "parts"), 1
    ),
    **dict.fromkeys(("belief", "vote", "holding", "both", *_POOLED), 1),
}
_NEGATED = f"{DOUBT}negated"
_VETOED_CONFIDENCE = 0.01
_UNLIKELY = -6.0  # The logit of a rival that does not exist.
LEADERS = 3  # The contenders that reach the last stage.
_EVEN = 0.5
_MIN_SENSE = 1e-4


@dataclass(frozen=True)
class Weights:
    """For one setting: see Slate.setting."""

    modules: dict[str, Regression] = field(default_factory=dict)
    merged: Regression = field(default_factory=lambda: Regression(0.0, {"best": 1.0}))
    concepts: Regression = field(default_factory=lambda: Regression(0.0, {"holding": 1.0}))
    winner: Regression = field(default_factory=lambda: Regression(0.0, {"result": 1.0}))
    # Whether it has seen enough of this domain's own non-commands to prefer silence to a poor guess.
    abstains: bool = False

    def module(self, candidate: Candidate) -> Regression:
        general = self.modules.get(f"{ANY_RECOGNIZER}+{candidate.model}", Regression(_UNLIKELY))
        return self.modules.get(candidate.module, general)


@dataclass(frozen=True)
class Scored:
    candidate: Candidate
    features: Features
    logit: float


@dataclass(frozen=True)
class Contender:
    """The candidates that give the same frames."""

    reading: Reading
    backers: list[Scored]  # Best first.
    features: Features
    confidence: float
    veto: str | None

    @cached_property
    def meaning(self) -> Meaning:
        return meaning_of(self.reading.frames)

    @cached_property
    def concepts(self) -> set[Concept]:
        return {concept for frame in self.meaning for concept in frame}

    def at_most(self, ceiling: float) -> Contender:
        return replace(self, confidence=ceiling) if self.confidence > ceiling else self


@dataclass(frozen=True)
class Judgement:
    slate: Slate
    scored: list[Scored]
    winner: Contender | None
    ranked: list[Contender]  # The winner first.
    chances: Chances
    taken_as: str = ""  # Words that were surely said. No answer is surer than for those typed.

    @property
    def confidence(self) -> float:
        return self.winner.confidence if self.winner else 0.0

    def frames(self, contender: Contender) -> tuple[Frame, ...]:
        """With each slot's own confidence. If all is right, so is each part."""

        def calibrated(frame: Frame) -> Frame:
            evidence = {
                slot: replace(
                    found, confidence=max(self.chances.get(frame.concept(slot), 0.0), contender.confidence)
                )
                for slot, found in frame.evidence.items()
            }
            return Frame(frame.intent, dict(frame.slots), evidence)

        return tuple(map(calibrated, contender.reading.frames))


@dataclass(frozen=True)
class Selector:
    settings: Mapping[str, Weights]
    vetoes: tuple[str, ...] = VETOES

    def weights(self, setting: str) -> Weights:
        return self.settings.get(setting) or Weights()

    def score(self, slate: Slate) -> list[Scored]:
        senses = {
            (text, contender.meaning): contender.confidence
            for text, typed in slate.typed.items()
            for contender in self.rank(typed)
        }
        weights = self.weights(slate.setting)
        scored = []
        for candidate in slate.candidates:
            features = candidate.features
            if candidate.reading and slate.typed:
                # The chance that the frames are right if the words are. Through this one feature, what is
                # learned from text alone also serves speech.
                sense = senses.get((candidate.reading.hypothesis.text, candidate.meaning), 0.0)
                features = {**features, "sense": math.log(max(sense, _MIN_SENSE))}
            scored.append(Scored(candidate, features, weights.module(candidate).logit(features)))
        return scored

    def judge(self, slate: Slate) -> Judgement:
        scored = self.score(slate)
        contenders = self.merge(slate.setting, scored)
        chances = self.chances(slate.setting, contenders)
        winner = self._winner(slate.setting, contenders, chances)
        ceiling = winner.confidence if winner else _EVEN
        others = [one.at_most(ceiling) for one in contenders if not winner or one.meaning != winner.meaning]
        return Judgement(slate, scored, winner, [winner, *others] if winner else others, chances)

    def rank(self, slate: Slate) -> list[Contender]:
        return self.merge(slate.setting, self.score(slate))

    def merge(self, setting: str, scored: list[Scored]) -> list[Contender]:
        """The distinct answers, likeliest first."""
        groups: dict[Meaning, list[Scored]] = {}
        for one in sorted(scored, key=lambda one: -one.logit):
            groups.setdefault(one.candidate.meaning, []).append(one)
        silent = groups.pop(NO_COMMAND, [])
        contenders = []
        for meaning, backers in groups.items():
            rival = next((others[0].logit for other, others in groups.items() if other != meaning), _UNLIKELY)
            features = _merged_features(backers, max(rival, _UNLIKELY), silent)
            confidence = sigmoid(self.weights(setting).merged.logit(features))
            veto = next((name for name in self.vetoes if backers[0].features.get(name)), None)
            if reading := backers[0].candidate.reading:
                capped = confidence * _VETOED_CONFIDENCE if veto else confidence
                contenders.append(Contender(reading, backers, features, capped, veto))
        return sorted(contenders, key=lambda contender: -contender.confidence)

    def chances(self, setting: str, contenders: list[Contender]) -> dict[Concept, float]:
        """Of each concept in the running."""
        judge = self.weights(setting).concepts
        return {one: sigmoid(judge.logit(features)) for one, features in concept_features(contenders).items()}

    def finalists(self, contenders: list[Contender], chances: Chances) -> list[tuple[Contender, Features]]:
        return [(one, _final_features(one, chances)) for one in contenders[:LEADERS] if not one.veto]

    def _winner(self, setting: str, contenders: list[Contender], chances: Chances) -> Contender | None:
        """The finalists are judged once more, whole and by their parts: the best of several is too sure."""
        weights = self.weights(setting)
        judged = (
            replace(one, confidence=sigmoid(weights.winner.logit(features)))
            for one, features in self.finalists(contenders, chances)
        )
        # A negated value is no guess at all, however low the minimum confidence.
        struck = [one for one in contenders if one.veto and one.veto != _NEGATED]
        best = max([*judged, *struck], key=lambda one: one.confidence, default=None)
        if not best or not weights.abstains or best.confidence >= _EVEN:
            return best
        likely = [concept for concept, chance in chances.items() if chance > _EVEN]
        if not likely or best.concepts == set(likely):
            return best if likely else None
        # It is a guess that no module made, so it must not pass at the default minimum.
        sure = min(_parts(set(likely), chances), _EVEN - 0.01)
        reading = replace(best.reading, frames=reshaped(best.reading.frames, likely))
        return replace(best, reading=reading, confidence=sure)

    def to_json(self) -> str:
        settings = {setting: asdict(weights) for setting, weights in self.settings.items()}
        return json.dumps({"version": SELECTOR_VERSION, "vetoes": self.vetoes, "settings": settings}) + "\n"

    @classmethod
    def from_json(cls, text: str) -> Selector:
        stored = json.loads(text)
        if stored["version"] != SELECTOR_VERSION:
            raise ValueError(f"the selector has format {stored['version']}")
        settings = {
            setting: Weights(
                {module: Regression(**fields) for module, fields in weights["modules"].items()},
                Regression(**weights["merged"]),
                Regression(**weights["concepts"]),
                Regression(**weights["winner"]),
                weights["abstains"],
            )
            for setting, weights in stored["settings"].items()
        }
        return cls(settings, tuple(stored["vetoes"]))


@cache
def default_selector() -> Selector:
    return Selector.from_json((MODELS / "selector.json").read_text(encoding="utf-8"))


def concept_features(contenders: list[Contender]) -> dict[Concept, Features]:
    """For the leaders' concepts, and for any other that the classifier believes in."""
    if not contenders:
        return {}
    pooled = contenders[0].backers[0].candidate.pooled
    allowed = [one for one in contenders if one.veto != _NEGATED]
    given = {concept for one in contenders for concept in one.concepts}
    concepts = {concept for one in allowed[: 2 * LEADERS] for concept in one.concepts}
    concepts |= {one for one, chance in pooled["belief"].items() if chance > _EVEN and one not in given}
    return {
        concept: {
            "holding": logit(sum(one.confidence for one in allowed if concept in one.concepts), 0.01),
            **{name: logit(chances.get(concept, 0.0), 0.01) for name, chances in pooled.items()},
        }
        for concept in sorted(concepts)
    }


def _parts(given: set[Concept], chances: Chances) -> float:
    return math.prod(chance if one in given else 1 - chance for one, chance in chances.items())


def _final_features(contender: Contender, chances: Chances) -> Features:
    parts = _parts(contender.concepts, chances)
    return {
        "result": logit(contender.confidence),
        "parts": logit(parts),
        "both": parts * contender.confidence,
    }


def _merged_features(backers: list[Scored], rival: float, silent: list[Scored]) -> Features:
    best = backers[0]
    return {
        "best": best.logit,
        "mean": fmean(max(one.logit, _UNLIKELY) for one in backers),
        "rival": sigmoid(rival),
        "outscored": float(rival > best.logit),
        "no_command": sigmoid(silent[0].logit) if silent else 0.0,
        "agreement": best.features["agreement"],
        **{name: best.features.get(name, 0.0) for name in ("sense", *_POOLED)},
        **{name: value for name, value in best.features.items() if name.startswith("heard_")},
        **{f"by_{name}": 1.0 for one in backers for name in (one.candidate.recognizer, one.candidate.model)},
    }
