"""Ranks a slate: one regression per module, then one over the merged candidates, then one per slot."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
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
VETOES = (f"{DOUBT}negated", f"{HEARD_DOUBT}negated", f"{DOUBT}mentioned", f"{DOUBT}misplaced")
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
    **dict.fromkeys(("sense", "support", "verified", "verified_rate", "agreement", "best", "result"), 1),
}
_VETOED_CONFIDENCE = 0.01
_UNLIKELY = -6.0  # The logit of a rival that does not exist.
_MIN_SENSE = 1e-4


@dataclass(frozen=True)
class Weights:
    """For one setting: see Slate.setting."""

    modules: dict[str, Regression] = field(default_factory=dict)
    merged: Regression = field(default_factory=lambda: Regression(0.0, {"best": 1.0}))
    slots: Regression = field(default_factory=lambda: Regression(0.0, {"result": 1.0}))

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

    def slot_confidence(
        self, setting: str, contenders: list[Contender], of: Contender, concept: Concept
    ) -> float:
        confidence = sigmoid(self.weights(setting).slots.logit(slot_features(contenders, of, concept)))
        return max(confidence, of.confidence)  # If all is right, so is each part.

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
                Regression(**weights["slots"]),
            )
            for setting, weights in stored["settings"].items()
        }
        return cls(settings, tuple(stored["vetoes"]))


@cache
def default_selector() -> Selector:
    return Selector.from_json((MODELS / "selector.json").read_text(encoding="utf-8"))


def no_command(scored: list[Scored]) -> float:
    """The chance that the turn holds no command, by the modules that found none."""
    chances = [sigmoid(one.logit) for one in scored if one.candidate.meaning == NO_COMMAND]
    return fmean(chances) if chances else 0.0


def slot_features(contenders: list[Contender], of: Contender, concept: Concept) -> Features:
    holding = sum(one.confidence for one in contenders if any(concept in frame for frame in one.meaning))
    return {
        "result": logit(of.confidence),
        "holding": logit(holding),
        "share": holding / sum(one.confidence for one in contenders),
        "posterior": logit(of.reading.confidences.get(concept, 0.0)),
        "concepts": math.log(max(len(of.reading.confidences), 1)),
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
        "sense": best.features.get("sense", 0.0),
        **{name: value for name, value in best.features.items() if name.startswith("heard_")},
        **{
            f"by_{one.candidate.recognizer}": max(one.logit, _UNLIKELY) - _UNLIKELY
            for one in reversed(backers)
            if "/" in one.candidate.recognizer
        },
    }
