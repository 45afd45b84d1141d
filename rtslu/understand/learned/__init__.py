"""Understanding models that are trained: on a corpus, or on sentences sampled from the grammar."""
