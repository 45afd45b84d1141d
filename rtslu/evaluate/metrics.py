"""The figures of an evaluation. docs/evaluation.md defines each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from rapidfuzz.distance import Levenshtein

from rtslu.evaluate.outcomes import Outcome
from rtslu.frames import Concept, Frame, Value, meaning_of
from rtslu.select.slate import Meaning

REPORT_VERSION = 1
_BINS = 10
_MISTAKES = 20

Pairs = Sequence[tuple[Meaning, Meaning]]  # The truth, and an answer.
Figures = dict[str, Value]


def share(part: float, whole: float) -> float | None:
    return round(part / whole, 4) if whole else None


def concept_scores(pairs: Pairs, keep: Callable[[Concept], bool] = lambda _: True) -> Figures:
    right = wanted = given = 0
    for pair in pairs:
        truth, answer = ({one for frame in side for one in frame if keep(one)} for side in pair)
        right, wanted, given = right + len(truth & answer), wanted + len(truth), given + len(answer)
    f1 = share(2 * right, wanted + given)
    return {"count": wanted, "precision": share(right, given), "recall": share(right, wanted), "f1": f1}


def concept_accuracy(pairs: Pairs) -> float | None:
    """Here a concept is an intent, or a slot with its value; a wrong value is one substitution."""

    def concepts(meaning: Meaning) -> Counter[tuple[str, str]]:
        slots = (concept[1:] for frame in meaning for concept in frame if concept[1])
        return Counter([*(("", frame[0][0]) for frame in meaning), *slots])

    errors = total = 0
    for truth, answer in ((concepts(truth), concepts(answer)) for truth, answer in pairs):
        missed, extra = (
            Counter(kind for kind, _ in side.elements()) for side in (truth - answer, answer - truth)
        )
        errors, total = errors + (missed | extra).total(), total + truth.total()
    return share(total - errors, total)


def calibration(cases: Sequence[tuple[float, bool]]) -> Figures:
    """Expected calibration error, over bins of equal width."""
    bins = defaultdict(list)
    for confidence, right in cases:
        bins[min(int(confidence * _BINS), _BINS - 1)].append((confidence, right))
    sums = [(len(held), *map(sum, zip(*held, strict=True))) for _, held in sorted(bins.items())]
    return {
        "ece": share(sum(abs(stated - right) for _, stated, right in sums), len(cases)),
        "bins": [
            {"count": n, "confidence": share(stated, n), "right": share(right, n)}
            for n, stated, right in sums
        ],
    }


def word_error_rate(turns: Iterable[tuple[Outcome, str]]) -> float | None:
    """Of what was heard in each turn."""
    spoken = [
        (one.language.spoken(one.utterance.text or ""), one.language.spoken(heard)) for one, heard in turns
    ]
    return share(sum(Levenshtein.distance(*pair) for pair in spoken), sum(len(truth) for truth, _ in spoken))


def summary(outcomes: Sequence[Outcome]) -> Figures:
    guesses = [(one.truth, meaning_of(one.guess.frames)) for one in outcomes]
    commands, others = [one for one in outcomes if one.truth], [one for one in outcomes if not one.truth]
    spoken = [one for one in outcomes if one.transcripts and one.utterance.text]
    return {
        "turns": len(outcomes),
        "exact": share(sum(one.is_exact for one in outcomes), len(outcomes)),
        "concept_accuracy": concept_accuracy(guesses),
        "concept_f1": concept_scores(guesses)["f1"],
        "slot_f1": concept_scores(guesses, lambda concept: bool(concept[1]))["f1"],
        "wer": word_error_rate((one, one.result.text) for one in spoken),
        "wrong_frames": share(
            sum(bool(one.result.frames) and not one.is_exact for one in commands), len(commands)
        ),
        "false_rejects": share(sum(not one.result.frames for one in commands), len(commands)),
        "false_accepts": share(sum(bool(one.result.frames) for one in others), len(others)),
        "ece": _result_calibration(outcomes)["ece"],
        "slot_ece": calibration([case for one in outcomes for case in _slot_cases(one)])["ece"],
    }


def module_scores(outcomes: Sequence[Outcome]) -> Figures:
    """Each module alone, and the oracle without it."""
    scores = {}
    for module in dict.fromkeys(module for one in outcomes for module in one.modules):
        pairs = [(one.truth, one.modules.get(module, ())) for one in outcomes]
        scores[module] = {
            "exact": share(sum(truth == answer for truth, answer in pairs), len(pairs)),
            "concept_accuracy": concept_accuracy(pairs),
            "f1": concept_scores(pairs)["f1"],
            "chosen": sum(one.result.chosen == module for one in outcomes),
            "oracle_without": _oracle(outcomes, module),
        }
    return scores


def report(outcomes: Sequence[Outcome]) -> Figures:
    guesses = [(one.truth, meaning_of(one.guess.frames)) for one in outcomes]
    concepts = {one for pair in guesses for side in pair for frame in side for one in frame}

    def by(field: int) -> Figures:
        names = sorted({concept[field] for concept in concepts} - {""})
        return {name: concept_scores(guesses, lambda one, name=name: one[field] == name) for name in names}  # type: ignore[misc]

    heard = [one for one in outcomes if one.utterance.text]
    recognizers = dict.fromkeys(name for one in heard for name in one.transcripts)
    mistakes = sorted((one for one in outcomes if not one.is_exact), key=lambda one: -one.result.confidence)
    return {
        "version": REPORT_VERSION,
        **summary(outcomes),
        "oracle": _oracle(outcomes),
        "calibration": _result_calibration(outcomes)["bins"],
        "intents": by(0),
        "slots": by(1),
        "modules": module_scores(outcomes),
        "recognizers": {
            name: {"wer": word_error_rate((one, one.transcripts.get(name, "")) for one in heard)}
            for name in recognizers
        },
        "mistakes": [_mistake(one) for one in mistakes[:_MISTAKES]],
    }


def _oracle(outcomes: Sequence[Outcome], without: str | None = None) -> float | None:
    """Exact frames if the selector always chose a right module, or rejected, when it could."""
    right = (
        not one.truth or any(meaning == one.truth for name, meaning in one.modules.items() if name != without)
        for one in outcomes
    )
    return share(sum(right), len(outcomes))


def _result_calibration(outcomes: Sequence[Outcome]) -> Figures:
    answered = (one for one in outcomes if one.guess.frames)
    return calibration(
        [(one.guess.confidence, meaning_of(one.guess.frames) == one.truth) for one in answered]
    )


def _slot_cases(outcome: Outcome) -> list[tuple[float, bool]]:
    truth = {concept for frame in outcome.truth for concept in frame}
    return [
        (found.confidence, frame.concept(slot) in truth)
        for frame in outcome.guess.frames
        for slot, found in frame.evidence.items()
    ]


def _mistake(outcome: Outcome) -> Figures:
    def plain(frames: Iterable[Frame]) -> list[Figures]:
        return [{"intent": frame.intent, "slots": frame.slots} for frame in frames]

    return {
        "place": outcome.utterance.place,
        "text": outcome.utterance.text,
        "heard": outcome.result.text,
        "expected": plain(outcome.utterance.frames or ()),
        "got": plain(outcome.result.frames),
        "reason": outcome.result.reason,
        "confidence": round(outcome.result.confidence, 4),
    }
