"""Trains the default selector, models/selector.json."""
