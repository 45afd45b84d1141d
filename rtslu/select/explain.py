"""Every candidate of a turn, and why the winner won."""

from rtslu.frames import Value
from rtslu.select.logistic import sigmoid
from rtslu.select.selector import Contender, Judgement, Scored
from rtslu.select.slate import DOUBT, HEARD_DOUBT
from rtslu.understand.doubts import DOUBTS


def explanation(
    judgement: Judgement, unweighed: list[Scored], threshold: float, hearings: int
) -> dict[str, Value]:
    contenders, scored = judgement.ranked, [*judgement.scored, *unweighed]
    aside = " The neural engine was sure, so the light engine's answers were not weighed." * bool(unweighed)
    if hearings > 1:
        aside = f" That is from {hearings} hearings, and the candidates are those of the surest."
    if judgement.taken_as:
        aside += f' The words were taken to be "{judgement.taken_as}".'
    return {
        "why": _why(contenders, len(judgement.scored), threshold) + aside,
        "transcript": judgement.slate.transcript,
        "answers": [
            {
                "frames": [frame.to_json() for frame in contender.reading.frames],
                "confidence": round(contender.confidence, 4),
                "modules": [one.candidate.module for one in contender.backers],
                "doubts": _doubts(contender),
            }
            for contender in contenders
        ],
        "candidates": [
            _candidate(one) for one in sorted(scored, key=lambda one: (not one.candidate.reading, -one.logit))
        ],
    }


def _candidate(one: Scored) -> dict[str, Value]:
    reading = one.candidate.reading
    return {
        "module": one.candidate.module,
        "probability": round(sigmoid(one.logit), 4),
        "text": reading.hypothesis.text if reading else "",
        "frames": [{"intent": frame.intent, "slots": frame.slots} for frame in reading.frames]
        if reading
        else [],
        "features": {name: round(float(value), 3) for name, value in one.features.items()},
    }


def _doubts(contender: Contender) -> list[str]:
    names = (name for name in contender.backers[0].features if name.startswith((DOUBT, HEARD_DOUBT)))
    return sorted(name.replace(DOUBT, "") for name in names)


def _why(contenders: list[Contender], modules: int, threshold: float) -> str:
    if not contenders:
        return "No module found a command."
    winner, *others = contenders
    best = winner.backers[0]
    sentences = [
        f"{len(winner.backers)} of {modules} modules gave the best answer; "
        f"the surest was {best.candidate.module}, at {sigmoid(best.logit):.2f}.",
        f"The next answer has confidence {others[0].confidence:.2f}."
        if others
        else "No module gave another.",
    ]
    if doubts := [name for name in _doubts(winner) if name in DOUBTS]:
        sentences.append(f"Doubts: {', '.join(doubts)}.")
    if winner.veto:
        sentences.append(f"It is vetoed as {winner.veto.partition(DOUBT)[2]}.")
    verdict = "reaches" if winner.confidence >= threshold else "is below"
    return " ".join(
        [*sentences, f"Its confidence, {winner.confidence:.2f}, {verdict} the minimum of {threshold:g}."]
    )
