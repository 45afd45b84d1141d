"""The likelihood band of Kato et al.: poorly matched speech teaches most, but the very worst is outliers."""

from collections.abc import Sequence

_CENTRE, _OUTLIERS = 0.25, 0.05  # As shares of the ranking.


def pick(ranked: Sequence[int], count: int) -> list[int]:
    """The least likely come first. The band begins at the third decile, and widens both ways."""
    total = len(ranked)
    start = max(min(round(max(_CENTRE * total - count / 2, _OUTLIERS * total)), total - count), 0)
    return list(ranked[start : start + count])
