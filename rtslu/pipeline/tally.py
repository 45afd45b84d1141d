"""The figures in a status."""

from collections import Counter, deque

from rtslu.frames import Result

_RECENT_TURNS = 1000


class Tally:
    def __init__(self) -> None:
        self.results: Counter[str] = Counter()
        self.overflows = 0
        self.level_db: int | None = None
        self._loudest_db: float | None = None
        self._latencies: deque[int] = deque(maxlen=_RECENT_TURNS)

    def count(self, result: Result) -> None:
        self.results[result.reason or result.status] += 1
        if result.frames:
            self._latencies.append(result.latency_ms)

    def note_level(self, level_db: float) -> None:
        self._loudest_db = level_db if self._loudest_db is None else max(self._loudest_db, level_db)

    def beat(self) -> None:
        self.level_db = None if self._loudest_db is None else round(self._loudest_db)
        self._loudest_db = None

    def latency_ms(self) -> dict[str, int]:
        ranked = sorted(self._latencies)
        return {f"p{rank}": ranked[len(ranked) * rank // 100] for rank in (50, 95, 99) if ranked}
