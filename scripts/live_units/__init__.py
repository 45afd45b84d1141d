"""Finds the units of the encoder that ever fire."""
