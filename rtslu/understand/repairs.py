"""Self-corrections: "a small, no, a large"."""

from collections.abc import Callable, Sequence

from rtslu.domain.grammar import Span
from rtslu.domain.language import Cues

_MAX_RESTART = 6  # Words that may be said again before the new value.


def retracted(
    cues: Cues,
    words: Sequence[str],
    pauses: Sequence[bool],
    spans: Sequence[Span],
    in_grammar: Callable[[str, str], bool],
) -> set[int]:
    """The first correction's cue, and the values that it takes back. Empty if there is none.

    `in_grammar` says whether a word may follow a list. `spans` holds only the longest ones.
    """
    for start in range(1, len(words)):
        end = start
        while end < len(words) and (length := cues.repairs.length_at(words, end)):
            end += length
        before = [span for span in spans if span.end <= start]
        after = [span for span in spans if span.start >= end]
        if end == start or not before or not after or any(span.start <= start < span.end for span in spans):
            continue
        if any(span.end == start and in_grammar(span.list_name, words[start]) for span in before):
            continue
        first = min(span.start for span in after)
        again = words[end:first]
        # "With cream no sugar" may as well be a refusal.
        if words[end - 1] == cues.no and not again and not pauses[end]:
            continue
        if len(again) > _MAX_RESTART or not all(
            word in cues.light_words or word in words[:start] for word in again
        ):
            continue
        if taken := _replaced(cues, words, before, after, first, end):
            return taken | set(range(start, end))
    return set()


def _replaced(
    cues: Cues, words: Sequence[str], before: list[Span], after: list[Span], first: int, restart: int
) -> set[int]:
    """The earlier values of the same lists as the run of values that begins at `first`."""
    taken: set[int] = set()
    position = first
    while run := [span for span in after if span.start == position]:
        lists = {span.list_name for span in run}
        rivals = [span for span in before if span.list_name in lists and span.start not in taken]
        if not rivals and not taken and not any(span.start == run[0].end for span in after):
            break
        if rivals:
            # "From Leeds to York, sorry, from Hull" takes back Leeds.
            lead = _lead(cues, words, position, restart)
            old = max(
                rivals, key=lambda span: (bool(lead) and _lead(cues, words, span.start, 0) == lead, span.end)
            )
            shared = 0
            while (
                shared < min(old.start, position - restart)
                and position == first
                and _alike(cues, words[old.start - shared - 1], words[position - shared - 1])
            ):
                shared += 1
            taken.update(range(old.start - shared, old.end))
        position = run[0].end
    return taken


def _lead(cues: Cues, words: Sequence[str], index: int, limit: int) -> str:
    return next((word for word in reversed(words[limit:index]) if word not in cues.articles), "")


def _alike(cues: Cues, one: str, other: str) -> bool:
    return one == other or {one, other} <= cues.articles
