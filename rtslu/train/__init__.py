"""Learning from a corpus."""
