"""An evaluation as tables of text, for the terminal and the HTML report alike."""

from typing import NamedTuple

from rtslu.evaluate.metrics import Figures
from rtslu.frames import Frame, Value, describe_frames

_TITLES = {
    "turns": "Turns",
    "exact": "Exact frames",
    "concept_accuracy": "Concept accuracy",
    "concept_f1": "Concept F1",
    "slot_f1": "Slot F1",
    "wer": "Word error rate",
    "wrong_frames": "Wrong frames",
    "false_rejects": "False rejects",
    "false_accepts": "False accepts",
    "ece": "Calibration error",
    "slot_ece": "Calibration error of slots",
    "oracle": "Oracle selector",
}
_COLUMNS = {**_TITLES, "f1": "F1", "oracle_without": "Oracle without it"}


class Table(NamedTuple):
    head: list[str]
    rows: list[list[str]]


def tables(figures: Figures) -> list[Table]:
    overall = [[title, _cell(figures[key])] for key, title in _TITLES.items() if figures[key] is not None]
    found = [Table(["Overall", ""], overall)]
    for key in ("intents", "slots", "modules", "recognizers"):
        if rows := figures[key]:
            columns = [_COLUMNS.get(name, name.capitalize()) for name in next(iter(rows.values()))]
            cells = [[name, *map(_cell, row.values())] for name, row in rows.items()]
            found.append(Table([key.capitalize(), *columns], cells))
    if figures["mistakes"]:
        head = ["Worst mistakes", "Heard", "Expected", "Got", "Confidence"]
        found.append(Table(head, [_mistake(one) for one in figures["mistakes"]]))
    if problems := figures.get("label_problems"):
        found.append(Table(["Labels that the domain cannot produce"], [[line] for line in problems[:20]]))
    return found


def _mistake(mistake: Figures) -> list[str]:
    expected, got = (describe_frames(Frame(**one) for one in mistake[side]) for side in ("expected", "got"))
    place = mistake["place"].rpartition("/")[2]
    return [
        place,
        mistake["heard"],
        expected or "nothing",
        got or mistake["reason"],
        _cell(mistake["confidence"]),
    ]


def _cell(value: Value) -> str:
    return "-" if value is None else f"{value:.1%}" if isinstance(value, float) else f"{value:,}"
