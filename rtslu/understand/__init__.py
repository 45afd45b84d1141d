"""Hypotheses to candidate frames."""
