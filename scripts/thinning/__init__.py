"""Finds the units of the encoder that English speech hardly uses."""
