"""Candidates to one decision."""
