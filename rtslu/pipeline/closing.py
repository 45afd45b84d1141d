"""How long a silence must last to end a turn, given what has been heard."""

from collections.abc import Sequence

from rtslu.domain.english.cues import DANGLING, HESITATIONS
from rtslu.domain.grammar import Grammar
from rtslu.domain.progress import Progress, progress
from rtslu.frames import Result
from rtslu.hypotheses import Recognition, of_last_engine

SILENCE_MS = {
    Progress.CLOSED: 0,
    Progress.OPEN: 512,  # People pause for up to half a second before "with milk".
    Progress.OUTSIDE: 704,
    Progress.PAUSING: 896,
    Progress.UNFINISHED: 1600,
}
WORDLESS_MS = 352


def is_unfinished(grammar: Grammar, result: Result, recognitions: Sequence[Recognition]) -> bool:
    own = of_last_engine(recognitions)
    if any(heard.unfinished for heard in own):
        return True
    words = own[-1].hypotheses[0].text.split() if own and own[-1].hypotheses else []
    if not words or (result.text.split()[-1:] == words[-1:] and result.frames):
        return bool(words) and words[-1] in DANGLING and progress(grammar, result.text) == Progress.OUTSIDE
    breaks_off = words[-1] in DANGLING or words[-1] in HESITATIONS
    return breaks_off or (not result.frames and progress(grammar, " ".join(words)) == Progress.UNFINISHED)


def silence_needed_ms(grammar: Grammar, result: Result, recognitions: Sequence[Recognition]) -> int:
    """`grammar` is the part in force."""
    if is_unfinished(grammar, result, recognitions):
        return SILENCE_MS[Progress.UNFINISHED]
    if not result.frames:
        return WORDLESS_MS if result.reason == "no-speech" else SILENCE_MS[Progress.OUTSIDE]
    settings = (grammar.domain.settings.get(frame.intent) for frame in result.frames)
    asked = max((one.min_silence_ms or 0 for one in settings if one), default=0)
    stage = progress(grammar, result.text)
    return max(SILENCE_MS[Progress.OUTSIDE if stage == Progress.UNFINISHED else stage], asked)
