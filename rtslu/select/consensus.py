"""Frames made of the likely concepts, for a turn that no module seems to have got whole."""

import json
from collections.abc import Sequence

from rtslu.frames import Concept, Frame, concepts_of


def reshaped(frames: Sequence[Frame], concepts: Sequence[Concept]) -> tuple[Frame, ...]:
    """The frames with exactly these concepts. They keep their order and evidence."""
    kept = []
    for frame in frames:
        slots = {slot: value for slot, value in frame.slots.items() if frame.concept(slot) in concepts}
        if slots or (frame.intent, "", "") in concepts:
            evidence = {slot: found for slot, found in frame.evidence.items() if slot in slots}
            kept.append(Frame(frame.intent, slots, evidence))
    for intent, slot, value in concepts:
        if (intent, slot, value) not in concepts_of(kept):
            homes = (one for one in kept if slot and one.intent == intent and slot not in one.slots)
            if (home := next(homes, None)) is None:
                kept.append(home := Frame(intent))
            if slot:
                home.slots[slot] = json.loads(value)
    return tuple(kept)
