"""Readers of each file format into the grammar tree."""
