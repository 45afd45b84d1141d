"""How English letters and endings sound, in the phones of the CMU dictionary."""

import re

_NAMES = (
    "EY,B IY,S IY,D IY,IY,EH F,JH IY,EY CH,AY,JH EY,K EY,EH L,EH M,EH N,OW,P IY,K Y UW,AA R,EH S,T IY,"
    "Y UW,V IY,D AH B AH L Y UW,EH K S,W AY,Z IY"
)
_LETTER_NAMES = dict(zip("abcdefghijklmnopqrstuvwxyz", _NAMES.split(","), strict=True))
_HISSING = {"S", "Z", "SH", "ZH", "CH", "JH"}
_VOICELESS = {"P", "T", "K", "F", "TH"}

_SOUNDS = "AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V W Y Z"

HESITATION_SOUNDS = ("AH", "AH M")
SPEECH_SOUNDS = tuple(_SOUNDS.split())


def is_english_spelling(word: str) -> bool:
    return re.fullmatch("'*[a-z][a-z']*", word) is not None


def has_vowel(word: str) -> bool:
    return re.search("[aeiouy]", word) is not None


def spell_out(word: str) -> str:
    return " ".join(_LETTER_NAMES[letter] for letter in word if letter in _LETTER_NAMES)


def stem(word: str) -> str:
    """The word without a plural or possessive ending."""
    return re.sub("(?<=[a-z])('s|(?<!s)s'?)$", "", word)


def add_s(phones: str) -> str:
    """The sound of a stem's plural or possessive."""
    last = phones.split()[-1]
    return phones + (" IH Z" if last in _HISSING else " S" if last in _VOICELESS else " Z")
