"""Audio to hypotheses."""
