"""Trains the model that times a silence."""
