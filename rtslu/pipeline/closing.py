"""How long a silence must last to end a turn, given what has been heard."""

from collections.abc import Sequence

from rtslu.domain.grammar import Grammar
from rtslu.domain.progress import Progress, is_nearly_full, next_words, progress
from rtslu.frames import Result
from rtslu.hypotheses import Recognition, of_last_engine

OUTSIDE_MS, UNFINISHED_MS = 704, 1600
_SILENCE_MS = {
    Progress.CLOSED: 0,
    Progress.OPEN: 448,  # People pause for up to 0.4 s before "with milk".
    Progress.PAUSING: 896,
}
_WORDLESS_MS = 352
# A pause is for planning what follows. It is short when little can, and the speaker has been fluent.
_NEARLY_FULL_MS = 320
_COORDINATED_MS = 256  # "And sugar" is planned together with the milk.


def is_unfinished(grammar: Grammar, result: Result, recognitions: Sequence[Recognition]) -> bool:
    own = of_last_engine(recognitions)
    if any(heard.unfinished for heard in own):
        return True
    words = own[-1].hypotheses[0].text.split() if own and own[-1].hypotheses else []
    if not words or (result.text.split()[-1:] == words[-1:] and result.frames):
        return (
            bool(words)
            and words[-1] in grammar.language.cues.dangling
            and progress(grammar, result.text) == Progress.OUTSIDE
        )
    breaks_off = words[-1] in grammar.language.cues.dangling or words[-1] in grammar.language.cues.hesitations
    return breaks_off or (not result.frames and progress(grammar, " ".join(words)) == Progress.UNFINISHED)


def least_silence_ms(grammar: Grammar, result: Result) -> int:
    """That the domain asks for."""
    settings = (grammar.domain.settings.get(frame.intent) for frame in result.frames)
    return max((one.min_silence_ms or 0 for one in settings if one), default=0)


def silence_needed_ms(grammar: Grammar, result: Result, hesitated: bool, is_drowned: bool = False) -> int:
    """After a sentence that has not broken off. `grammar` is the part in force."""
    if not result.frames:
        return _WORDLESS_MS if result.reason == "no-speech" else OUTSIDE_MS
    stage = progress(grammar, result.text)
    if stage == Progress.OPEN and is_drowned:
        return OUTSIDE_MS
    is_fluent = not hesitated and sum(len(frame.evidence) for frame in result.frames) >= 2
    if stage == Progress.OPEN and is_fluent and is_nearly_full(grammar, result.text):
        is_coordinated = next_words(grammar, result.text) <= grammar.language.cues.connectives
        return _COORDINATED_MS if is_coordinated else _NEARLY_FULL_MS
    return _SILENCE_MS.get(stage, OUTSIDE_MS)
