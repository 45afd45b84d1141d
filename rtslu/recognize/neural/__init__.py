"""The neural engine: one CTC pass, and three searches over its output."""
