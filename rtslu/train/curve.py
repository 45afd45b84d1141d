"""What more data would bring: the learning curve of a corpus, and Δ(k)."""

from rtslu.evaluate.metrics import Figures, module_scores, summary
from rtslu.evaluate.outcomes import outcome_of
from rtslu.select.interpreter import Interpreter
from rtslu.train.allocation import DEFAULT_ALLOCATION, train_allocated
from rtslu.train.convergence import deltas
from rtslu.train.workshop import Part, Workshop, thinned

_FIRST_SIZE, _GROWTH, _MAX_SIZE = 25, 2.5, 2000
_HELD_OUT = 600


def curves(workshop: Workshop) -> Figures:
    pool, held = workshop.folds(workshop.everything, 3)[-1]

    def point(size: int, interpreter: Interpreter) -> Figures:
        outcomes = [outcome_of(interpreter, workshop.turns[at]) for at in thinned(held, _HELD_OUT)]
        best = max((one["f1"] or 0.0 for one in module_scores(outcomes).values()), default=None)
        figures = summary(outcomes)
        return {
            "utterances": size,
            "best_module_f1": best,
            **{key: figures[key] for key in ("exact", "concept_f1")},
        }

    parts = _growing(workshop, pool)
    points = [point(0, workshop.modules(()))] if workshop.reader.outlines else []
    points += [
        point(len(part), train_allocated(workshop, part, DEFAULT_ALLOCATION).interpreter) for part in parts
    ]
    changes = {
        name: list(deltas(workshop, pool, name == "CRF"))
        for name in workshop.track(("FST", "CRF"), "Δ(k)", 2)
    }
    return {"learning_curve": points, "delta": changes}


def _growing(workshop: Workshop, pool: Part) -> list[Part]:
    parts: list[Part] = []
    taken: Part = ()
    for group in workshop.groups(pool):
        taken += group
        is_last = len(taken) >= min(len(pool), _MAX_SIZE)
        if is_last or len(taken) >= (len(parts[-1]) * _GROWTH if parts else _FIRST_SIZE):
            parts.append(taken)
        if is_last:
            break
    return parts
