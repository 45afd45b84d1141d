"""A made-up home for Home Assistant's intents, and what hassil makes of them."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import cycle, product
from random import Random

from hassil import Intents, RangeSlotList, WildcardSlotList, recognize_best
from hassil import expression as hassil
from hassil.sample import sample_expression

from rtslu.domain.languages import language_of
from rtslu.frames import Context, Frame
from scripts.home_assistant import with_home

AREAS = ("kitchen", "bedroom", "office", "garage", "hall", "attic", "porch", "cellar", "nursery", "studio")
_WORD_END = "\0"  # A template may join a unit to its number: "40k" and "forty-second", but not "fortyk".
_KINDS = {
    "light": ("lamp", "spotlight", "chandelier", "lantern", "uplighter", "sconce"),
    "switch": ("kettle", "socket", "printer", "heater"),
    "cover": ("shutter", "awning"),
    "fan": ("extractor", "ventilator"),
    "lock": ("deadbolt",),
    "media_player": ("speaker", "television"),
    "climate": ("thermostat",),
    "vacuum": ("hoover",),
    "sensor": ("barometer",),
}


def home_domain() -> dict:
    """With 200 devices."""
    kinds = [(kind, thing) for kind, things in _KINDS.items() for thing in things]
    names = [
        {"in": f"{area} {thing}", "out": f"{area} {thing}", "context": {"domain": kind}}
        for area, (kind, thing) in product(AREAS, kinds)
    ]
    return with_home(
        {
            "name": {"values": names},
            "area": {"values": list(AREAS)},
            "floor": {"values": ["upstairs", "downstairs"]},
        }
    )


def hassil_frames(intents: Intents, text: str, context: Context) -> tuple[Frame, ...]:
    """The one reading that Home Assistant would act on."""
    best = recognize_best(text, intents, intent_context=dict(context), best_slot_name="name")
    if not best:
        return ()
    values = {name: one.value for name, one in best.entities.items()}
    whole = {name: int(one) for name, one in values.items() if isinstance(one, float) and one.is_integer()}
    return (Frame(best.intent.name, values | whole),)  # It writes 40 as 40.0.


def hassil_samples(intents: Intents, seed: int) -> Iterator[tuple[str, Context, tuple[Frame, ...]]]:
    """Endless sentences from hassil's own templates, each with a context and the frames that it gives."""
    random = Random(seed)

    @cache
    def values(name: str) -> list[str]:
        if isinstance(intents.slot_lists[name], WildcardSlotList):
            return list(language_of(intents.language).sample_texts)
        return sorted(
            sample_expression(hassil.ListReference(name), intents.slot_lists, language=intents.language)
        )

    def say(part: hassil.Expression) -> str:
        match part:
            case hassil.ListReference():
                value = random.choice(values(part.list_name))
                is_range = isinstance(intents.slot_lists[part.list_name], RangeSlotList)
                return value + _WORD_END * (is_range and value[-1].isalpha())
            case hassil.RuleReference():
                return say(intents.expansion_rules[part.rule_name].expression)
            case hassil.Alternative():
                return say(random.choice(part.items))
            case hassil.Permutation():
                return " ".join(map(say, random.sample(part.items, len(part.items))))
            case hassil.Group():
                return "".join(map(say, part.items))
        assert isinstance(part, hassil.TextChunk)
        return part.text

    for intent in cycle(intents.intents.values()):
        block = random.choice(intent.data)
        said = say(random.choice(block.sentences).expression)
        text = " ".join(re.sub(rf"{_WORD_END}(?=\w)", " ", said).replace(_WORD_END, "").split())
        # A satellite may know its own area, whether or not the sentence needs it.
        knows_area = "area" in block.requires_context or random.random() < 0.5
        context = {"area": random.choice(AREAS)} if knows_area else {}
        if frames := hassil_frames(intents, text, context):  # There are none for "lock the lamp".
            yield text, context, frames
