"""Guess a pronunciation from the spelling.

Each letter stands for none, one or two phones. A word is read from its end, because the ending settles
the stress. The rules form a tree: each level looks at one more neighbour, and the deepest match wins.
"""

import gzip
import json
from collections.abc import Mapping

from rtslu.errors import ModelError
from rtslu.recognize.light.dictionary import Phones
from rtslu.storage import MODELS

RULES_FILE = MODELS / "letter-to-sound.json.gz"
RULES_VERSION = 1
_REACH = 5
_EDGE = "#" * _REACH


def surroundings(word: str, index: int, later_sounds: list[Phones]) -> str:
    """A letter and its neighbours, one character each, the most telling first."""
    padded, at = _EDGE + word + _EDGE, index + _REACH
    letters = "".join(padded[at + offset] for offset in (0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5))
    # The sound that follows, and the nearest vowel after it, keep the guesses in step with each other.
    phones = " ".join(later_sounds).split()
    vowel = next((phone for phone in phones if phone[0] in "AEIOU"), "#")
    following = (later_sounds[0] if later_sounds else "")[:1] or "#"
    return letters[:2] + following + letters[2:4] + vowel[0] + vowel[-1] + letters[4:]


def guess(word: str, rules: Mapping[str, Phones]) -> Phones:
    sounds: list[Phones] = []
    for index in reversed(range(len(word))):
        key = surroundings(word, index, sounds)
        while key and key not in rules:
            key = key[:-1]
        sounds.insert(0, rules.get(key, ""))
    return " ".join(filter(None, sounds))


def load_rules() -> dict[str, Phones]:
    remedy = "Reinstall rtslu, or run `python -m scripts.train_letter_to_sound`."
    try:
        stored = json.loads(gzip.decompress(RULES_FILE.read_bytes()))
    except (OSError, EOFError, ValueError) as error:
        raise ModelError(f"{RULES_FILE}: cannot be read ({error}). {remedy}") from None
    if stored["version"] != RULES_VERSION:
        raise ModelError(f"{RULES_FILE}: version {stored['version']}, not {RULES_VERSION}. {remedy}")
    return {key: phones for phones, keys in stored["rules"].items() for key in keys.split()}
