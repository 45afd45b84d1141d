"""Train models/letter-to-sound.json.gz from PocketSphinx's dictionary.

    python -m scripts.train_letter_to_sound

A twentieth of the words is held out, and the error rates on them are printed.
"""

import gzip
import json
import math
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator

from rapidfuzz.distance import Levenshtein

from rtslu.recognize.light.dictionary import Phones, read_dictionary
from rtslu.recognize.light.letter_to_sound import RULES_FILE, RULES_VERSION, guess, surroundings
from rtslu.storage import atomic_path

Costs = dict[tuple[str, Phones], float]
UNSEEN_COSTS = (6.0, 12.0, 16.0)  # Of a letter standing for none, one or two phones, before any evidence.


def align(word: str, phones: list[str], costs: Costs) -> list[Phones] | None:
    """Each letter's sound, on the cheapest path."""
    paths: dict[int, tuple[float, list[Phones]]] = {0: (0.0, [])}
    for letter in word:
        longer: dict[int, tuple[float, list[Phones]]] = {}
        for used, (cost, sounds) in paths.items():
            for count in range(min(2, len(phones) - used) + 1):
                sound = " ".join(phones[used : used + count])
                total = cost + costs.get((letter, sound), UNSEEN_COSTS[count])
                # The margin breaks ties the same way in every word, as between the two l's of "bell".
                if used + count not in longer or total < longer[used + count][0] - 1e-6:
                    longer[used + count] = (total, [*sounds, sound])
        paths = longer
    return paths[len(phones)][1] if len(phones) in paths else None


def estimate_costs(entries: dict[str, list[str]]) -> Costs:
    """Viterbi training, started from the words that have as many phones as letters."""
    sample = list(entries.items())[::15]
    aligned = [(word, phones) for word, phones in sample if len(word) == len(phones)]
    for _ in range(4):
        pairs = Counter(pair for word, sounds in aligned for pair in zip(word, sounds, strict=True))
        letters = Counter(letter for word, _ in aligned for letter in word)
        costs = {pair: math.log(letters[pair[0]] / count) for pair, count in pairs.items() if count > 2}
        aligned = [(word, sounds) for word, phones in sample if (sounds := align(word, phones, costs))]
    return costs


def grow(
    examples: list[tuple[str, Phones]], depth: int, inherited: Phones | None
) -> Iterator[tuple[str, Phones]]:
    """The rules of a subtree, without those that repeat their parent's answer."""
    counts = Counter(sound for _, sound in examples)
    answer = max(counts, key=lambda sound: (counts[sound], sound == inherited))
    if depth and answer != inherited:
        yield examples[0][0][:depth], answer
    if len(counts) > 1 and depth < len(examples[0][0]):
        branches = defaultdict(list)
        for example in examples:
            branches[example[0][depth]].append(example)
        for branch in branches.values():
            yield from grow(branch, depth + 1, answer if depth else None)


def train(entries: dict[str, list[str]]) -> dict[str, Phones]:
    costs = estimate_costs(entries)
    examples = [
        (surroundings(word, index, sounds[index + 1 :]), sound)
        for word, phones in entries.items()
        if (sounds := align(word, phones, costs))
        for index, sound in enumerate(sounds)
    ]
    return dict(grow(examples, 0, None))


def report(held_out: dict[str, list[list[str]]], rules: dict[str, Phones]) -> None:
    errors = [
        min(Levenshtein.distance(guess(word, rules).split(), phones) for phones in variants)
        for word, variants in held_out.items()
    ]
    phone_count = sum(len(variants[0]) for variants in held_out.values())
    print(f"{len(rules):,} rules, {RULES_FILE.stat().st_size:,} bytes, {len(errors):,} held-out words")
    print(f"phone error rate {sum(errors) / phone_count:.1%}")
    print(f"word error rate {sum(map(bool, errors)) / len(errors):.1%}")


def main() -> None:
    variants = defaultdict(list)
    for word, phones in read_dictionary():
        if re.fullmatch("[a-z']+", word):
            variants[word].append(phones.split())
    held_out = {word: variants[word] for word in variants if zlib.crc32(word.encode()) % 20 == 0}
    rules = train({word: variants[word][0] for word in variants if word not in held_out})
    keys = defaultdict(list)
    for key, sound in sorted(rules.items()):
        keys[sound].append(key)
    stored = {"version": RULES_VERSION, "rules": {sound: " ".join(keys[sound]) for sound in keys}}
    with atomic_path(RULES_FILE) as draft:
        draft.write_bytes(gzip.compress(json.dumps(stored).encode(), mtime=0))
    report(held_out, rules)


if __name__ == "__main__":
    main()
