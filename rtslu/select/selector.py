"""Ranks a slate: regressions judge each module, each distinct answer, each concept, and the winner."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cache, cached_property
from statistics import fmean

from rtslu.frames import Concept
from rtslu.select.logistic import Features, Regression, logit, sigmoid
from rtslu.select.slate import DOUBT, HEARD_DOUBT, NO_COMMAND, Candidate, Meaning, Slate
from rtslu.storage import MODELS
from rtslu.understand.doubts import DOUBTS
from rtslu.understand.reading import Reading

SELECTOR_VERSION = 1
ANY_RECOGNIZER = "*"
# No weight of other evidence may outvote these. A corpus that shows one to be mistaken lifts it.
VETOES = (
    *(DOUBT + name for name in ("negated", "mentioned", "misplaced", "incomplete", "adrift")),
    f"{HEARD_DOUBT}negated",
)
# The side of zero that a weight must keep, whatever a small or lopsided corpus suggests.
SIGNS = {
    **{prefix + name: -1 for prefix in (DOUBT, HEARD_DOUBT) for name in DOUBTS},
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
}
_VETOED_CONFIDENCE = 0.01
_UNLIKELY = -6.0  # The logit of a rival that does not exist.
LEADERS = 3  # The contenders whose concepts are weighed.
_EVEN = 0.5
_WORTH_GIVING = 0.42  # Half of a good F1: a concept that is likelier than this adds to it.
_MIN_SENSE = 1e-4


@dataclass(frozen=True)
class Weights:
    """For one setting: see Slate.setting."""

    modules: dict[str, Regression] = field(default_factory=dict)
    merged: Regression = field(default_factory=lambda: Regression(0.0, {"best": 1.0}))
    concepts: Regression = field(default_factory=lambda: Regression(0.0, {"result": 1.0}))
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

    @property
    def meaning(self) -> Meaning:
        return self.backers[0].candidate.meaning

    @cached_property
    def concepts(self) -> set[Concept]:
        return {concept for frame in self.meaning for concept in frame}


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

    def concept_confidence(self, setting: str, contenders: list[Contender], concept: Concept) -> float:
        confidence = sigmoid(self.weights(setting).concepts.logit(concept_features(contenders, concept)))
        # If all is right, so is each part.
        return max(confidence, *(one.confidence for one in contenders if concept in one.concepts))

    def winner(self, setting: str, contenders: list[Contender]) -> Contender | None:
        """Calibrated once more, since the best of several estimates is not."""
        best = self.best_guess(setting, contenders)
        if best is None or best.veto:
            return best
        features = self.winner_features(setting, contenders, best)
        return replace(best, confidence=sigmoid(self.weights(setting).winner.logit(features)))

    def winner_features(self, setting: str, contenders: list[Contender], best: Contender) -> Features:
        concepts = {concept for one in contenders[:LEADERS] for concept in one.concepts} | best.concepts
        chances = {one: self.concept_confidence(setting, contenders, one) for one in sorted(concepts)}
        parts = math.prod(chance if one in best.concepts else 1 - chance for one, chance in chances.items())
        return {"result": logit(best.confidence), "parts": logit(parts)}

    def best_guess(self, setting: str, contenders: list[Contender]) -> Contender | None:
        """When no answer is likely to be wholly right: the one whose concepts are most likely to be."""
        # A negated value is no guess at all, however low the minimum confidence.
        contenders = [one for one in contenders if one.veto != f"{DOUBT}negated"]
        if not self.weights(setting).abstains or not contenders or contenders[0].confidence >= _EVEN:
            return next(iter(contenders), None)

        def gain(one: Contender) -> float:
            return sum(
                self.concept_confidence(setting, contenders, each) - _WORTH_GIVING for each in one.concepts
            )

        best = max(contenders, key=gain)
        return best if gain(best) > 0 else None

    def to_json(self) -> str:
        settings = {setting: asdict(weights) for setting, weights in self.settings.items()}
        return json.dumps({"version": SELECTOR_VERSION, "vetoes": self.vetoes, "settings": settings}) + "\n"

    @classmethod
    def from_json(cls, text: str) -> "Selector":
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


def concept_features(contenders: list[Contender], concept: Concept) -> Features:
    holders = [one for one in contenders if concept in one.concepts]
    backers = [backer.candidate for one in holders for backer in one.backers]
    holding = sum(one.confidence for one in holders)
    posteriors = [one.reading.confidences.get(concept, 0.0) for one in backers if one.reading]
    features = {
        "result": logit(holders[0].confidence),
        "holding": logit(holding),
        "share": holding / sum(one.confidence for one in contenders),
        "posterior": logit(fmean(posteriors)),
        "concepts": math.log(len(holders[0].concepts)),
    }
    for candidate, posterior in zip(backers, posteriors, strict=True):
        for name in (f"by_{candidate.model}", f"by_{candidate.recognizer}"):
            features[name] = max(features.get(name, 0.0), posterior)
    return features


def _merged_features(backers: list[Scored], rival: float, silent: list[Scored]) -> Features:
    best = backers[0]
    return {
        "best": best.logit,
        "mean": fmean(max(one.logit, _UNLIKELY) for one in backers),
        "rival": sigmoid(rival),
        "outscored": float(rival > best.logit),
        "no_command": sigmoid(silent[0].logit) if silent else 0.0,
        "agreement": best.features["agreement"],
        "sense": best.features.get("sense", 0.0),
        **{name: value for name, value in best.features.items() if name.startswith("heard_")},
        **{f"by_{name}": 1.0 for one in backers for name in (one.candidate.recognizer, one.candidate.model)},
    }
