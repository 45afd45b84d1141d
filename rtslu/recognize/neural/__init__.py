"""The neural engine: one pass of an acoustic model, and three searches over its output."""
