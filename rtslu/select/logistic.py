"""Logistic regression over named features."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

Features = Mapping[str, float]
_MAX_LOGIT = 12.0
# A rare flag has a tiny deviation, and dividing by that would free its weight from the penalty.
_MIN_SCALE = 0.25


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


def logit(probability: float, floor: float = 1e-3) -> float:
    probability = min(max(probability, floor), 1 - floor)
    return math.log(probability / (1 - probability))


@dataclass(frozen=True)
class Regression:
    """Weights are kept in the features' own units, so that a missing feature is simply zero."""

    intercept: float = 0.0
    weights: dict[str, float] = field(default_factory=dict)

    def logit(self, features: Features) -> float:
        total = self.intercept + sum(
            weight * features.get(name, 0.0) for name, weight in self.weights.items()
        )
        return min(max(total, -_MAX_LOGIT), _MAX_LOGIT)

    def refit(
        self,
        rows: Sequence[Features],
        targets: Sequence[bool],
        stiffness: float,
        signs: Mapping[str, int] | None = None,
        frozen: Collection[str] = (),
    ) -> Regression:
        """Fit on standardised features, pulled toward these weights by `stiffness`.

        `signs` keeps weights on one side of zero. Rows that are all right or all wrong teach nothing.
        """
        import numpy as np
        from scipy.optimize import minimize
        from scipy.special import expit

        if len(set(targets)) < 2:
            return self
        names = sorted({name for row in rows for name in row}.difference(frozen) | self.weights.keys())
        table = np.array([[row.get(name, 0.0) for name in names] for row in rows])
        truth = np.array(targets, dtype=float)
        prior = np.array([self.weights.get(name, 0.0) for name in names])
        offset = self.intercept + table @ prior
        mean, scale = table.mean(axis=0), np.maximum(table.std(axis=0), _MIN_SCALE)
        design = np.column_stack([(table - mean) / scale, np.ones(len(rows))])
        penalty = np.array([stiffness] * len(names) + [stiffness / 10])

        def loss(change: np.ndarray) -> tuple[float, np.ndarray]:
            logits = offset + design @ change
            value = np.logaddexp(0, logits).sum() - logits @ truth + (penalty * change**2).sum() / 2
            return value, design.T @ (expit(logits) - truth) + penalty * change

        sides = [(signs or {}).get(name, 0) for name in names]
        bounds = [
            (zero if side > 0 else None, zero if side < 0 else None)
            for side, zero in zip(sides, -prior * scale, strict=True)
        ]
        start = np.zeros(len(names) + 1)
        change = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=[*bounds, (None, None)]).x
        step = change[:-1] / scale
        weights = {name: round(float(weight), 5) for name, weight in zip(names, prior + step, strict=True)}
        intercept = round(float(self.intercept + change[-1] - step @ mean), 5)
        return Regression(intercept, {name: weight for name, weight in weights.items() if weight})
