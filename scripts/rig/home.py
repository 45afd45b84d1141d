"""A made-up home for Home Assistant's intents."""

from itertools import product

from scripts.home_assistant import with_home

AREAS = ("kitchen", "bedroom", "office", "garage", "hall", "attic", "porch", "cellar", "nursery", "studio")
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
