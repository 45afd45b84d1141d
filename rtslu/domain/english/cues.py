"""English words that tell how a sentence is meant, whatever its domain."""

HESITATIONS = frozenset({"uh", "um", "er", "erm", "ah", "eh", "hm", "hmm", "mm", "uhm", "umm", "uhh", "oh"})
